package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate/batch"
)

// batchFacts totals the work.
func batchFacts(report *batch.Report) []fact {
	var total batch.Table
	var behind, approved int
	for _, t := range report.Tables {
		total.Written += t.Written
		total.VersionsCompared += t.VersionsCompared
		total.VersionsUncompared += t.VersionsUncompared
		if t.SourceHead != "" {
			behind++
		}
		if t.Approved {
			approved++
		}
	}
	facts := []fact{{"Folder", report.Folder}}
	if len(report.Picked) > 0 {
		facts = append(facts, fact{"Picked", abridged(report.Picked)})
	}
	switch report.Command {
	case "approve":
		facts = append(facts, fact{"Approved", counted(approved, "plan")})
	case "apply":
		applied := tablesWhere(report.Tables, func(t batch.Table) bool { return t.Status == batch.Applied })
		ended := endingFacts(applied)
		if total.Written > 0 || len(ended) == 0 {
			facts = append(facts, fact{"Written", counted(total.Written, "version")})
		}
		facts = append(facts, ended...)
	case "verify":
		compared := counted(total.VersionsCompared, "version")
		coverage := fmt.Sprintf("%s compared at depth %s, %s not", compared, report.Depth, number(total.VersionsUncompared))
		if report.Latest {
			coverage += "; only the heads were looked at"
		}
		facts = append(facts, fact{"Coverage", coverage})
		facts = append(facts, lagFacts(report.Tables)...)
	default:
		facts = slices.Concat(facts, plannedFacts(report.Tables), repairFacts(report))
	}
	if behind > 0 {
		facts = append(facts, fact{"Behind", counted(behind, "source") + " moved on since the plan; plan again to catch up"})
	}
	if ignored := report.Ignored; len(ignored) > 0 {
		facts = append(facts, fact{"Ignored", counted(len(ignored), "plan file") + " that the batch does not list, such as " + ignored[0]})
	}
	return facts
}

// plannedFacts totals the plans that can be applied.
func plannedFacts(tables []batch.Table) []fact {
	tables = tablesWhere(tables, func(t batch.Table) bool { return tableTone(t.Status) != toneBad })
	ending := endingFacts(tables)
	var total batch.Table
	for _, t := range tables {
		total.Versions += t.Versions
		total.Files += t.Files
		total.Bytes += t.Bytes
		total.Copies += t.Copies
		total.CopyBytes += t.CopyBytes
	}
	if total.Versions == 0 && len(ending) > 0 {
		return ending
	}
	data := counted(total.Files, "live file") + ", " + byteSize(total.Bytes)
	copied := "no data is copied"
	if total.Copies > 0 {
		copied = counted(total.Copies, "data file") + " to write, made from " + byteSize(total.CopyBytes)
	}
	return append([]fact{{"Planned", counted(total.Versions, "version") + " over " + data + "; " + copied}}, ending...)
}

// endingFacts totals the reverts and cutovers, which write no versions.
func endingFacts(tables []batch.Table) (facts []fact) {
	var reverts, versions, cutovers int
	var retained []string
	for _, t := range tables {
		switch {
		case t.Kind == plans.KindRevert && t.Status != batch.Current:
			reverts++
			versions += t.Reverts
		case t.Kind == plans.KindCutover:
			cutovers++
			retained = append(retained, keptVersions(t.Retain))
		}
	}
	if reverts > 0 {
		facts = append(facts, fact{"Reverts", counted(reverts, "plan") + ", which wrote " + counted(versions, "version")})
	}
	if cutovers > 0 {
		keeping := abridged(slices.Compact(slices.Sorted(slices.Values(retained))))
		facts = append(facts, fact{"Cutovers", counted(cutovers, "table") + ", keeping " + keeping})
	}
	return facts
}

func lagFacts(tables []batch.Table) []fact {
	lagging := slices.DeleteFunc(slices.Clone(tables), func(t batch.Table) bool { return t.VersionsBehind == 0 })
	if len(lagging) == 0 {
		return nil
	}
	worst := slices.MaxFunc(lagging, func(a, b batch.Table) int { return cmp.Compare(a.LagSeconds, b.LagSeconds) })
	return []fact{{"Lag", fmt.Sprintf("%s behind; most of all %s, by %s and %s",
		counted(len(lagging), "table"), worst.Source, counted(worst.VersionsBehind, "version"), period(worst.LagSeconds))}}
}
