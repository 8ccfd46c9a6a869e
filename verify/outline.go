package verify

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/xlate-tables/xlate/internal/audit"
	"github.com/xlate-tables/xlate/internal/audit/facts"
	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/progress"
)

// outline is a table's list of versions, without their files.
type outline struct {
	history.Table
	facts   *facts.Format
	reader  history.Source
	scan    history.Scan
	commits []commit
	// transcript is nil if the table must be read again for its files.
	transcript *transcript
	// logStart is the time of the first version in Iceberg's snapshot log.
	logStart time.Time
	// ids holds the commits' ids, once someone has asked.
	ids map[string]bool
	// cutOver means that a property or a version says so. A RESTORE can take the property back.
	cutOver bool
	// audit has seen every version of a target.
	audit *audit.Audit
}

// readOutline reads a table through once. Only the target's files are kept with their statistics.
func readOutline(ctx context.Context, reader history.Source, at side, scan history.Scan) (*outline, error) {
	o := &outline{Table: reader.Table(), reader: reader, scan: scan}
	o.transcript = &transcript{withStats: at == targetSide, held: map[int]heldParts{}}
	var err error
	if o.facts, err = facts.Of(o.Format); err != nil {
		return nil, fmt.Errorf("%s: %w", o.Ref, err)
	}
	o.audit = audit.New(o.Table)
	o.cutOver = o.IsCutOver()
	report := progress.From(ctx)
	var schema *history.Schema
	var stamps *runStamps
	for v, err := range reader.Versions(ctx, scan) {
		if err != nil {
			return nil, err
		}
		if at == targetSide {
			o.audit.See(v)
		}
		o.cutOver = o.cutOver || v.Stamps[history.PropertyCutover] != ""
		c := commitOf(v, stamps)
		c.noChange = len(v.Added)+len(v.Removed) == 0 && (schema == nil || schema == v.Schema) && o.blocker(&c) == nil
		schema, stamps = v.Schema, c.runStamps
		o.commits = append(o.commits, c)
		if o.transcript != nil && !o.transcript.add(ctx, v) {
			o.dropTranscript()
		}
		report("Reading the "+at.String(), len(o.commits), 0)
	}
	o.claimHeadByProperties()
	if len(o.commits) > 0 {
		o.logStart = o.commits[max(slices.IndexFunc(o.commits, func(c commit) bool { return !c.unlogged }), 0)].Time
	}
	return o, nil
}

func (o *outline) dropTranscript() {
	if o.transcript != nil {
		o.transcript.file.Discard()
		o.transcript = nil
	}
}

func (o *outline) orderStamps() []map[string]string {
	var stamps []map[string]string
	for i := range o.commits {
		if ordering := o.commits[i].ordering; ordering != nil {
			byKey := make(map[string]string, len(ordering))
			for _, stamp := range ordering {
				byKey[stamp[0]] = stamp[1]
			}
			stamps = append(stamps, byKey)
		}
	}
	return stamps
}

// changes yields each commit's file changes. Share is as in history.Scan.
func (o *outline) changes(ctx context.Context, share func(string) string) iter.Seq2[*history.Version, error] {
	if o.transcript == nil {
		scan := o.scan
		scan.Share = share
		return o.reader.Versions(ctx, scan)
	}
	return func(yield func(*history.Version, error) bool) {
		at := 0
		for v, err := range o.transcript.replay(ctx, share) {
			if v != nil {
				v.Mark = o.commits[at].Mark
			}
			at++
			if !yield(v, err) {
				return
			}
		}
	}
}

func (o *outline) has(id string) bool {
	if o.ids == nil {
		o.ids = make(map[string]bool, len(o.commits))
		for i := range o.commits {
			o.ids[o.commits[i].ID] = true
		}
	}
	return o.ids[id]
}

func (o *outline) describe() Table {
	return Table{Table: o.Ref, Format: string(o.Format), ID: o.ID, Head: o.Head.ID, Versions: len(o.commits)}
}

// blocker returns an issue that rules out an exact reading of the commit.
func (o *outline) blocker(c *commit) *history.Issue {
	for _, issues := range [][]history.Issue{o.Issues, c.issues} {
		for i := range issues {
			if issues[i].Blocks() {
				return &issues[i]
			}
		}
	}
	return c.omitIssue()
}

// needsCatalog reports whether the table can have versions that its log lacks.
func (o *outline) needsCatalog() bool {
	return slices.ContainsFunc(o.Issues, func(issue history.Issue) bool { return issue.Code == finding.CatalogManaged })
}

func (o *outline) errChangedDuringRead() error {
	return fmt.Errorf("the history of %s changed while it was being read; run the comparison again", o.Ref)
}
