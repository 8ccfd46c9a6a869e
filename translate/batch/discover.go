package batch

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/xlate-tables/xlate/internal/config"
	"github.com/xlate-tables/xlate/internal/connect"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/option"
	"github.com/xlate-tables/xlate/internal/parallel"
	"github.com/xlate-tables/xlate/internal/progress"
	"github.com/xlate-tables/xlate/internal/source"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/internal/tables"
	"github.com/xlate-tables/xlate/internal/targets"
	"github.com/xlate-tables/xlate/plans"
)

// Discover finds the tables below folders or in catalogs' namespaces. If to is
// set, it keeps those that xlate translates to that format.
func Discover(ctx context.Context, places []string, to string) (*Discovery, error) {
	ctx = connect.Ensure(ctx)
	to = strings.ToLower(to)
	if _, err := targets.Lookup(to); to != "" && err != nil {
		return nil, option.Reword(ctx, err)
	}
	s := &search{store: storage.From(ctx), to: to, seen: map[string]bool{}, Discovery: Discovery{FormatVersion: plans.FormatVersion}}
	for _, place := range places {
		if err := s.place(ctx, place); err != nil {
			return nil, option.Reword(ctx, err)
		}
	}
	if len(s.Tables) == 0 {
		reason := "give a folder above " + tables.Titles("or") + " tables"
		if remarks := slices.Concat(s.Unsearched, s.Skipped); len(remarks) > 0 {
			reason = remarks[0].Location + ": " + remarks[0].Reason
		}
		return nil, fmt.Errorf("no table to translate was found in %s; %s", strings.Join(places, ", "), reason)
	}
	slices.SortFunc(s.Tables, func(a, b Found) int { return cmp.Compare(a.Source, b.Source) })
	return &s.Discovery, nil
}

type search struct {
	Discovery
	store storage.Store
	to    string
	seen  map[string]bool
}

func (s *search) place(ctx context.Context, place string) error {
	if tables.IsCatalog(place) {
		return s.namespace(ctx, place)
	}
	root, err := tables.ParseRef(place)
	if err != nil {
		return err
	}
	if root.Format != "" {
		return fmt.Errorf("%w: give the folder to search without %s:, and choose formats with --to", plans.ErrUsage, root.Format)
	}
	s.store.Admit(root.Location, storage.Access{})
	if objects, err := s.store.List(ctx, root.Location, storage.SizesAndTimes); err == nil && len(objects) == 0 {
		s.Unsearched = append(s.Unsearched, Remark{root.Spell(root.Location), "it does not exist, or is empty"})
		return nil
	}
	for level := []string{root.Spell(root.Location)}; len(level) > 0; {
		level = slices.DeleteFunc(level, s.visited)
		contents := make([]content, len(level))
		err := parallel.Each(ctx, s.store.Parallelism(root.Location), len(level), func(ctx context.Context, i int) error {
			contents[i].err = parallel.Guard(func() error { return contents[i].look(ctx, s.store, level[i]) })
			return nil
		})
		if err != nil {
			return err
		}
		level = s.note(level, contents)
		progress.From(ctx)("Searching folders", len(s.seen), 0)
	}
	return ctx.Err()
}

func (s *search) namespace(ctx context.Context, namespace string) error {
	listed, err := tables.ListNamespace(ctx, namespace)
	if err != nil {
		return err
	}
	var names []string
	var contents []content
	for _, table := range listed {
		if table.Format == "" {
			s.Skipped = append(s.Skipped, Remark{table.Ref, "it is not a " + tables.Titles("or") + " table"})
		} else if !s.visited(table.Ref) {
			names = append(names, table.Ref)
			contents = append(contents, content{format: table.Format})
		}
	}
	err = parallel.Each(ctx, storage.DefaultRequests/4, len(names), func(ctx context.Context, i int) error {
		contents[i].err = parallel.Guard(func() error { return contents[i].identify(ctx, s.store, names[i], contents[i].format) })
		return nil
	})
	s.note(names, contents)
	return err
}

// visited keeps links, and places that overlap, from leading to one table twice.
func (s *search) visited(location string) bool {
	identity := config.Identity(location)
	again := s.seen[identity]
	s.seen[identity] = true
	return again
}

// note records what was seen in some folders, and returns those to search next.
func (s *search) note(dirs []string, contents []content) (next []string) {
	for i, seen := range contents {
		switch {
		case seen.err != nil:
			s.Unsearched = append(s.Unsearched, Remark{dirs[i], seen.err.Error()})
		case seen.derived:
			s.Skipped = append(s.Skipped, Remark{dirs[i], "it is the translation of another table"})
		case seen.ref.Location != "":
			s.add(seen.ref, seen.format)
		}
		next = append(next, seen.below...)
	}
	return next
}

func (s *search) add(ref tables.Ref, format history.Format) {
	reader, _ := tables.SourceFormat(format) // which has found it
	to := cmp.Or(s.to, string(reader.Info().UsualTarget))
	if to == string(format) {
		s.Skipped = append(s.Skipped, Remark{ref.String(), "it is a " + to + " table already"})
	} else {
		s.Tables = append(s.Tables, Found{guardEnd(ref.String()), to})
	}
}

// guardEnd keeps a blank at the end of a name from being trimmed when the config is read.
func guardEnd(source string) string {
	if strings.TrimSpace(source) != source {
		return source + "/"
	}
	return source
}

// content is what one folder holds: a table, or further folders.
type content struct {
	ref     tables.Ref
	format  history.Format
	derived bool
	cutOver bool
	below   []string
	err     error
}

func (s *content) look(ctx context.Context, store storage.Store, dir string) error {
	objects, err := store.List(ctx, storage.Canonical(dir), storage.SizesAndTimes)
	if err != nil {
		return err
	}
	var suspected []source.Format
	for _, object := range objects {
		name := storage.Base(object.Location)
		if !object.IsDir {
			continue
		}
		for _, format := range tables.Sources {
			if format.Info().Folder == name {
				suspected = append(suspected, format)
			}
		}
		if !strings.HasPrefix(name, ".") && name != "_temporary" {
			s.below = append(s.below, storage.Join(dir, name))
		}
	}
	formats, err := tables.Detect(ctx, store, storage.Canonical(dir), suspected)
	if err == nil && len(formats) > 0 {
		s.below = nil
		err = s.identify(ctx, store, dir, formats...)
	}
	if err != nil || len(formats) > 0 && !s.derived {
		return err
	}
	return s.lookForPlainFiles(ctx, store, dir)
}

// lookForPlainFiles finds a table that has no metadata, unless a translation of it has taken over.
func (s *content) lookForPlainFiles(ctx context.Context, store storage.Store, dir string) error {
	format, err := tables.DetectUnlogged(ctx, store, storage.Canonical(dir))
	if err != nil || format == "" || s.cutOver {
		return err
	}
	if err := tables.CheckOutsideTables(ctx, store, storage.Canonical(dir)); err != nil {
		s.below = nil
		return err
	}
	// Beside a stray file, folders that are no partitions may hold tables of their own.
	s.below = slices.DeleteFunc(s.below, func(folder string) bool {
		return strings.Contains(storage.Base(folder), "=") || strings.HasPrefix(storage.Base(folder), "_")
	})
	s.derived = false
	s.format = format
	s.ref = tables.Beside(dir, "", format)
	return nil
}

// identify finds out which of a location's formats is the original. A table
// that does not open is listed all the same, so that the batch reports it.
func (s *content) identify(ctx context.Context, store storage.Store, location string, formats ...history.Format) (err error) {
	if s.ref, err = tables.ParseRef(location); err != nil {
		return err
	}
	s.format = formats[0]
	if len(formats) == 1 {
		s.ref.Format = s.format
	}
	if opened, err := tables.Open(ctx, store, s.ref, tables.Options{}); err == nil {
		s.format = opened.Table().Format
		s.ref.Format = s.format
		s.derived = opened.Table().Derived
		s.cutOver = opened.Table().IsCutOver()
	} else if len(formats) > 1 {
		mayBeOriginal := func(format history.Format) bool {
			named := s.ref
			named.Format = format
			opened, err := tables.Open(ctx, store, named, tables.Options{})
			return err != nil || !opened.Table().Derived
		}
		s.derived = !slices.ContainsFunc(formats, mayBeOriginal)
	}
	return nil
}
