// Package migrate plans, proves, applies, reverts and cuts over a translation.
// It names no format: a Job brings the rules of its source and of its target.
package migrate

import (
	"context"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/parquetfile"
	"github.com/xlate-tables/xlate/internal/source"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/internal/survey"
	"github.com/xlate-tables/xlate/plans"
)

// Job is one translation's opened parts.
type Job struct {
	// Store reaches only what the source may name. Everywhere also reaches the target's surroundings.
	Store, Everywhere storage.Store
	Source            history.Source
	Target            history.Target
	From              source.Format
	To                TargetFormat
	Notes             survey.Notes
	// ReadTarget opens the target as its readers do, with the store for its files.
	ReadTarget func(context.Context) (history.Source, storage.Store, error)
	// Siblings finds the source's other translations, as far as they lie in its root.
	Siblings func(context.Context) ([]history.Table, error)
	// Elsewhere finds those beyond the siblings, as far as the caller knows their places.
	Elsewhere func(ctx context.Context, siblings []history.Table) ([]history.Table, error)
	// ReadEveryRef opens the source or a sibling with the versions of all its branches and tags.
	ReadEveryRef func(context.Context, history.Table) (history.Source, error)
	// Reopen opens the source under other options.
	Reopen func(context.Context, plans.Options) (history.Source, error)
	// SourceRoot is the source's location, even once the target has outlived it.
	SourceRoot string
	// SourceCatalog and TargetCatalog identify the catalogs that name the tables, if any do.
	SourceCatalog, TargetCatalog string
	Options                      plans.Options
	// SampleFooters reads only some footers of a large table.
	SampleFooters bool
	// CheckInherited looks for every file that the target has already, however many.
	CheckInherited bool
	// KeepMeasures means that the plan is made to be applied, and may leave that apply a cache.
	KeepMeasures bool
	Window       history.Window
	// Readers are the engines that must be able to read the target.
	Readers []string
	// WayBack is nil unless the target is the source's original.
	WayBack *WayBack
}

func (j Job) rules() survey.Rules { return j.To.Rules(j.From.Info()) }

func (j Job) scope() survey.Scope {
	rules := j.rules()
	inspect := rules.Inspect
	if j.Notes.Inspect != nil {
		inspect = func(schema *history.Schema, file *history.File, footer *parquetfile.Footer) []survey.Trait {
			return append(rules.Inspect(schema, file, footer), j.Notes.Inspect(schema, file, footer)...)
		}
	}
	if plain := j.To.Info().PlainFiles; plain != nil {
		root, inspectContent := storage.Canonical(j.Target.Folder()), inspect
		inspect = func(schema *history.Schema, file *history.File, footer *parquetfile.Footer) []survey.Trait {
			return append(inspectContent(schema, file, footer), plain.InspectPlace(root, schema, file)...)
		}
	}
	return survey.Scope{
		Store:          j.Store,
		Source:         j.Source,
		Inspect:        inspect,
		SampleFooters:  j.SampleFooters,
		CheckInherited: j.CheckInherited,
		MayList:        j.Target.MayList,
	}
}
