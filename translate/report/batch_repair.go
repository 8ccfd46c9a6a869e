package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/xlate-tables/xlate/translate/batch"
)

const costliestShown = 10

// repairFacts totals the offers of repair.
func repairFacts(report *batch.Report) []fact {
	total := report.RepairOffers
	if total == nil {
		return nil
	}
	text := fmt.Sprintf("--repair would cure findings of %s, with %s", counted(total.Tables, "table"), costText(total.Cost))
	return []fact{{"Repair", text}}
}

func costText(cost batch.Cost) string {
	return fmt.Sprintf("%s, made from %s of the source's", counted(cost.Files, "data file"), byteSize(cost.Bytes))
}

func curesText(cures, partly []string) string {
	cures = slices.Clone(cures)
	for i, code := range cures {
		if slices.Contains(partly, code) {
			cures[i] += " (in part)"
		}
	}
	return strings.Join(cures, ", ")
}

// costOf returns what repair writes for a table, whether it is offered or already in the plan.
func costOf(t batch.Table) batch.Cost {
	if t.RepairOffer != nil {
		return t.RepairOffer.Cost
	}
	return batch.Cost{Files: t.Copies, Bytes: t.CopyBytes}
}

// repairBlocks lists the tables that have a cost, the greatest first.
func repairBlocks(report *batch.Report, labels map[string]string) []block {
	tables := tablesWhere(report.Tables, func(t batch.Table) bool { return t.RepairOffer != nil || t.Copies > 0 })
	if len(tables) == 0 {
		return nil
	}
	slices.SortStableFunc(tables, func(a, b batch.Table) int { return cmp.Compare(costOf(b).Bytes, costOf(a).Bytes) })
	g := &grid{Head: []string{"Table", "Files", "Made from", "Cures"}}
	for _, t := range tables {
		cost := costOf(t)
		cures := "(in the plan already)"
		if t.RepairOffer != nil {
			cures = curesText(t.RepairOffer.Cures, t.RepairOffer.Partly)
		}
		g.Rows = append(g.Rows, gridRow(labels[t.Source], number(cost.Files), byteSize(cost.Bytes), cures))
	}
	g.showFirst(costliestShown)
	var total batch.Cost
	for _, t := range tables {
		total.Files += costOf(t).Files
		total.Bytes += costOf(t).Bytes
	}
	return []block{
		{Text: fmt.Sprintf("For %s in all: %s.", counted(len(tables), "table"), costText(total))},
		{Grid: g},
		{Aside: "Repair gives a target its own copies of the files that need it, at every version. The source is not changed."},
	}
}
