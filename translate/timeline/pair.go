package timeline

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/option"
	"github.com/xlate-tables/xlate/internal/source"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/internal/tables"
	"github.com/xlate-tables/xlate/internal/targets"
	"github.com/xlate-tables/xlate/plans"
)

const (
	roleSource = "source"
	roleTarget = "target"
)

// side is an opened table.
type side struct {
	history.Source
	options  plans.Options
	role     string
	versions []Version
}

func (s *side) describe() Table { return Table{s.Table().Ref, s.Table().Format, s.role} }

// stamps returns those of the newest version that xlate wrote, or nil.
func (s *side) stamps() map[string]string {
	for _, v := range slices.Backward(s.versions) {
		if v.stamps[history.StampSourceVersion] != "" {
			return v.stamps
		}
	}
	return nil
}

// stampedOptions returns those under which the side was translated.
func (s *side) stampedOptions() (options plans.Options) {
	_ = json.Unmarshal([]byte(s.stamps()[history.StampOptions]), &options) // without them, the defaults hold
	return options
}

func (s *side) translates(source *side) bool {
	stamps := s.stamps()
	table := source.Table()
	return stamps[history.StampSourceFormat] == string(table.Format) && stamps[history.StampSourceTable] == table.ID
}

// pair is the table asked about, and its other side if it has one.
type pair struct {
	store      storage.Store
	own, other *side
	notes      []string
	// byFolder means that the other side is a catalog's table, which was found without its catalog.
	byFolder bool
	// translation, once the target is known, has the past of a source without a log.
	translation source.Translation
}

func (p *pair) open(ctx context.Context, table string, options plans.Options) (*side, error) {
	ref, err := tables.ParseRef(table)
	if err != nil {
		return nil, err
	}
	options.Repair = true // rows that only logs hold count too
	source, err := tables.Open(ctx, p.store, ref, tables.Options{Options: options, Translation: p.translation})
	return &side{Source: source, options: options}, err
}

func (p *pair) storeOf(s *side) storage.Store {
	return tables.DataStore(p.store, s.Table(), tables.Options{Options: s.options})
}

// mayFollow fails for a stamped location in a store that the user did not name. Opening
// it would count as naming it, and send the user's credentials wherever a table says.
func (p *pair) mayFollow(ctx context.Context, stamped *side, location string) error {
	_, err := p.storeOf(stamped).Stat(ctx, storage.Canonical(location))
	switch {
	case errors.Is(err, storage.ErrNotNamed):
		return fmt.Errorf("the stamps point at %s, in a store that you did not name", storage.Redact(location))
	case errors.Is(err, fs.ErrNotExist):
		return nil // a bucket has no folders
	default:
		return err
	}
}

// read opens a table and loads its versions, with their rows if counting.
func (p *pair) read(ctx context.Context, table string, options plans.Options, counting bool) (*side, error) {
	s, err := p.open(ctx, table, options)
	if err != nil {
		return nil, err
	}
	if counting {
		s.versions, err = count(ctx, p.storeOf(s), s)
	} else {
		s.versions, err = list(ctx, s)
	}
	return s, err
}

func openPair(ctx context.Context, store storage.Store, request Request) (*pair, error) {
	p := &pair{store: store}
	err := p.admitOther(ctx, request.Other)
	if err != nil {
		return nil, err
	}
	p.own, err = p.read(ctx, request.Table, request.Options, true)
	if err != nil {
		return nil, err
	}
	err = p.findOther(ctx, request)
	if err != nil {
		if request.Other != "" || ctx.Err() != nil {
			return nil, err
		}
		p.other = nil
		p.notes = append(p.notes, fmt.Sprintf("The other side was not matched: %v. If it is elsewhere, give it with --other.", err))
	}
	switch {
	case p.other == nil:
	case p.own.role == roleSource:
		link(p.own, p.other)
	default:
		link(p.other, p.own)
	}
	return p, nil
}

// admitOther comes first, since a target's data files may be open only to the credentials of its source's catalog.
func (p *pair) admitOther(ctx context.Context, other string) error {
	if other == "" {
		return nil
	}
	ref, err := tables.ParseRef(other)
	if err == nil && tables.IsCatalog(ref.Location) {
		_, err = tables.Locate(ctx, p.store, ref)
	}
	return err
}

func (p *pair) findOther(ctx context.Context, request Request) (err error) {
	table := request.Other
	if table == "" {
		table, err = p.usualOther(ctx)
		if table == "" {
			return err
		}
	}
	counting := !request.AsOf.IsZero()
	options := plans.Options{RewritePrefixes: request.Options.RewritePrefixes}
	p.other, err = p.read(ctx, table, options, counting)
	if err != nil {
		return err
	}
	needsCatalog := func(issue history.Issue) bool { return issue.Code == finding.CatalogManaged }
	switch {
	case slices.ContainsFunc(p.other.Table().Issues, needsCatalog):
		err = fmt.Errorf("a catalog decides the commits of %s, so it must be named as catalog://NAME/schema.table", p.other.Table().Ref)
	case p.other.translates(p.own):
		err = p.assign(ctx, p.own, p.other, true)
	case p.own.translates(p.other):
		err = p.assign(ctx, p.other, p.own, counting)
	default:
		err = fmt.Errorf("xlate wrote neither of %s and %s from the other", p.own.Table().Ref, p.other.Table().Ref)
		if request.Other != "" {
			err = fmt.Errorf("%w: --other: %w; xlate verify compares any two tables", plans.ErrUsage, err)
		}
	}
	return err
}

// usualOther returns the source that the table's stamps name, or else a target in the source's root.
func (p *pair) usualOther(ctx context.Context) (string, error) {
	if stamps := p.own.stamps(); stamps != nil {
		location := stamps[history.StampSourceLocation]
		if err := p.mayFollow(ctx, p.own, location); err != nil {
			return "", err
		}
		format := history.Format(stamps[history.StampSourceFormat])
		if _, known := tables.SourceFormat(format); !known {
			return "", fmt.Errorf("the stamps name the unknown format %q", format)
		}
		return string(format) + ":" + location, nil
	}
	table := p.own.Table()
	for _, format := range targets.All {
		to := format.Info().Format
		if to == table.Format {
			continue
		}
		// The location comes from the table's metadata, so its store is not admitted, as targets.Open would.
		place := tables.Place{Store: p.storeOf(p.own), Ref: targets.Default(table.Location, to), SourceRoot: table.Location}
		target, err := format.Open(ctx, place)
		if err != nil {
			return "", err
		}
		if state, err := target.State(ctx); err != nil {
			return "", err
		} else if state != nil {
			return target.Ref(), nil
		}
	}
	return p.catalogTarget(ctx)
}

// assign gives the sides their roles, and reads the source again if it was translated under other options.
func (p *pair) assign(ctx context.Context, source, target *side, counting bool) error {
	stamped := target.stampedOptions()
	stamped.RewritePrefixes = slices.DeleteFunc(stamped.RewritePrefixes, func(rewrite plans.Rewrite) bool {
		return p.mayFollow(ctx, target, rewrite.New) != nil
	})
	p.translation = tables.Translated(target.Source)
	options := option.Overlay(source.options, stamped)
	if source.Table().Abilities.Unlogged || !option.ReadAlike(options, source.options) {
		again, err := p.read(ctx, source.Table().Ref, options, counting)
		if err != nil {
			return err
		}
		*source = *again
	}
	source.role, target.role = roleSource, roleTarget
	return nil
}

// link matches versions by stamps. The id decides, because a copy can lose its times, unless a rollback repeats it.
func link(source, target *side) {
	byID := map[string][]*Version{}
	for i, v := range source.versions {
		byID[v.Version] = append(byID[v.Version], &source.versions[i])
	}
	for i := range target.versions {
		made := &target.versions[i]
		mark, _ := history.SourceMark(made.stamps)
		for _, from := range byID[mark.ID] {
			if len(byID[mark.ID]) > 1 && !from.Time.Equal(mark.Time) {
				continue
			}
			made.match = from
			made.Other = from.Version
			if from.match == nil {
				from.match = made
				from.Other = made.Version
			}
		}
	}
	inheritGaps(source, target)
}

// inheritGaps marks the gaps that a target shares with its source, which the first release did not stamp.
func inheritGaps(source, target *side) {
	for i := 1; i < len(target.versions); i++ {
		before, made := target.versions[i-1].match, &target.versions[i]
		if from := made.match; from != nil && from.followsGap && before != nil && source.after(before) == from {
			made.followsGap = true
		}
	}
}
