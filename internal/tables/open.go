package tables

import (
	"context"
	"fmt"
	"slices"
	"strings"
	_ "time/tzdata" // so that zones work on machines without a zone database

	"github.com/xlate-tables/xlate/internal/catalog"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/option"
	"github.com/xlate-tables/xlate/internal/source"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/plans"
)

// Options says how to read a table.
type Options struct {
	plans.Options
	// Independent asks for the reading that shares least with the
	// translator's, where a format has two. The verifier sets it.
	Independent bool
	// EveryRef is as in source.Options.
	EveryRef bool
	// OtherSide is the format of the table that this one goes with, if that is known.
	OtherSide history.Format
	// Translation and Planned are as in source.Options. By default, a translation in the table's folder has its past.
	Translation source.Translation
	Planned     history.Mark
}

// Open opens a table, detecting its format if the reference names none.
func Open(ctx context.Context, store storage.Store, ref Ref, options Options) (history.Source, error) {
	for _, rewrite := range options.RewritePrefixes {
		if err := refuseSecret(rewrite.Old + " " + rewrite.New); err != nil {
			return nil, err
		}
	}
	ref, err := Locate(ctx, store, ref)
	if err != nil {
		return nil, err
	}
	place := ref
	reading, err := options.ForSource()
	if err != nil {
		return nil, err
	}
	reading.EveryRef = options.EveryRef
	if entry := ref.entry; entry != nil {
		place = Ref{Format: entry.Format, Location: ref.place()}
		reading.InCatalog = true
		reading.Definition = entry.Definition
		reading.Ratified = entry.Ratified
		if options.Independent {
			reading.Served, err = ref.served(ctx)
			if err != nil {
				return nil, err
			}
		}
	}
	source, err := openPlace(ctx, DataStore(store, history.Table{Location: place.Location}, options), place, reading, options.OtherSide)
	if err != nil {
		return nil, err
	}
	if ref.entry != nil {
		return renamed{source, ref.Location, ref.entry.OwnsFiles}, nil
	}
	ref.Format = source.Table().Format
	return renamed{Source: source, ref: ref.String()}, nil
}

// renamed is a source under the reference by which the user named it.
type renamed struct {
	history.Source
	ref              string
	catalogOwnsFiles bool
}

func (r renamed) Table() history.Table {
	table := r.Source.Table()
	table.Ref = r.ref
	table.CatalogOwnsFiles = r.catalogOwnsFiles || catalog.IsManagedFolder(table.Location)
	return table
}

func (r renamed) Follow(stamps []map[string]string) history.Source {
	r.Source = r.Source.Follow(stamps)
	return r
}

// DataStore returns the store to read a table's files from. A table in a
// bucket reaches local files only where --rewrite-prefix says so.
func DataStore(store storage.Store, table history.Table, options Options) storage.Store {
	var named []string
	for _, rewrite := range options.RewritePrefixes {
		store.Admit(rewrite.New, storage.Access{})
		named = append(named, storage.Canonical(rewrite.New))
	}
	// An Iceberg table says for itself where it is, so its reference counts too.
	if opened, err := ParseRef(table.Ref); storage.IsLocal(table.Location) && (err != nil || opened.spelling == "") {
		return store
	}
	return storage.WithoutLocalFiles(store, named...)
}

// openPlace picks among several formats in one folder: the one that has taken
// over the data files, unless that is the other side, and else the original.
func openPlace(
	ctx context.Context, store storage.Store, ref Ref, options source.Options, otherSide history.Format,
) (history.Source, error) {
	formats := []history.Format{ref.Format}
	if ref.Format == "" {
		var err error
		formats, err = formatsAt(ctx, store, ref.Location)
		if err != nil {
			return nil, err
		}
	}
	var opened, originals []history.Source
	for _, format := range formats {
		reader, ok := SourceFormat(format)
		if !ok {
			return nil, fmt.Errorf("%s: %s tables cannot be read", ref.Location, format)
		}
		if !hasLog(reader) {
			if err := prepareUnlogged(ctx, store, ref.Location, &options, otherSide); err != nil {
				return nil, err
			}
		}
		table, err := reader.Open(ctx, store, ref.Location, options)
		if err != nil && len(formats) > 1 {
			err = fmt.Errorf("%w (%w)", ambiguous(ref.Location, formats), err)
		}
		if err != nil {
			return nil, err
		}
		opened = append(opened, table)
	}
	if ref.Format == "" {
		if err := refuseOnlyTranslations(ctx, store, ref.Location, opened); err != nil {
			return nil, err
		}
	}
	if len(opened) == 1 {
		return opened[0], nil
	}
	for _, source := range opened {
		table := source.Table()
		tookBack := func(other history.Source) bool {
			return other.Table().TookBackFrom(table) && other.Table().Format != otherSide
		}
		if table.IsCutOver() && table.Format != otherSide && !slices.ContainsFunc(opened, tookBack) {
			return source, nil
		}
		if !table.Derived {
			originals = append(originals, source)
		}
	}
	if len(originals) != 1 {
		return nil, ambiguous(ref.Location, formats)
	}
	return originals[0], nil
}

func ambiguous(location string, formats []history.Format) error {
	var forms []string
	for _, format := range formats {
		forms = append(forms, Ref{Format: format, Location: location}.String())
	}
	return fmt.Errorf("%w: %s holds more than one table format; name one: %s", plans.ErrUsage, location, strings.Join(forms, " or "))
}

// ForSource restates the options for a format's reader.
func (o Options) ForSource() (source.Options, error) {
	reading := source.Options{
		AuthorKey:       o.AuthorKey,
		Ref:             o.Ref,
		CommitInfoTime:  o.CommitTime == plans.CommitTimeCommitInfo,
		ReadOptimized:   o.MergeOnRead == plans.MergeOnReadOptimized,
		KeepMetaColumns: o.KeepMetaColumns,
		Repair:          o.Repair,
		Independent:     o.Independent,
		ColumnTypes:     o.ColumnTypes,
		Translation:     o.Translation,
		Planned:         o.Planned,
	}
	for _, rewrite := range o.RewritePrefixes {
		reading.Rewriter = reading.Rewriter.With(rewrite.Old, rewrite.New)
	}
	var err error
	reading.Zone, err = option.Zone(o.SourceTimezone)
	return reading, err
}
