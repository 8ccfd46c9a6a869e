package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/xlate-tables/xlate/translate/batch"
)

// How many tables a section lists. HTML, JSON and JUnit list them all.
const (
	fleetTroubledShown = 50
	fleetGoodShown     = 10
	fleetCasesShown    = 3
)

func (s fleetSection) shown() ([]batch.Table, int) {
	if s.Good || s.Status == batch.Interrupted {
		return firstOf(s.Tables, fleetGoodShown)
	}
	return firstOf(s.Tables, fleetTroubledShown)
}

func (f fleet) text(w io.Writer) error {
	var out strings.Builder
	fmt.Fprintf(&out, "%s\n\n", f.Headline())
	for _, fact := range f.Facts() {
		fmt.Fprintf(&out, "%-9s %s\n", fact.Label, Plain(fact.Text))
	}
	for _, section := range f.Sections() {
		fmt.Fprintf(&out, "\n%s\n", section.Heading())
		shown, more := section.shown()
		for _, table := range shown {
			switch remark := Plain(f.Remark(table)); {
			case remark == "":
				fmt.Fprintf(&out, "  %s\n", Plain(table.Source))
			case section.Good:
				fmt.Fprintf(&out, "  %s: %s\n", Plain(table.Source), remark)
			case table.PlanFile == "":
				fmt.Fprintf(&out, "  %s\n    %s\n", Plain(table.Source), remark)
			default:
				fmt.Fprintf(&out, "  %s (%s)\n    %s\n", Plain(table.Source), Plain(table.PlanFile), remark)
			}
		}
		if more > 0 {
			fmt.Fprintf(&out, "  ... and %d more; --output json lists them.\n", more)
		}
	}
	for _, group := range f.Groups() {
		fmt.Fprintf(&out, "\n%s: %s (%s)\n", Plain(string(group.Severity)), Plain(group.Code), group.Reach())
		shown, more := firstOf(group.Cases, fleetCasesShown)
		for _, c := range shown {
			fmt.Fprintf(&out, "  %s: %s\n", Plain(c.Label), Plain(c.Text))
		}
		if more > 0 {
			fmt.Fprintf(&out, "  ... and %d more.\n", more)
		}
		fmt.Fprintf(&out, "  -> %s\n", group.Advice)
	}
	if next := f.Next(); len(next) > 0 {
		fmt.Fprintf(&out, "\nNext: %s\n", strings.Join(next, "\n      "))
	}
	_, err := io.WriteString(w, out.String())
	return err
}

func (f fleet) markdown(w io.Writer) error {
	var out strings.Builder
	fmt.Fprintf(&out, "## xlate %s\n\n%s\n\n", f.Command, f.Headline())
	for _, fact := range f.Facts() {
		fmt.Fprintf(&out, "- **%s:** %s\n", fact.Label, markdownText(fact.Text))
	}
	for i, group := range f.Groups() {
		if i == 0 {
			out.WriteString("\n### Findings\n\n| Code | Severity | Tables | Meaning | What to do |\n|---|---|---|---|---|\n")
		}
		fmt.Fprintf(&out, "| %s | %s | %s | %s | %s |\n",
			markdownText(group.Code), markdownText(string(group.Severity)), group.Reach(), markdownText(group.Meaning), markdownText(group.Advice))
	}
	for _, section := range f.Sections() {
		fmt.Fprintf(&out, "\n### %s\n\n| Source | Plan | Detail |\n|---|---|---|\n", section.Heading())
		shown, more := section.shown()
		for _, table := range shown {
			fmt.Fprintf(&out, "| %s | %s | %s |\n", markdownText(table.Source), markdownText(table.PlanFile), markdownText(f.Remark(table)))
		}
		if more > 0 {
			fmt.Fprintf(&out, "\nThe HTML and JSON reports list %d more.\n", more)
		}
	}
	if next := f.Next(); len(next) > 0 {
		fmt.Fprintf(&out, "\nNext:\n\n    %s\n", strings.Join(next, "\n    "))
	}
	_, err := io.WriteString(w, out.String())
	return err
}
