package migrate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/xlate-tables/xlate/internal/compat"
	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/internal/survey"
)

// Usage is what a plan's versions ask of the target's readers.
type Usage struct {
	Protocol history.Protocol
	// Schemas and Readings are distinct, and in the target's terms.
	Schemas  []*history.Schema
	Readings []Reading
	// Deletes means that some file has deleted rows.
	Deletes bool
	// FilesOutside means that some data file does not lie below the target's folder.
	FilesOutside bool

	seen map[Reading]bool
}

// Reading is a live file's layout under a version's schema.
type Reading struct {
	Schema *history.Schema
	Layout *history.Layout
}

func (p *planner) newUsage(protocol history.Protocol) *Usage {
	place := placeOf(p.job, false)
	_, holdsSource := storage.Relative(place.Folder, storage.Join(place.SourceRoot, "data"))
	return &Usage{Protocol: protocol, FilesOutside: !holdsSource, seen: map[Reading]bool{}}
}

func (u *Usage) see(v *survey.Version, target *history.Schema) {
	u.Deletes = u.Deletes || v.Live.Has(survey.TraitDeletes)
	u.FilesOutside = u.FilesOutside || v.Live.Has(survey.TraitOutside)
	if alone := (Reading{Schema: target}); !u.seen[alone] {
		u.seen[alone] = true
		u.Schemas = append(u.Schemas, target)
	}
	for _, example := range v.Live.Layouts {
		if reading := (Reading{target, example.Fact}); !u.seen[reading] {
			u.seen[reading] = true
			u.Readings = append(u.Readings, reading)
		}
	}
}

var typeFeatures = map[history.Kind]string{history.Variant: "variant", history.Void: "unknown-type", history.TimestampNTZ: "timestamp-ntz"}

// listFeatures adds what a usage needs to what the target needed before. The format comes first.
func (p *planner) listFeatures(usage Usage) {
	own := p.job.To.Features(usage)
	format, features := own[0], own[1:]
	for _, schema := range usage.Schemas {
		for column := range schema.Columns() {
			if feature, ok := typeFeatures[column.Type.Kind]; ok {
				features = append(features, feature)
			}
		}
	}
	if base := p.survey.Base; base != nil {
		features = append(features, strings.Split(base.Head.Stamps[history.StampUses], ",")...)
	}
	features = slices.DeleteFunc(features, func(feature string) bool { return feature == "" || feature == format })
	slices.Sort(features)
	p.plan.Target.Uses = append([]string{format}, slices.Compact(features)...)
}

// checkReaders blocks a plan whose target a required engine is known not to read.
func (p *planner) checkReaders() {
	if len(p.plan.Target.Uses) == 0 {
		return
	}
	for _, verdict := range compat.Check(p.plan.Target.Uses) {
		if !slices.Contains(p.job.Readers, verdict.Reader) {
			continue
		}
		for _, cell := range verdict.With(compat.No) {
			detail := fmt.Sprintf("%s does not read a table with %s. %s", verdict.Title, cell.Feature, cell.Remark)
			p.survey.ReportOn(finding.ReaderIncompatible, verdict.Reader+" "+cell.Feature, "%s", strings.TrimSpace(detail))
		}
	}
}
