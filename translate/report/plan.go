package report

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/plans"
)

// PlanFormats lists the formats that Plan takes beside text.
var PlanFormats = []string{"markdown", "html"}

// summaryMessages keeps a summary to a screen or two.
const summaryMessages = 5

// Plan writes a whole plan for review. File is the plan's path, for the commands to run next.
func Plan(w io.Writer, plan *plans.Plan, file, format string) error {
	switch review := planReview(plan, file); format {
	case "markdown":
		return review.writeMarkdown(w)
	case "html":
		return review.writeHTML(w)
	default:
		return review.writeText(w, math.MaxInt)
	}
}

// PlanText writes a plan for a terminal. The summary has only the main facts and the findings.
func PlanText(w io.Writer, plan *plans.Plan, file string, summary bool) error {
	if !summary {
		return Plan(w, plan, file, "text")
	}
	d := document{Verdict: planVerdict(plan)}
	d.add("", block{Facts: slices.Concat(planFacts(plan), partitionSummary(plan), dataFacts(plan))})
	d.add("", findingCards(plan, plan.Findings)...)
	d.add("", nextBlocks(plan, file)...)
	return d.writeText(w, summaryMessages)
}

func planReview(plan *plans.Plan, file string) *document {
	d := &document{Title: planTitle(plan), Verdict: planVerdict(plan), Tone: planTone(plan)}
	d.add("", block{Facts: append(planFacts(plan), labelled{"Plan", plan.ID()})})
	d.add("Blockers", findingCards(plan, plan.Blockers())...)
	if open := plan.OpenDecisions(); len(open) > 0 {
		d.add("Open decisions", append(findingCards(plan, open), nextBlocks(plan, file)...)...)
	} else {
		d.add("", nextBlocks(plan, file)...)
	}
	d.add("History", historyBlocks(plan)...)
	d.add("Columns", columnBlocks(plan.Columns)...)
	d.add("Partitioning", partitionBlocks(plan)...)
	d.add("What the plan does", writeBlocks(plan)...)
	d.add("Readers", readerBlocks(plan.Target.Uses)...)
	d.add("Retention", retentionBlocks(plan)...)
	d.add("Approvals", approvalBlocks(plan)...)
	d.add("Notes", findingCards(plan, findingsWhere(plan, func(f plans.Finding) bool { return f.Severity == plans.Note }))...)
	d.add("Going back", wayBack(plan, file)...)
	return d
}

func formatTitle(format string) string {
	if format == "" {
		return ""
	}
	return strings.ToUpper(format[:1]) + format[1:]
}

func planTitle(plan *plans.Plan) string {
	kind := "xlate plan"
	if plan.Revert != nil || plan.Cutover != nil {
		kind = "xlate " + plan.Kind + " plan"
	}
	return fmt.Sprintf("%s for %s: %s to %s", kind, storage.Base(plan.Source.Location), formatTitle(plan.Source.Format), formatTitle(plan.Target.Format))
}

func planTone(plan *plans.Plan) tone {
	switch {
	case len(plan.Blockers()) > 0:
		return toneBad
	case len(plan.OpenDecisions()) > 0:
		return toneOpen
	default:
		return toneGood
	}
}

func planVerdict(plan *plans.Plan) string {
	switch open := len(plans.Codes(plan.OpenDecisions())); {
	case len(plan.Blockers()) > 0:
		return "Blocked: " + strings.Join(plans.Codes(plan.Blockers()), ", ") + "."
	case open > 0:
		return fmt.Sprintf("Needs %s before it can %s.", counted(open, "decision"), planAction(plan))
	case plan.Empty() && plan.Revert != nil:
		return "Nothing to do: the target holds nothing from plan " + plan.Revert.Plan + "."
	case plan.Empty() && plan.LeavesHeadOut():
		return "Nothing to write, but the target is behind: the source's newest versions cannot be translated."
	case plan.Empty():
		return "Nothing to do: the source has no version that the target lacks."
	case plan.LeavesHeadOut():
		return fmt.Sprintf("Ready to %s. The target will still be behind: the source's newest versions cannot be translated.", planAction(plan))
	default:
		return fmt.Sprintf("Ready to %s.", planAction(plan))
	}
}

func planAction(plan *plans.Plan) string {
	write, leaving := "write "+counted(len(plan.Versions), "version"), len(plan.Target.Drop)+len(plan.Target.Retire)
	switch {
	case plan.Revert != nil:
		return fmt.Sprintf("remove the %s that plan %s wrote", counted(plan.Revert.Versions, "version"), plan.Revert.Plan)
	case plan.Cutover != nil:
		return "hand the table over to " + formatTitle(plan.Target.Format)
	case plan.Target.Mends != nil && leaving+len(plan.Versions) == 0:
		return "mend the target"
	case plan.Target.Mends != nil && leaving == 0:
		return "mend the target and " + write
	case plan.Target.Erase && leaving+len(plan.Versions) == 0:
		return "erase the files of retired versions"
	case leaving > 0 && len(plan.Versions) == 0:
		return "take " + counted(leaving, "version") + " out of the target"
	case leaving > 0:
		return fmt.Sprintf("%s and take %d out", write, leaving)
	default:
		return write
	}
}

func planFacts(plan *plans.Plan) []labelled {
	facts := []labelled{{"Source", plan.Source.Table}, {"Target", plan.Target.Table + protocolText(plan.Target.Protocol)}}
	// Applying a plan vouches for every place that it names, so none is hidden.
	if location := plan.Source.Location; strings.HasPrefix(plan.Target.Table, "catalog:") && !strings.HasSuffix(plan.Source.Table, location) {
		facts = append(facts, labelled{"Folder", location})
	}
	for _, catalog := range slices.Compact([]string{plan.Source.Catalog, plan.Target.Catalog}) {
		if catalog != "" {
			facts = append(facts, labelled{"Catalog", catalog})
		}
	}
	for _, rewrite := range plan.Options.RewritePrefixes {
		facts = append(facts, labelled{"Reads", rewrite.Old + " at " + rewrite.New})
	}
	if base := plan.Target.Base; base != nil && base.Source != "" && plan.Revert == nil && plan.Cutover == nil {
		facts = append(facts, labelled{"Continues", "from source version " + base.Source})
	}
	if n := len(plan.Versions); n > 0 {
		first, last := plan.Versions[0], plan.Versions[n-1]
		facts = append(facts, labelled{"History", fmt.Sprintf("%s (%s) to %s (%s)", first.Source, planTime(first.SourceTime), last.Source, planTime(last.SourceTime))})
	}
	for _, step := range plan.Writes {
		if flaw, mends := strings.CutPrefix(step, plans.MendStep); mends {
			facts = append(facts, labelled{"Mends", flaw})
		}
	}
	facts = append(facts, omissionFacts(plan.Omitted)...)
	return append(facts, readerSummary(plan.Target.Uses)...)
}

func protocolText(p plans.Protocol) string {
	switch {
	case p.IcebergVersion > 0:
		return fmt.Sprintf(" (format version %d)", p.IcebergVersion)
	case p.DeltaReader > 0 && len(p.Features) == 0:
		return fmt.Sprintf(" (reader %d, writer %d)", p.DeltaReader, p.DeltaWriter)
	case p.DeltaReader > 0:
		return fmt.Sprintf(" (reader %d, writer %d: %s)", p.DeltaReader, p.DeltaWriter, strings.Join(p.Features, ", "))
	default:
		return ""
	}
}

func planTime(t time.Time) string { return t.UTC().Format("2006-01-02 15:04:05Z") }

func nextBlocks(plan *plans.Plan, file string) []block {
	open := plans.Codes(plan.OpenDecisions())
	switch {
	case len(plan.Blockers()) > 0, plan.Empty() && len(open) == 0:
		return nil
	case file == "":
		return []block{{Text: "The plan was not saved. To apply it, plan again with --out FILE."}}
	case len(open) == 0:
		return []block{{Text: "Next:", Command: Command("xlate", "apply", file)}}
	}
	words := []string{"xlate", "approve", file, "--by", "NAME"}
	for _, code := range open {
		words = append(words, "--accept", code)
	}
	return []block{{Text: "Next:", Command: Command(words...)}}
}

// abridged lists the first few of many things.
func abridged(items []string) string {
	const shown = 8
	if len(items) <= shown {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:shown], ", "), len(items)-shown)
}
