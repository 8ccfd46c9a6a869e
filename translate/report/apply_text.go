package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate"
)

// ApplyText says what applying the plan in file did.
func ApplyText(w io.Writer, result *translate.Result, file string) error {
	var out strings.Builder
	switch earlier := len(result.Versions) - result.Written; {
	case result.Kind == plans.KindRevert:
		fmt.Fprintf(&out, "Removed %s from %s.\n", english.Plural(result.Removed, "metadata file", ""), Plain(result.Target))
	case result.Kind == plans.KindCutover:
		fmt.Fprintf(&out, "%s now owns the data files, and no longer follows the source.\n", Plain(result.Target))
	case len(result.Versions) == 0 && result.Dropped > 0:
		fmt.Fprintf(&out, "Took %s out of %s.\n", english.Plural(result.Dropped, "version", ""), Plain(result.Target))
	case len(result.Versions) == 0:
		fmt.Fprintf(&out, "The plan adds no version to %s.\n", Plain(result.Target))
	case earlier > 0:
		fmt.Fprintf(&out, "Wrote %s to %s; %d of the plan's were there already.\n", english.Plural(result.Written, "version", ""), Plain(result.Target), earlier)
	default:
		fmt.Fprintf(&out, "Wrote %s to %s.\n", english.Plural(result.Written, "version", ""), Plain(result.Target))
	}
	if result.MetadataLocation != "" {
		fmt.Fprintf(&out, "Metadata: %s\n", Plain(result.MetadataLocation))
	}
	if result.SourceHead != "" {
		fmt.Fprintf(&out, "The source has moved on to version %s. Plan again to catch up.\n", Plain(result.SourceHead))
	}
	if len(result.Versions) > 0 {
		fmt.Fprintf(&out, "\nNext: %s\n", Command("xlate", "verify", "--plan", file))
	}
	_, err := io.WriteString(w, out.String())
	return err
}

// ExplanationsText describes findings' codes.
func ExplanationsText(w io.Writer, explanations []plans.Explanation) error {
	entries := make([]string, len(explanations))
	for i, e := range explanations {
		entries[i] = fmt.Sprintf("%s (%s)\n  %s\n  -> %s\n", e.Code, e.Severity, e.Meaning, e.Advice)
	}
	_, err := io.WriteString(w, strings.Join(entries, "\n"))
	return err
}
