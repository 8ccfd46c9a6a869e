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
	"github.com/xlate-tables/xlate/internal/parallel"
	"github.com/xlate-tables/xlate/internal/progress"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/internal/tables"
	"github.com/xlate-tables/xlate/plans"
)

// Discover finds the tables below folders or in catalogs' namespaces. If to is
// set, it keeps those that xlate translates to that format.
func Discover(ctx context.Context, places []string, to string) (*Discovery, error) {
	ctx = connect.Ensure(ctx)
	if to = strings.ToLower(to); to != "" && to != "iceberg" && to != "delta" {
		return nil, fmt.Errorf("%w: --to is %q; give iceberg or delta", plans.ErrUsage, to)
	}
	s := &search{store: storage.From(ctx), to: to, seen: map[string]bool{}, Discovery: Discovery{FormatVersion: plans.FormatVersion}}
	for _, place := range places {
		if err := s.place(ctx, place); err != nil {
			return nil, err
		}
	}
	if len(s.Tables) == 0 {
		reason := "give a folder above Delta, Iceberg or Hudi tables"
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
		sights := make([]sight, len(level))
		err := parallel.Each(ctx, s.store.Parallelism(root.Location), len(level), func(ctx context.Context, i int) error {
			sights[i].err = parallel.Guard(func() error { return sights[i].look(ctx, s.store, level[i]) })
			return nil
		})
		if err != nil {
			return err
		}
		level = s.note(level, sights)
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
	var sights []sight
	for _, table := range listed {
		if table.Format == "" {
			s.Skipped = append(s.Skipped, Remark{table.Ref, "it is not a Delta, Iceberg or Hudi table"})
		} else if !s.visited(table.Ref) {
			names, sights = append(names, table.Ref), append(sights, sight{format: table.Format})
		}
	}
	err = parallel.Each(ctx, storage.DefaultRequests/4, len(names), func(ctx context.Context, i int) error {
		sights[i].err = parallel.Guard(func() error { return sights[i].identify(ctx, s.store, names[i], sights[i].format) })
		return nil
	})
	s.note(names, sights)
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
func (s *search) note(dirs []string, sights []sight) (next []string) {
	for i, seen := range sights {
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
	if to := config.TargetFormat(string(format)); s.to == "" || s.to == to {
		s.Tables = append(s.Tables, Found{ref.String(), to})
	} else {
		s.Skipped = append(s.Skipped, Remark{ref.String(), "xlate translates it to " + to + " only"})
	}
}

// sight is what one folder holds: a table, or further folders.
type sight struct {
	ref     tables.Ref
	format  history.Format
	derived bool
	below   []string
	err     error
}

func (s *sight) look(ctx context.Context, store storage.Store, dir string) error {
	objects, err := store.List(ctx, storage.Canonical(dir), storage.SizesAndTimes)
	if err != nil {
		return err
	}
	var formats []history.Format
	var below []string
	for _, object := range objects {
		switch name := storage.Base(object.Location); {
		case !object.IsDir:
		case name == "_delta_log":
			formats = append(formats, history.Delta)
		case name == ".hoodie":
			formats = append(formats, history.Hudi)
		case name == "metadata":
			files, err := store.List(ctx, object.Location, storage.SizesAndTimes)
			if err != nil {
				return err
			}
			if slices.ContainsFunc(files, func(file storage.Object) bool { return strings.Contains(storage.Base(file.Location), ".metadata.json") }) {
				formats = append(formats, history.Iceberg)
			} else {
				below = append(below, storage.Join(dir, name))
			}
		case !strings.HasPrefix(name, ".") && name != "_temporary":
			below = append(below, storage.Join(dir, name))
		}
	}
	if len(formats) == 0 {
		s.below = below
		return nil
	}
	return s.identify(ctx, store, dir, formats...)
}

// identify finds out which of a location's formats is the original. A table
// that does not open is listed all the same, so that the batch reports it.
func (s *sight) identify(ctx context.Context, store storage.Store, location string, formats ...history.Format) (err error) {
	if s.ref, err = tables.ParseRef(location); err != nil {
		return err
	}
	if s.format = formats[0]; len(formats) == 1 {
		s.ref.Format = s.format
	}
	if source, err := tables.Open(ctx, store, s.ref, tables.Options{}); err == nil {
		s.ref.Format, s.format, s.derived = source.Table().Format, source.Table().Format, source.Table().Derived
	}
	return nil
}
