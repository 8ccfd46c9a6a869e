package rowdiff

import (
	"context"
	"fmt"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/rows"
	"github.com/xlate-tables/xlate/internal/rowtext"
	"github.com/xlate-tables/xlate/internal/travel"
)

// side is how to read one of the two versions.
type side struct {
	*Comparison
	version *history.Version
	isLater bool
	filter  *rows.Filter
	// canMatch is false if the conditions hold for no row of this schema.
	canMatch     bool
	onlyMatching bool
	// hasVariant means that rows with equal JSON may yet differ.
	hasVariant bool
	// key has a path in this side's schema for each column of the key, and laterKey one in the later schema.
	key, laterKey []rows.Path
}

func (c *Comparison) newSide(version *history.Version, isLater, onlyMatching bool) *side {
	s := &side{Comparison: c, version: version, isLater: isLater, canMatch: true, onlyMatching: onlyMatching}
	s.hasVariant = rowtext.HasVariant(c.Later.Schema.Fields)
	if c.Where != nil {
		s.filter, s.canMatch = c.Where.Filter(version.Schema)
	}
	for _, column := range c.Key {
		own, later := column.In(version.Schema), column.In(c.Later.Schema)
		if own == nil || later == nil {
			s.key, s.laterKey = nil, nil
			break
		}
		if own.Field(version.Schema).Key != later.Field(c.Later.Schema).Key {
			later = nil // another column has taken its name
		}
		s.key = append(s.key, own)
		s.laterKey = append(s.laterKey, later)
	}
	return s
}

func (s *side) checkFiles(ctx context.Context, parts []part) error {
	var files []*history.File
	for _, p := range parts {
		if p.side == s {
			files = append(files, p.entry.File)
		}
	}
	return s.Table.CheckFiles(ctx, s.version, files)
}

// part is the rows of one file that one version has and the other may lack.
type part struct {
	side  *side
	entry travel.Entry
	// other, if set, is the same file in the other version, with other deletes.
	other *history.File
}

func partsOf(change travel.Change, earlier, later *side) []part {
	before, after := change.Before, change.After
	if len(before) == 1 && len(after) == 1 && before[0].SameRows(after[0]) {
		var parts []part
		if after[0].Deletes != nil {
			parts = append(parts, part{earlier, before[0], after[0].File})
		}
		if before[0].Deletes != nil {
			parts = append(parts, part{later, after[0], before[0].File})
		}
		return parts
	}
	var parts []part
	for _, entry := range before {
		parts = append(parts, part{side: earlier, entry: entry})
	}
	for _, entry := range after {
		parts = append(parts, part{side: later, entry: entry})
	}
	return parts
}

func (p part) mayMatter() bool {
	return !p.side.onlyMatching || p.side.canMatch && p.side.filter.MayMatch(p.entry.File, p.entry.Listed)
}

// openPart is a part whose footer and deletes have been read.
type openPart struct {
	*side
	scan      *rows.Scan
	partition []byte
	// matcher is set where the scan has not applied the conditions itself.
	matcher *rows.Matcher
	// later reads the cells as the later schema would. It is nil if that is this side's, or cannot read the file.
	later []rows.Column
}

func (p part) open(ctx context.Context) (_ *openPart, err error) {
	o := &openPart{side: p.side}
	defer func() { err = o.Table.Explain(o.version, err) }()
	pushed, tested := o.filter, (*rows.Filter)(nil)
	if !o.onlyMatching {
		pushed, tested = nil, o.filter
	}
	o.scan, err = o.Table.Reader.Open(ctx, o.version.Schema, p.entry.File, pushed)
	if err != nil {
		return nil, err
	}
	o.matcher, err = o.scan.Matcher(tested)
	if err != nil {
		return nil, err
	}
	if o.version.Schema != o.Later.Schema {
		if columns, ok := o.scan.Under(o.Later.Schema); ok {
			o.later = columns
		}
	}
	for _, value := range p.entry.Partition {
		o.partition = value.Value.AppendPacked(o.partition)
	}
	if p.other == nil {
		return o, o.scan.SkipDeleted(ctx)
	}
	deletedThere, err := rows.Deleted(ctx, p.other)
	if err != nil {
		return nil, err
	}
	deletedHere, err := rows.Deleted(ctx, p.entry.File)
	o.scan.Only(roaring64.AndNot(deletedThere, deletedHere))
	return o, err
}

// read passes on each row as a record, whose bytes it then reuses.
func (o *openPart) read(ctx context.Context, take func(record) error) error {
	r := record{isLater: o.isLater, matches: o.canMatch, partition: o.partition}
	for row, err := range o.scan.Rows(ctx) {
		if err == nil && o.matcher != nil {
			r.matches, err = o.matcher.Matches(row.Cells)
		}
		if err != nil {
			return o.Table.Explain(o.version, err)
		}
		if err := o.encode(&r, row); err != nil {
			return fmt.Errorf("%s: %w", o.scan.Path(), err)
		}
		if err := take(r); err != nil {
			return err
		}
	}
	return nil
}

func (o *openPart) encode(r *record, row rows.Row) (err error) {
	compared := rows.Row{Columns: o.later, Cells: row.Cells}
	restated := o.later != nil && compared.Check() == nil
	r.shown = r.shown[:0]
	if restated {
		r.shown, err = rowtext.AppendJSON(r.shown, row)
	} else {
		compared = row
	}
	if err != nil {
		return err
	}
	r.identity, err = rowtext.AppendJSON(r.identity[:0], compared)
	if err != nil {
		return err
	}
	if o.hasVariant {
		if !restated {
			r.shown = append(r.shown, r.identity...)
		}
		r.identity = rowtext.AppendVariantKinds(r.identity, compared)
	}
	r.key = r.key[:0]
	hasValue := false
	for i, path := range o.key {
		holder, place, ok := row.At(path)
		if restated && o.laterKey[i] != nil {
			holder, place, ok = compared.At(o.laterKey[i])
		}
		if ok {
			hasValue = true
			r.key, _ = rowtext.AppendCellJSON(r.key, holder, place) // the whole row has been written without error
		}
		r.key = append(r.key, ',')
	}
	if !hasValue {
		r.key = r.key[:0] // a null identifies nothing
	}
	return nil
}
