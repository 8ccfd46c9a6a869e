package report

import (
	"cmp"
	"fmt"
	"io"

	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate"
)

// Apply writes what applying a plan did. File is the plan's path, for the command to run next; it may be empty.
func Apply(w io.Writer, result *translate.Result, file string, format Format) error {
	return write(w, format, result, func() *document { return applyDocument(result, file) })
}

func applyDocument(result *translate.Result, file string) *document {
	d := &document{Title: "xlate apply", Subject: result.Target, Verdict: applyVerdict(result), Tone: toneGood}
	if result.MetadataLocation != "" {
		d.add("", block{Text: "Metadata: " + result.MetadataLocation})
	}
	if result.SourceHead != "" {
		d.add("", block{Text: "The source has moved on to version " + result.SourceHead + ". Plan again to catch up."})
	}
	if len(result.Versions) > 0 {
		d.add("", commandBlock("Next:", "xlate", "verify", "--plan", cmp.Or(file, "PLAN")))
	}
	return d
}

func applyVerdict(result *translate.Result) string {
	written := counted(result.Written, "version")
	earlier := len(result.Versions) - result.Written
	switch {
	case result.Kind == plans.KindRevert:
		return fmt.Sprintf("Removed %s from %s.", counted(result.Removed, "file"), result.Target)
	case result.Kind == plans.KindCutover:
		return result.Target + " now owns the data files, and no longer follows the source."
	case len(result.Versions) == 0 && result.Dropped > 0:
		return fmt.Sprintf("Took %s out of %s.", counted(result.Dropped, "version"), result.Target)
	case len(result.Versions) == 0:
		return fmt.Sprintf("The plan adds no version to %s.", result.Target)
	case earlier > 0:
		return fmt.Sprintf("Wrote %s to %s; %s of the plan's were there already.", written, result.Target, number(earlier))
	default:
		return fmt.Sprintf("Wrote %s to %s.", written, result.Target)
	}
}
