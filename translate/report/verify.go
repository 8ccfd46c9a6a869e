package report

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/jsondoc"
	"github.com/xlate-tables/xlate/verify"
)

// VerifyFormats are the forms of a verify result besides text and JSON.
var VerifyFormats = []string{"markdown", "html", "junit"}

// Verify writes a verify result as text, as JSON or in one of VerifyFormats.
func Verify(w io.Writer, result *verify.Result, format string) error {
	switch format {
	case "json":
		data, err := jsondoc.Marshal(result)
		if err == nil {
			_, err = w.Write(data)
		}
		return err
	case "markdown":
		return verifyMarkdown(w, result)
	case "html":
		return verifyHTML(w, result)
	case "junit":
		return verifyJUnit(w, result)
	default:
		return verifyText(w, result)
	}
}

// verification words a verify result the same way for every output.
type verification struct{ *verify.Result }

// labelled is one labelled fact.
type labelled struct{ Label, Text string }

func counted[N int | int64](n N, noun string) string {
	return humanize.Comma(int64(n)) + " " + english.PluralWord(int(n), noun, "")
}

func versionTime(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(history.TimeLayout)
}

// Headline gives the verdict's reason, and what qualifies it.
func (v verification) Headline() string {
	headline := v.reason()
	if v.VersionsBehind > 0 {
		headline += " The target is " + v.lag() + "."
	}
	for _, caveat := range [][2]string{{"read-optimized", " That is Hudi's read-optimized view."}, {"head-inferred", " A head is a guess."}} {
		if v.Verdict == verify.Identical && slices.ContainsFunc(v.Notes, func(n verify.Note) bool { return n.Code == caveat[0] }) {
			headline += caveat[1]
		}
	}
	return headline
}

func (v verification) lag() string {
	return fmt.Sprintf("%s behind, by %s", counted(v.VersionsBehind, "version"), time.Duration(v.LagSeconds)*time.Second)
}

func (v verification) reason() string {
	switch {
	case v.Verdict == verify.Different && v.Differences[0].Kind == verify.KindFlaw:
		return "No rows were found to differ, but the target has flaws."
	case v.Verdict == verify.Different && v.Differences[0].Source == "":
		return "The tables differ before the source's first version."
	case v.Verdict == verify.Different && v.Scope == "latest":
		return "The heads differ."
	case v.Verdict == verify.Different:
		return "The first difference is at source version " + v.Differences[0].Source + "."
	case v.VersionsCompared == 0:
		return "No version could be compared."
	case v.Verdict == verify.Inconclusive:
		return "No difference was found, but some versions could not be compared."
	case v.Scope == "latest":
		return fmt.Sprintf("The heads agree at depth %s. Earlier versions were not compared.", v.Depth)
	case len(v.Uncompared) > 0:
		return fmt.Sprintf("No difference in %s at depth %s; %s not compared.", counted(v.VersionsCompared, "version"), v.Depth, humanize.Comma(int64(len(v.Uncompared))))
	default:
		return fmt.Sprintf("No difference in %s at depth %s.", counted(v.VersionsCompared, "version"), v.Depth)
	}
}

var (
	depthMeanings = map[verify.Depth]string{
		verify.Metadata: "what the two tables say; data files were not checked",
		verify.Files:    "metadata, and each data file's footer; rows were not digested",
		verify.Rows:     "metadata, footers, and every row",
	}
	alignmentMeanings = map[string]string{
		"stamps": "xlate's stamps", "xtable": "XTable's markers", "uniform": "UniForm's markers",
		"iceberg-action": "the tags of Iceberg's Delta action", "content": "content", "heads": "taking each table's head",
	}
)

// Facts states the tables, the depth and the coverage.
func (v verification) Facts() []labelled {
	table := func(t verify.Table) string { return fmt.Sprintf("%s (%s)", t.Table, counted(t.Versions, "version")) }
	facts := []labelled{
		{"Source", table(v.Source)},
		{"Target", table(v.Target)},
		{"Depth", string(v.Depth) + ": " + depthMeanings[v.Depth]},
		{"Scope", v.Scope + ", paired by " + alignmentMeanings[v.Alignment]},
		{"Coverage", fmt.Sprintf("%s compared, %s not; %s read, %s decoded", counted(v.VersionsCompared, "version"),
			humanize.Comma(int64(len(v.Uncompared))), counted(v.FootersRead, "footer"), counted(v.FilesDecoded, "file"))},
	}
	if v.VersionsBehind > 0 {
		facts = slices.Insert(facts, 0, labelled{"Lag", "the target is " + v.lag()})
	}
	if v.Plan != "" {
		facts = append(facts, labelled{"Plan", v.Plan})
	}
	if v.BaselineVersions > 0 {
		facts = append(facts, labelled{"Baseline", counted(v.BaselineVersions, "version") + " checked against it"})
	}
	return facts
}

// explained is a difference in words.
type explained struct {
	verify.Difference
	When  string
	Facts []labelled
}

func explainDifference(d verify.Difference) explained {
	e := explained{Difference: d, When: strings.TrimSpace(d.Source + " (" + versionTime(d.SourceTime) + ")")}
	add := func(label, text string) {
		if text != "" {
			e.Facts = append(e.Facts, labelled{label, text})
		}
	}
	if d.Files > 1 {
		d.File += fmt.Sprintf(", and %s like it", counted(d.Files-1, "other file"))
	}
	add("file", d.File)
	add("column", d.Column)
	add("source", d.SourceValue)
	add("target", d.TargetValue)
	if d.Rows > 0 {
		add("affects", counted(d.Rows, "row"))
	}
	for _, sample := range d.Samples {
		add("sample", sample)
	}
	return e
}

// Explained words the first differences, and counts the rest.
func (v verification) Explained(limit int) (shown []explained, more int) {
	for _, d := range v.Differences[:min(limit, len(v.Differences))] {
		shown = append(shown, explainDifference(d))
	}
	return shown, len(v.Differences) - len(shown) + v.MoreDifferences
}

// uncomparedRun is consecutive uncompared versions with one reason. Its detail is the first one's.
type uncomparedRun struct {
	verify.Uncompared
	last  verify.Uncompared
	count int
}

func uncomparedName(u verify.Uncompared) string {
	if u.Source == "" && u.Target != "" {
		return "target " + u.Target
	}
	return u.Source
}

// Span names the run's versions.
func (r uncomparedRun) Span() string {
	if r.count == 1 {
		return uncomparedName(r.Uncompared)
	}
	return fmt.Sprintf("%s from %s to %s", counted(r.count, "version"), uncomparedName(r.Uncompared), uncomparedName(r.last))
}

// Gaps groups the uncompared versions.
func (v verification) Gaps() []uncomparedRun {
	var runs []uncomparedRun
	for _, u := range v.Uncompared {
		if n := len(runs) - 1; n >= 0 && runs[n].Reason == u.Reason {
			runs[n].last, runs[n].count = u, runs[n].count+1
		} else {
			runs = append(runs, uncomparedRun{u, u, 1})
		}
	}
	return runs
}

// noteSection is a titled list of notes.
type noteSection struct {
	Title string
	Notes []verify.Note
}

// NoteSections returns the accepted losses and the notes, where there are any.
func (v verification) NoteSections() []noteSection {
	var sections []noteSection
	for _, section := range []noteSection{{"Accepted by the plan", v.Accepted}, {"Notes", v.Notes}} {
		if len(section.Notes) > 0 {
			sections = append(sections, section)
		}
	}
	return sections
}
