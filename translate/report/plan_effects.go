package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/xlate-tables/xlate/internal/terminal"
	"github.com/xlate-tables/xlate/plans"
)

func dataFacts(plan *plans.Plan) []fact {
	if len(plan.Versions) == 0 {
		return nil
	}
	footers := fmt.Sprintf("%s of %s checked", number(plan.Footers.Read), number(plan.Footers.Files))
	if plan.Footers.Read < plan.Footers.Files {
		footers += "; xlate verify checks the rest"
	}
	if plan.Footers.Overrule && plan.WayBack != nil {
		footers += "; counts and statistics will come from the footers"
	} else if plan.Footers.Overrule {
		footers += "; counts and statistics will come from the footers, since the source's are wrong"
	}
	copied := "none is copied"
	if plan.Repair != nil && plan.Repair.Files > 0 {
		copied = "the plan writes " + counted(plan.Repair.Files, "data file") + " of the target's own"
	}
	return []fact{
		{"Data", fmt.Sprintf("%s, %s; %s", counted(plan.Data.Files, "live file"), byteSize(plan.Data.Bytes), copied)},
		{"Footers", footers},
	}
}

func writeBlocks(plan *plans.Plan) []block {
	blocks := itemBlocks(plan.Writes)
	if facts := append(changeFacts(plan), dataFacts(plan)...); len(facts) > 0 {
		blocks = append(blocks, block{Facts: facts})
	}
	return blocks
}

func changeFacts(plan *plans.Plan) []fact {
	var facts []fact
	if revert := plan.Revert; revert != nil {
		facts = append(facts, fact{"Deletes", counted(revert.Files, "file") + " that xlate wrote, and none of the source's"})
	}
	if drop := plan.Target.Drop; len(drop) > 0 {
		facts = append(facts, fact{"Rewinds", counted(len(drop), "target version") + ": " + abridged(drop)})
	}
	var retired, properties []string
	for _, version := range plan.Target.Retire {
		retired = append(retired, cmp.Or(version.Source, "target "+version.Target))
	}
	if len(retired) > 0 {
		facts = append(facts, fact{"Retires", counted(len(retired), "old version") + ": " + abridged(retired)})
	}
	for _, key := range slices.Sorted(maps.Keys(plan.Target.Properties)) {
		properties = append(properties, fmt.Sprintf("%s=%.80s", key, plan.Target.Properties[key]))
	}
	if len(properties) > 0 {
		facts = append(facts, fact{"Properties", abridged(properties)})
	}
	if comment := plan.Target.Comment; comment != nil {
		facts = append(facts, fact{"Comment", cmp.Or(fmt.Sprintf("%.200s", *comment), "removed")})
	}
	return facts
}

func retentionBlocks(plan *plans.Plan) []block {
	if plan.Cutover != nil {
		return []block{{Facts: cutoverFacts(plan.Cutover)}}
	}
	retention := plan.Retention
	if retention == nil {
		return nil
	}
	var blocks []block
	var reach []fact
	addReach := func(side string, oldest time.Time) {
		if !oldest.IsZero() {
			reach = append(reach, fact{side, "time travel reaches back to " + planTime(oldest)})
		}
	}
	addReach("Source", retention.SourceOldest)
	addReach("Target", retention.TargetOldest)
	if len(reach) > 0 {
		blocks = append(blocks, block{Facts: reach})
	}
	cuts := &grid{Head: []string{"Source setting", "Value", "Cuts from", "Effect"}}
	for _, cut := range retention.Cuts {
		from := "not known"
		if !cut.From.IsZero() {
			from = planTime(cut.From)
		}
		cuts.Rows = append(cuts.Rows, gridRow(cut.Setting, cut.Value, from, cut.Effect))
	}
	if len(cuts.Rows) > 0 {
		blocks = append(blocks, block{Grid: cuts})
	}
	const warning = "While an old version can be read on either side, so can the rows that were deleted after it, personal data included."
	return append(blocks, block{Text: warning})
}

// keptVersions words how long a target keeps its versions after a cutover.
func keptVersions(retain string) string {
	const day = 24 * time.Hour
	switch length, err := time.ParseDuration(retain); {
	case err != nil:
		return "every version, for ever"
	case length%day == 0:
		return "versions for " + counted(int64(length/day), "day")
	default:
		return "versions for " + length.String()
	}
}

func cutoverFacts(cutover *plans.Cutover) []fact {
	exposed := "no version is old enough to expire"
	if len(cutover.Exposed) > 0 {
		exposed = "source versions " + abridged(cutover.Exposed) + " are old enough to expire"
	}
	cleanUp := "the target's maintenance may not delete data files yet"
	if cutover.Collect {
		cleanUp = "the target's maintenance may delete data files"
	}
	return []fact{{"Keeps", keptVersions(cutover.Retain)}, {"Exposed", exposed}, {"Clean-up", cleanUp}}
}

func wayBack(plan *plans.Plan, file string) []block {
	revert := terminal.Command("xlate", "plan", "--revert", cmp.Or(file, "PLAN"), "--out", "revert.plan.json")
	switch {
	case len(plan.Blockers()) > 0, plan.Empty():
		return []block{{Text: "This plan changes nothing, so there is nothing to take back."}}
	case slices.Contains(plans.Codes(plan.Findings), plans.CodeOnlyCopy):
		return []block{{Text: "There is no way back: the source no longer has these versions."}}
	case plan.WayBack != nil && plan.Revert == nil:
		return []block{
			{Text: "The source is only read, and the target keeps every version that it has."},
			{Text: "Until anything else commits to the target, this plans the removal of exactly what this plan added:", Command: revert},
		}
	case plan.Revert != nil:
		return []block{{Text: "The source and its data files stay as they are. To translate it again, apply the original plan."}}
	case plan.Target.Erase:
		return []block{{Text: "The source is only read. " +
			"This plan erases files of the target, so neither it nor an earlier plan can be reverted."}}
	case plan.Cutover != nil:
		return []block{
			{Text: "The source stays readable as it is now, until the target's maintenance deletes a file that it needs. " +
				"It will not see what is written to the target."},
			{Text: "Until anything else commits to the target, this plans the undoing of the cutover:", Command: revert},
		}
	default:
		return []block{
			{Text: "The source is only read, and stays the table of record until a cutover."},
			{Text: "Unless something has been built on it since, this plans the removal of exactly what this plan wrote:", Command: revert},
		}
	}
}
