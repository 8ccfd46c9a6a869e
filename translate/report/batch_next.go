package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/internal/terminal"
	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate/batch"
)

// batchNext lists the commands that would take the batch further: the cure first, then what is safe for all tables at once.
func batchNext(report *batch.Report) []block {
	folder := terminal.Operand(report.Folder)
	blocks := batchCure(report)
	label := "Next:"
	if len(blocks) > 0 {
		label = "Or go on with these plans:"
	}
	suggest := func(words ...string) {
		blocks = append(blocks, commandBlock(label, inShard(report, words)...))
		label = "Then:"
	}
	routine, risky := awaitedDecisions(report)
	if len(routine) > 0 {
		words := approveCommand(report.Folder, routine)
		for _, pattern := range report.Picked {
			words = append(words, "--table", pattern)
		}
		suggest(words...)
	}
	if report.Counts[batch.Ready] > 0 {
		if len(report.Picked) > 0 {
			label = "To write every plan that is ready, picked or not:"
		}
		suggest("xlate", "apply", folder)
	}
	// A revert leaves no versions to verify.
	if slices.ContainsFunc(report.Tables, func(t batch.Table) bool { return t.Status == batch.Applied && t.Kind != plans.KindRevert }) {
		suggest("xlate", "verify", "--plan", folder)
	}
	if len(risky) > 0 {
		// Pasted as it stands, the command accepts nothing.
		words := append(approveCommand(report.Folder, []string{"CODE"}), "--table", "TABLE")
		blocks = append(blocks,
			block{Text: "These can leave a target unreadable, wrong or incomplete: " + strings.Join(risky, ", ") + "."},
			commandBlock("Read each table's findings, and decide for it alone:", words...))
	}
	return blocks
}

func inShard(report *batch.Report, words []string) []string {
	if report.Shard == "" {
		return words
	}
	return append(words, "--shard", report.Shard)
}

// awaitedDecisions returns the codes that may be accepted for all tables at once, and the others with their counts.
func awaitedDecisions(report *batch.Report) (routine, risky []string) {
	for _, group := range report.Findings {
		waiting := tablesWhere(report.Tables, func(t batch.Table) bool {
			return t.Status == batch.NeedsDecision && slices.Contains(unsettled(t, plans.Decision), group.Code)
		})
		switch {
		case group.Severity != plans.Decision || len(waiting) == 0:
		case finding.Code(group.Code).Routine():
			routine = append(routine, group.Code)
		default:
			risky = append(risky, fmt.Sprintf("%s (%s)", group.Code, counted(len(waiting), "table")))
		}
	}
	return routine, risky
}

// unsettled returns the codes of a table's findings of one severity that nobody has accepted.
func unsettled(t batch.Table, severity plans.Severity) (codes []string) {
	for _, found := range t.Findings {
		if found.Severity == severity && !found.Accepted {
			codes = append(codes, found.Code)
		}
	}
	return codes
}

// batchCure offers a repair if it would cure something that holds a table up.
func batchCure(report *batch.Report) []block {
	curable := tablesWhere(report.Tables, func(t batch.Table) bool {
		open := append(unsettled(t, plans.Blocker), unsettled(t, plans.Decision)...)
		return t.RepairOffer != nil && sharesCode(t.RepairOffer.Cures, open)
	})
	if len(curable) == 0 {
		return nil
	}
	cure := "Next: plan again with --repair, which cures findings that hold up " + counted(len(curable), "table")
	if len(report.PlanArguments) == 0 {
		return []block{{Text: cure + "."}}
	}
	arguments := slices.DeleteFunc(slices.Clone(report.PlanArguments), func(word string) bool { return strings.HasPrefix(word, "--repair=") })
	words := slices.Concat([]string{"xlate", "plan"}, arguments, []string{"--repair", "--out", repairedFolder(report.Folder)})
	return []block{commandBlock(cure+":", inShard(report, words)...)}
}

// repairedFolder is a new one, since planning into the old would replace plans that an audit or a revert needs.
func repairedFolder(folder string) string {
	folder = terminal.Operand(strings.TrimRight(folder, `/\`))
	isBucket := strings.HasSuffix(storage.Dir(folder), ":/")
	if name := storage.Base(folder); isBucket || strings.Trim(name, ".") == "" {
		return storage.Join(folder, "repaired")
	}
	return folder + "-repaired"
}

func sharesCode(some, others []string) bool {
	return slices.ContainsFunc(some, func(code string) bool { return slices.Contains(others, code) })
}

func tablesWhere(tables []batch.Table, holds func(batch.Table) bool) (found []batch.Table) {
	for _, t := range tables {
		if holds(t) {
			found = append(found, t)
		}
	}
	return found
}
