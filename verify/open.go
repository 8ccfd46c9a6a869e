package verify

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/xlate-tables/xlate/internal/audit/facts"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/option"
	"github.com/xlate-tables/xlate/internal/parquetfile"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/internal/tables"
	"github.com/xlate-tables/xlate/plans"
)

// pair is the two opened tables.
type pair struct {
	source, target *outline
	// marker is how the target names source versions; nil if it does not.
	marker *marker
	// swapped means that the caller gave the translation first.
	swapped bool
	// wayBack means that the target is the source's original, continued after the cutover.
	wayBack bool
	plan    *plans.Plan
	// read is how the source was read.
	read plans.Options
}

func (p *pair) table(at side) *outline { return [2]*outline{p.source, p.target}[at] }

// byXlate reports whether xlate wrote the target from the source, and so promised
// to keep times, operations and authors.
func (p *pair) byXlate() bool { return p.plan != nil || p.marker == stampMarker }

// cutOver reports whether the target now owns the files, and gets commits of its own.
func (p *pair) cutOver() bool { return p.byXlate() && p.target.cutOver && !p.wayBack }

// symmetric reports whether nothing shows which table came first.
func (p *pair) symmetric() bool { return p.plan == nil && p.marker == nil }

// dataFiles is how the data files that one table lists are read.
type dataFiles struct {
	store   storage.Store
	footers *parquetfile.Footers
}

// dataOf keeps a table in a bucket from making the verifier read local files.
func (p *pair) dataOf(store storage.Store, table *outline) dataFiles {
	store = tables.DataStore(store, table.Table, tables.Options{Options: p.read})
	return dataFiles{store, parquetfile.NewFooters(store)}
}

type opener func(ctx context.Context, ref string, options tables.Options) (history.Source, error)

// openerIn lets only the named rewrites lead to another store.
func openerIn(store storage.Store, named ...plans.Rewrite) opener {
	return func(ctx context.Context, text string, options tables.Options) (history.Source, error) {
		ref, err := tables.ParseRef(text)
		if err == nil {
			err = tables.CheckInherited(ctx, store, ref, named, options.RewritePrefixes)
		}
		if err != nil {
			return nil, err
		}
		options.Independent = true
		return tables.Open(ctx, store, ref, options)
	}
}

func openPair(ctx context.Context, open opener, source, target string, plan *plans.Plan, given plans.Options) (*pair, error) {
	p, err := openInOrder(ctx, open, source, target, plan, given)
	if err == nil && plan == nil && p.source.returnedFrom(p.target.Table) {
		// What is new since the cutover went the other way.
		p, err = openInOrder(ctx, open, target, source, nil, given)
		if err == nil {
			p.swapped = true
		}
	}
	if err != nil || !p.symmetric() {
		return p, err
	}
	// With no marker on the target, it may be the original, or a peer of the source.
	reversed, err := openInOrder(ctx, open, target, source, nil, given)
	if err != nil {
		return nil, err
	}
	reversed.swapped = true
	if reversed.marker != nil {
		return reversed, nil
	}
	if len(p.target.Rewrites) == 0 {
		p.target = reversed.source // which was read with the caller's options
	}
	// Both tables' statistics are needed after all.
	p.source.dropTranscript()
	p.target.dropTranscript()
	if p.source.Ref == p.target.Ref {
		return nil, fmt.Errorf(
			"%w: both arguments name the table %s; where a folder holds two formats, write them as delta:FOLDER iceberg:FOLDER",
			plans.ErrUsage,
			p.source.Ref,
		)
	}
	return p, nil
}

// openInOrder opens the target first, because its stamps say how to read the source.
func openInOrder(ctx context.Context, open opener, source, target string, plan *plans.Plan, given plans.Options) (*pair, error) {
	p := &pair{plan: plan}
	table, err := open(ctx, target, tables.Options{Options: plans.Options{RewritePrefixes: given.RewritePrefixes}})
	switch {
	case err == nil:
	case plan != nil && plan.Source.Head == "" && plan.Target.Base == nil:
		table = emptyTable{table: history.Table{Ref: target, Format: history.Format(plan.Target.Format)}}
	case plan != nil && ctx.Err() == nil:
		return nil, fmt.Errorf("the plan's target cannot be read (has xlate apply run?): %w", err)
	default:
		return nil, err
	}
	if p.target, err = readOutline(ctx, table, targetSide, history.Scan{}); err != nil {
		return nil, err
	}
	inherited := p.target.sourceOptions()
	if plan != nil {
		inherited = plan.Options
	}
	p.read = option.Overlay(given, inherited)
	reading := tables.Options{Options: p.read, OtherSide: p.target.Format, Translation: tables.Translated(table)}
	if table, err = open(ctx, source, reading); err != nil {
		return nil, err
	}
	if plan != nil && table.Table().ID != plan.Source.ID {
		return nil, fmt.Errorf("the plan is %w: %s was recreated since it was made; make a new plan", plans.ErrStale, source)
	}
	p.noteWayBack(table.Table())
	if p.wayBack && p.read.SourceTimezone != "" {
		if err := p.rereadOriginal(ctx, open, target, table.Table()); err != nil {
			return nil, err
		}
	}
	table = table.Follow(p.target.orderStamps())
	// The statistics of a table that xlate translated are never the ones in question.
	p.marker = findMarker(table.Table(), p.target)
	if p.source, err = readOutline(ctx, table, sourceSide, history.Scan{SkipStats: p.byXlate()}); err != nil {
		return nil, err
	}
	if move, ok := movedTogether(p.source, p.target); ok {
		rewrites := append(slices.Clone(given.RewritePrefixes), plans.Rewrite(move))
		if table, err = open(ctx, target, tables.Options{Options: plans.Options{RewritePrefixes: rewrites}}); err != nil {
			return nil, err
		}
		if p.target, err = readOutline(ctx, table, targetSide, history.Scan{}); err != nil {
			return nil, err
		}
		p.target.Rewrites = []history.Rewrite{move}
	}
	return p, nil
}

// emptyTable is the target of a plan whose source has no versions.
type emptyTable struct {
	history.Source // nil: only a table with versions is asked anything else
	table          history.Table
}

func (u emptyTable) Table() history.Table { return u.table }

func (emptyTable) Versions(context.Context, history.Scan) iter.Seq2[*history.Version, error] {
	return func(func(*history.Version, error) bool) {}
}

// movedTogether returns the move of the source's folder, if the target lies in
// that folder and was found away from its recorded place. The target's reader
// sees only its own move, and so would look for the data files at the old one.
func movedTogether(source, target *outline) (history.Rewrite, bool) {
	for _, move := range target.Rewrites {
		if below, ok := storage.Relative(source.Location, move.New); ok {
			old, ok := strings.CutSuffix(move.Old, "/"+below)
			return history.Rewrite{Old: old, New: source.Location}, ok && old != ""
		}
	}
	return history.Rewrite{}, false
}

// sourceOptions says how the table's writer read its source.
func (o *outline) sourceOptions() plans.Options {
	var options plans.Options
	for _, c := range slices.Backward(o.commits) {
		// Options that do not parse are left at their defaults: they prove nothing either way.
		if c.options != "" && json.Unmarshal([]byte(c.options), &options) == nil {
			return options
		}
	}
	if len(o.commits) == 0 {
		return plans.Options{}
	}
	fields := o.commits[len(o.commits)-1].schema.Fields
	return plans.Options{KeepMetaColumns: slices.ContainsFunc(fields, func(f history.Field) bool { return facts.IsMetaColumn(f.Name) })}
}
