package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/internal/terminal"
	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate/batch"
)

// summaryMessages keeps a summary to a screen or two.
const summaryMessages = 5

// Plan writes a whole plan for review. File is the plan's path, for the commands
// to run next, or empty if the plan was not saved.
func Plan(w io.Writer, plan *plans.Plan, file string, format Format) error {
	return write(w, format, plan, func() *document { return planReview(plan, file) })
}

// PlanSummary is like [Plan], but has only the main facts, the findings and the next step. As JSON it is the whole plan.
func PlanSummary(w io.Writer, plan *plans.Plan, file string, format Format) error {
	return write(w, format, plan, func() *document { return planSummary(plan, file) })
}

func planSummary(plan *plans.Plan, file string) *document {
	d := &document{Title: planTitle(plan), Verdict: planVerdict(plan), Tone: planTone(plan), layout: textLayout{messages: summaryMessages}}
	d.add("", block{Facts: slices.Concat(planFacts(plan), partitionSummary(plan), dataFacts(plan))})
	d.add("", findingCards(plan, plan.Findings)...)
	d.add("", nextBlocks(plan, file)...)
	return d
}

func planReview(plan *plans.Plan, file string) *document {
	d := &document{Title: planTitle(plan), Verdict: planVerdict(plan), Tone: planTone(plan)}
	d.add("", block{Facts: append(planFacts(plan), fact{"Plan", plan.ID()})})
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
	d.add("Readers", readerBlocks(plan.Target)...)
	d.add("Retention", retentionBlocks(plan)...)
	d.add("Approvals", approvalBlocks(plan)...)
	d.add("Notes", findingCards(plan, findingsWhere(plan, func(f plans.Finding) bool { return f.Severity == plans.Note }))...)
	d.add("Going back", wayBack(plan, file)...)
	return d
}

func planTitle(plan *plans.Plan) string {
	kind := "xlate plan"
	if plan.Revert != nil || plan.Cutover != nil {
		kind = "xlate " + plan.Kind + " plan"
	}
	direction := capitalized(plan.Source.Format) + " to " + capitalized(plan.Target.Format)
	return fmt.Sprintf("%s for %s: %s", kind, storage.Base(plan.Source.Location), direction)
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
		return "Ready to " + planAction(plan) + ". The target will still be behind: the source's newest versions cannot be translated."
	default:
		return fmt.Sprintf("Ready to %s.", planAction(plan))
	}
}

func planAction(plan *plans.Plan) string {
	writing := "write " + counted(len(plan.Versions), "version")
	leaving := len(plan.Target.Drop) + len(plan.Target.Retire)
	switch {
	case plan.Revert != nil:
		return fmt.Sprintf("remove the %s that plan %s wrote", counted(plan.Revert.Versions, "version"), plan.Revert.Plan)
	case plan.Cutover != nil:
		return "hand the table over to " + capitalized(plan.Target.Format)
	case plan.Target.Mends != nil && leaving+len(plan.Versions) == 0:
		return "mend the target"
	case plan.Target.Mends != nil && leaving == 0:
		return "mend the target and " + writing
	case plan.Target.Erase && leaving+len(plan.Versions) == 0:
		return "erase the files of retired versions"
	case leaving > 0 && len(plan.Versions) == 0:
		return "take " + counted(leaving, "version") + " out of the target"
	case leaving > 0:
		return fmt.Sprintf("%s and take %d out", writing, leaving)
	default:
		return writing
	}
}

func planFacts(plan *plans.Plan) []fact {
	target := plan.Target.Table
	if protocol := plan.Target.Protocol.Summary(); protocol != "" {
		target += " (" + protocol + ")"
	}
	facts := []fact{{"Source", plan.Source.Table}, {"Target", target}}
	// Applying a plan vouches for every place that it names, so none is hidden.
	if strings.HasPrefix(plan.Target.Table, "catalog:") && !strings.HasSuffix(plan.Source.Table, plan.Source.Location) {
		facts = append(facts, fact{"Folder", plan.Source.Location})
	}
	for _, catalog := range slices.Compact([]string{plan.Source.Catalog, plan.Target.Catalog}) {
		if catalog != "" {
			facts = append(facts, fact{"Catalog", catalog})
		}
	}
	for _, rewrite := range plan.Options.RewritePrefixes {
		facts = append(facts, fact{"Reads", rewrite.Old + " at " + rewrite.New})
	}
	if base := plan.Target.Base; base != nil && base.Source != "" && plan.Revert == nil && plan.Cutover == nil {
		facts = append(facts, fact{"Continues", "from source version " + base.Source})
	}
	if n := len(plan.Versions); n > 0 {
		dated := func(v plans.Version) string { return v.Source + " (" + planTime(v.SourceTime) + ")" }
		facts = append(facts, fact{"History", dated(plan.Versions[0]) + " to " + dated(plan.Versions[n-1])})
	}
	for _, step := range plan.Writes {
		if flaw, mends := strings.CutPrefix(step, plans.MendStep); mends {
			facts = append(facts, fact{"Mends", flaw})
		}
	}
	facts = append(facts, omissionFacts(plan.Omitted)...)
	return append(facts, readerSummary(plan.Target)...)
}

func nextBlocks(plan *plans.Plan, file string) []block {
	open := plans.Codes(plan.OpenDecisions())
	cure := planCure(plan)
	switch {
	case len(plan.Blockers()) > 0, plan.Empty() && len(open) == 0:
		return cure
	case file == "":
		return append(cure, block{Text: "The plan was not saved. To apply it, plan again with --out FILE."})
	case len(open) == 0:
		return []block{commandBlock("Next:", "xlate", "apply", terminal.Operand(file))}
	case len(cure) > 0:
		return append(cure, commandBlock("Or, to live with those findings:", approveCommand(file, open)...))
	default:
		return []block{commandBlock("Next:", approveCommand(file, open)...)}
	}
}

// planCure offers a repair if it would cure something that holds the plan up. A plan does not record all of its command's flags.
func planCure(plan *plans.Plan) []block {
	offer := plan.RepairOffer
	if offer == nil || !sharesCode(offer.Cures, plans.Codes(append(plan.Blockers(), plan.OpenDecisions()...))) {
		return nil
	}
	cost := costText(batch.Cost{Files: offer.Files, Bytes: offer.Bytes})
	cures := curesText(offer.Cures, offer.Partly)
	return []block{{Text: fmt.Sprintf("Next: plan again with --repair, which cures %s. It takes %s.", cures, cost)}}
}

func approveCommand(planOrFolder string, codes []string) []string {
	words := []string{"xlate", "approve", terminal.Operand(planOrFolder), "--by", "NAME"}
	for _, code := range codes {
		words = append(words, "--accept", code)
	}
	return words
}
