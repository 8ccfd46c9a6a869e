package main

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/urfave/cli/v2"
	"golang.org/x/term"

	"github.com/xlate-tables/xlate/internal/terminal"
	"github.com/xlate-tables/xlate/translate/report"
)

func outputFormat(c *cli.Context) report.Format { return report.Format(c.String("output")) }

// asksForJSON reads --output from a command line that may be too wrong to parse.
func asksForJSON(app *cli.App, args []string) bool {
	var command *cli.Command
	if len(args) > 0 {
		command = app.Command(args[0])
	}
	var format string
	for i := 0; i < len(args) && args[i] != "--"; i++ {
		if !strings.HasPrefix(args[i], "-") {
			continue
		}
		name, value, hasValue := strings.Cut(strings.TrimLeft(args[i], "-"), "=")
		if !hasValue && i+1 < len(args) && (name == "output" || takesValue(command, name)) {
			i++
			value = args[i]
		}
		if name == "output" {
			format = value
		}
	}
	return report.Format(format) == report.JSON
}

// watchedWriter remembers whether anything was written, so that an error's JSON never follows a result.
type watchedWriter struct {
	io.Writer
	used bool
}

func (w *watchedWriter) Write(data []byte) (int, error) {
	w.used = true
	return w.Writer.Write(data)
}

// fileBehind returns nil for a stream that is no file.
func fileBehind(stream io.Writer) *os.File {
	if watched, ok := stream.(*watchedWriter); ok {
		stream = watched.Writer
	}
	file, _ := stream.(*os.File)
	return file
}

func isTerminal(stream io.Writer) bool {
	file := fileBehind(stream)
	return file != nil && term.IsTerminal(int(file.Fd()))
}

// leadsTo reports whether a path names the file behind a stream, as /dev/stdout does.
func leadsTo(path string, stream io.Writer) bool {
	file := fileBehind(stream)
	if file == nil || path == os.DevNull {
		return false
	}
	open, err := file.Stat()
	if err != nil {
		return false
	}
	named, err := os.Stat(path)
	return err == nil && os.SameFile(open, named)
}

// streamAt returns stdout or stderr if the path leads there, and otherwise nil.
// Opening such a path again would empty a log that the stream appends to.
func streamAt(c *cli.Context, path string) io.Writer {
	for _, stream := range []io.Writer{c.App.Writer, c.App.ErrWriter} {
		if leadsTo(path, stream) {
			return stream
		}
	}
	return nil
}

// plainLines spells out the control characters of whole lines, for CSV, which has no escapes of its own.
type plainLines struct {
	out     io.Writer
	partial []byte
}

func (p *plainLines) Write(data []byte) (int, error) {
	p.partial = append(p.partial, data...)
	for {
		line, rest, whole := bytes.Cut(p.partial, []byte("\n"))
		if !whole {
			return len(data), nil
		}
		p.partial = rest
		if _, err := fmt.Fprintln(p.out, terminal.Plain(string(line))); err != nil {
			return 0, err
		}
	}
}
