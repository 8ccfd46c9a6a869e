// Package report shows plans and results to people and to CI, as the xlate command does.
//
// Each function writes one kind of value as [Text], [Markdown], [HTML] or [JSON].
// [Verify] and [Batch] also write [JUnit]. Whatever a table's names and values hold,
// they stay text: none becomes markup, a link or a terminal's control sequence.
//
// The wording and layout may change in any release. Programs should read JSON or JUnit.
package report

import (
	"errors"
	"fmt"
	"io"

	"github.com/xlate-tables/xlate/internal/jsondoc"
)

// Format is a form of output.
type Format string

// The formats.
const (
	// Text is for a terminal or a log.
	Text Format = "text"
	// Markdown is for a pull request or a CI job's summary.
	Markdown Format = "markdown"
	// HTML is one page that needs no other file and runs no script.
	HTML Format = "html"
	// JSON is the value itself, as docs/schemas describes it.
	JSON Format = "json"
	// JUnit is XML for a CI server's view of tests.
	JUnit Format = "junit"
)

// ErrFormat means that a report does not come in the format asked for. Nothing was written.
var ErrFormat = errors.New("no such report format")

// write writes a value as JSON, or else the document that describes it.
func write(w io.Writer, format Format, value any, describe func() *document) error {
	switch format {
	case Text:
		return describe().writeText(w)
	case Markdown:
		return describe().writeMarkdown(w)
	case HTML:
		return describe().writeHTML(w)
	case JSON:
		return jsondoc.Write(w, value)
	default:
		return fmt.Errorf("%w: %q; give %s, %s, %s or %s", ErrFormat, format, Text, Markdown, HTML, JSON)
	}
}
