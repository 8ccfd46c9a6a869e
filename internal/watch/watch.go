// Package watch tells in a few requests whether a source or its target has moved since they were opened.
package watch

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strconv"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/migrate"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/internal/tables"
)

// probe is one request, and what it gave while the table stood still.
type probe struct {
	look func(context.Context) (string, error)
	saw  string
}

// Marker is how two tables stood. It is a hint: what it cannot see, such as lost data files, takes a plan.
type Marker struct {
	// commits show a new version of the source, and are all asked each time.
	commits []probe
	// others show that either table was replaced or rolled back, or that the target was written. They take turns.
	others []probe
	turn   int
}

// Mark returns the marker of a job's tables, given the listings that opened them, or nil if nothing would show a change.
func Mark(ctx context.Context, job migrate.Job, state *history.TargetState, listings Listings) *Marker {
	source := job.Source.Table()
	to, _ := tables.SourceFormat(job.To.Info().Format) // every target's format is a source's too
	target := history.Table{
		Ref: job.Target.Ref(), Location: job.Target.Folder(), Head: state.Head.Mark, MetadataFile: state.MetadataLocation,
	}
	targetFolder := storage.Canonical(storage.Join(target.Location, job.To.Info().MetadataFolder))
	sourceListings, targetListings := listings.split(source, targetFolder)
	from := job.From.Info()
	if job.Options.Ref != "" && source.MetadataFile == "" {
		from.HeadFiles = nil // a branch may have files of its own
	}
	sourceNext, sourceHead := probesOf(ctx, from, source, sourceListings)
	targetNext, targetHead := probesOf(ctx, to.Info(), target, targetListings)
	if len(sourceNext) == 0 || len(targetNext) == 0 {
		return nil
	}
	return &Marker{commits: sourceNext, others: slices.Concat(targetNext, sourceHead, targetHead)}
}

// Holds reports whether the tables seem to stand where they did. A fault counts as a change, for a plan to report.
func (m *Marker) Holds(ctx context.Context) bool {
	if m == nil {
		return false
	}
	other := m.others[m.turn%len(m.others)]
	m.turn++
	differs := func(p probe) bool {
		now, err := p.look(ctx)
		return err != nil || now != p.saw
	}
	return !slices.ContainsFunc(m.commits, differs) && !differs(other)
}

// split leaves out the listings that only looked for other formats in the source's root.
func (l Listings) split(source history.Table, targetFolder string) (ofSource, ofTarget []probe) {
	ignored := map[string]bool{}
	_, walksRoot := l[source.Location]
	for _, format := range tables.Sources {
		if info := format.Info(); info.Format != source.Format && !walksRoot {
			ignored[storage.Join(source.Location, info.Folder)] = true
		}
	}
	for _, dir := range slices.Sorted(maps.Keys(l)) {
		_, inTarget := storage.Relative(targetFolder, dir)
		if inTarget || dir == targetFolder {
			ofTarget = append(ofTarget, l[dir]...)
		} else if !ignored[dir] {
			ofSource = append(ofSource, l[dir]...)
		}
	}
	return ofSource, ofTarget
}

// probesOf returns the cheapest probes for a table's next commit, and those for its head that they leave a need for.
func probesOf(ctx context.Context, format history.FormatInfo, table history.Table, listings []probe) (next, head []probe) {
	ref, err := tables.ParseRef(table.Ref)
	if err != nil {
		return nil, nil
	}
	if tables.IsCatalog(ref.Location) {
		if table.Abilities.Unlogged {
			return nil, nil // the catalog can gain a partition anywhere
		}
		if table.MetadataFile != "" {
			return []probe{{entryOf(ref), storage.Canonical(table.MetadataFile)}}, nil
		}
		if table.Abilities.CommitsInCatalog {
			return []probe{{entryOf(ref), atVersion(table.Location, table.Head.ID)}}, nil
		}
		head = []probe{{entryOf(ref), storage.Canonical(table.Location)}}
	}
	var headFile, nextFile string
	if format.HeadFiles != nil {
		headFile, nextFile = format.HeadFiles(table)
	}
	if nextFile == "" {
		return listings, head
	}
	saw, err := fileAt(headFile)(ctx)
	if err != nil || saw == absent {
		return listings, head
	}
	return []probe{{fileAt(nextFile), absent}}, append(head, probe{fileAt(headFile), saw})
}

const absent = ""

func fileAt(location string) func(context.Context) (string, error) {
	return func(ctx context.Context) (string, error) {
		file, err := storage.From(ctx).Stat(ctx, location)
		if errors.Is(err, fs.ErrNotExist) {
			return absent, nil
		}
		return describe(file), err
	}
}

// entryOf looks up where a catalog says that a table is: at a metadata file, or else in a folder, at the latest version if it decides that.
func entryOf(ref tables.Ref) func(context.Context) (string, error) {
	return func(ctx context.Context) (string, error) {
		opened, name, err := ref.Catalog(ctx)
		if err != nil {
			return "", err
		}
		entry, err := opened.Load(ctx, name)
		if err != nil {
			return "", err
		}
		if entry.Metadata != "" {
			return storage.Canonical(entry.Metadata), nil
		}
		if entry.Ratified != nil {
			return atVersion(entry.Location, strconv.FormatInt(entry.Ratified.Latest, 10)), nil
		}
		return storage.Canonical(entry.Location), nil
	}
}

func atVersion(location, version string) string { return storage.Canonical(location) + " " + version }
