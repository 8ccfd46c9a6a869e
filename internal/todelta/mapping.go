package todelta

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/xlate-tables/xlate/internal/delta"
	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/survey"
	"github.com/xlate-tables/xlate/plans"
)

// Delta's column mapping modes.
const (
	modeNone = "none"
	modeName = "name"
	modeID   = "id"
)

// modes is in order of strength. More readers can read a weaker one.
var modes = []string{modeNone, modeName, modeID}

type columnMapping struct {
	Mode string `json:"column_mapping"`
	// Physical holds each struct field's physical name, by key.
	Physical map[string]string `json:"physical_names,omitempty"`
	// IDs holds each struct field's id, by key, if the source has none of its own.
	IDs map[string]int32 `json:"field_ids,omitempty"`
}

func (m *columnMapping) physical(field history.Field) string {
	return cmp.Or(m.Physical[field.Key], syntheticName(field.Key))
}

func (m *columnMapping) id(field history.Field) int32 {
	if m.IDs != nil {
		return m.IDs[field.Key]
	}
	return field.ID
}

// modes returns those that can serve the source. Mapping by id needs the source's ids in its files.
func (r rules) modes() []string {
	if r.source.FieldIDs {
		return modes
	}
	return []string{modeNone, modeName}
}

func syntheticName(key string) string { return "col-" + key }

// settleColumnMapping picks the weakest mode under which Delta finds every
// column of every live file where the source does. Failing that, it picks the mode
// that serves the head, and then the most versions.
func (r rules) settleColumnMapping(surveyed *survey.Survey, chosen *choices) (columnMapping, error) {
	least := slices.Index(r.modes(), cmp.Or(surveyed.Options.ColumnMapping, modeNone))
	if least < 0 {
		return columnMapping{}, fmt.Errorf("%w: --column-mapping %s needs field ids, which a %s table lacks; give name",
			plans.ErrUsage, surveyed.Options.ColumnMapping, r.source.Title)
	}
	kept := surveyed.Kept()
	allowed := r.allowedModes(surveyed.Base, least)
	names := gatherNames(surveyed)
	if surveyed.Options.Repair && len(allowed) > 1 {
		names.preferCurrent()
		// Files that only mapping by id would serve are copied, since several readers go by the name regardless.
		allowed = slices.DeleteFunc(slices.Clone(allowed), func(mode string) bool { return mode == modeID })
	}
	var best trial
	for i, mode := range allowed {
		t := try(surveyed, chosen, names.mapping(mode, r.pinnedNames(surveyed, names, mode)), surveyed.BaseSchema)
		if t.reusedName != "" && surveyed.Base != nil {
			surveyed.ReportOn(finding.RebuildRequired, "column mapping",
				"%s The target must keep that name; a new one takes another.", t.reusedName)
			return t.mapping, nil
		}
		if i == 0 || t.beats(best) || surveyed.Options.Repair {
			best = t
		}
		if len(t.failed) == 0 && !t.respelled {
			return t.mapping, nil
		}
	}
	if surveyed.Options.Repair {
		return best.mapping, nil // the strongest, under which a rename needs no further copies
	}
	if len(best.failed) == 0 {
		return best.mapping, nil
	}
	if surveyed.Base != nil && r.suggestRebuild(surveyed, kept, chosen, names, best) {
		return best.mapping, nil
	}
	for v, failure := range best.failed {
		v.Report(failure)
	}
	return best.mapping, nil
}

// allowedModes allows the one change that Delta does to a table that exists: none to name.
func (r rules) allowedModes(base *history.TargetState, least int) []string {
	if base == nil {
		return r.modes()[least:]
	}
	if mode := modeOf(base.Schema); mode != modeNone {
		return []string{mode}
	}
	return modes[min(least, 1):2]
}

func modeOf(schema *history.Schema) string {
	switch {
	case schema.Lookup == history.ByID:
		return modeID
	case len(schema.Fields) > 0 && schema.Fields[0].HasID:
		return modeName
	default:
		return modeNone
	}
}

// suggestRebuild blocks the plan if a new target would do better than this one can.
func (r rules) suggestRebuild(surveyed *survey.Survey, kept []*survey.Version, chosen *choices, names *storedNames, current trial) bool {
	for _, mode := range slices.Backward(r.modes()[1:]) {
		if len(try(surveyed, chosen, names.mapping(mode, nil), nil).failed) == 0 {
			first := kept[slices.IndexFunc(kept, func(v *survey.Version) bool { return current.failed[v].Code != "" })]
			detail := "The target has the column mapping mode %s, which no longer fits. %s Rebuild with --column-mapping %s."
			if mode == modeName {
				// The trial may not have seen the files that the target already has.
				detail += " If live files hold the column under two names, first rewrite the older ones in the source."
			}
			surveyed.ReportOn(finding.RebuildRequired, "column mapping", detail,
				modeOf(surveyed.Base.Schema), current.failed[first].Detail, mode)
			return true
		}
	}
	return false
}

// pinnedNames returns the physical names that the target already has, or forces.
func (r rules) pinnedNames(surveyed *survey.Survey, names *storedNames, mode string) map[string]string {
	pinned := map[string]string{}
	switch {
	case surveyed.Base == nil || mode == modeNone:
	case modeOf(surveyed.Base.Schema) != modeNone:
		if mode == modeID && hasDroppedColumns(surveyed) {
			// Older files' statistics may use any name but these for a dropped column.
			for _, field := range names.fields {
				pinned[field.key] = syntheticName(field.key)
			}
		}
		for key, column := range r.publishedColumns(surveyed) {
			pinned[key] = column.Physical
		}
	case surveyed.BaseSchema != nil:
		for column := range surveyed.BaseSchema.Columns() {
			pinned[column.Key] = column.Name
		}
	}
	return pinned
}

// hasDroppedColumns reports whether the target has had a column that the first
// version to be written lacks.
func hasDroppedColumns(surveyed *survey.Survey) bool {
	kept := surveyed.Kept()
	if len(kept) == 0 {
		return false
	}
	highest, _ := strconv.Atoi(surveyed.Base.Properties[delta.MaxColumnIDProperty])
	left := 0
	for column := range kept[0].Schema.Columns() {
		if column.ID > 0 && int(column.ID) <= highest {
			left++
		}
	}
	return left < highest
}

// trial is how one mapping fares.
type trial struct {
	mapping   columnMapping
	failed    map[*survey.Version]history.Issue
	headFails bool
	// respelled means that some column is found only by ignoring its case.
	respelled bool
	// reusedName describes the first column whose physical name some file gives to another.
	reusedName string
}

func (t trial) beats(other trial) bool {
	if t.headFails != other.headFails {
		return other.headFails
	}
	return len(t.failed) < len(other.failed)
}

// try checks a mapping on each kept version. Previous is the source's schema before the first.
func try(surveyed *survey.Survey, chosen *choices, mapping columnMapping, previous *history.Schema) trial {
	t := trial{mapping: mapping, failed: map[*survey.Version]history.Issue{}}
	candidate := translator{choices: choices{columnMapping: mapping, Partitioning: chosen.Partitioning, Untimely: chosen.Untimely}}
	var lastTarget *history.Schema
	var lastLive *survey.Live
	var failure history.Issue
	misreads := survey.NewLayoutCheck(surveyed, func(piece history.Piece, layout survey.LayoutExample) []misreading {
		t.respelled = t.respelled || len(respelledKeys(piece.Target, layout.Fact)) > 0
		t.reusedName = cmp.Or(t.reusedName, findReusedName(piece.Target, layout))
		return misread(piece, layout)
	}, func(misreading) bool { return true })
	for _, v := range surveyed.Kept() {
		if surveyed.Interrupted() {
			break
		}
		target, _ := candidate.Schema(v.Mark, v.Schema)
		if target != lastTarget || v.Live != lastLive {
			failure = firstFailure(v, target, misreads.At(v.Schema, target, v.Live.Layouts))
			if mapping.Mode == modeNone && failure.Code == "" {
				failure = renamedPartition(previous, target)
			}
		}
		t.headFails = failure.Code != ""
		if t.headFails {
			t.failed[v] = failure
		} else {
			previous = v.Schema
		}
		lastTarget = target
		lastLive = v.Live
	}
	return t
}

// misreading is a column that the target would not take from where the source does.
type misreading struct {
	column history.Column
	layout *history.Layout
}

func misread(piece history.Piece, layout survey.LayoutExample) []misreading {
	want, got := piece.Source.Bind(layout.Fact), piece.Target.Bind(layout.Fact)
	for column := range piece.Target.Columns() {
		if want[column.Key] != got[column.Key] && !piece.Target.PartitionedBy(column.Key) {
			return []misreading{{column, layout.Fact}}
		}
	}
	return nil
}

// findReusedName matters under mapping by id, where Spark still hands filters to a file by the physical name.
func findReusedName(target *history.Schema, layout survey.LayoutExample) string {
	if target.Lookup != history.ByID {
		return ""
	}
	nodes := target.Bind(layout.Fact)
	for column := range target.Columns() {
		other := layout.Fact.NamedInAnyCase(namedSiblings(target, column, layout.Fact, nodes), column.Physical)
		if other != nil && other != nodes[column.Key] {
			return fmt.Sprintf("Column %s has the physical name %s, which is another column's in %s, so Spark's filters would lose rows.",
				column.Path, column.Physical, layout.Path)
		}
	}
	return ""
}

// firstFailure says what is wrong with the first layout that the target cannot read, if any.
func firstFailure(v *survey.Version, target *history.Schema, misreads []misreading) history.Issue {
	for _, layout := range v.Live.Layouts {
		if len(misreads) > 0 && misreads[0].layout == layout.Fact {
			return survey.ColumnIssue(finding.ColumnUnresolvable, misreads[0].column, "is not where Delta would look for it in %s.", layout.Path)
		}
		if target.Lookup == history.ByID && !layout.Fact.HasIDs {
			return survey.SubjectIssue(finding.ColumnUnresolvable, "field ids",
				"Columns must be mapped by id, and %s has no field ids.",
				layout.Path)
		}
	}
	return history.Issue{}
}

// renamedPartition finds the one rename that files cannot show: the log names
// partition values by their columns' physical names.
func renamedPartition(previous, target *history.Schema) history.Issue {
	if previous == nil {
		return history.Issue{}
	}
	for _, field := range target.Fields {
		renamed := func(old history.Field) bool { return (old.Key == field.Key) != (old.Name == field.Name) }
		if target.PartitionedBy(field.Key) && slices.ContainsFunc(previous.Fields, renamed) {
			return survey.SubjectIssue(finding.ColumnUnresolvable, field.Name,
				"The partition column %s was renamed, which needs column mapping.",
				field.Name)
		}
	}
	return history.Issue{}
}
