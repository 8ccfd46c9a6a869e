package icebergwrite

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"github.com/xlate-tables/xlate/internal/catalog"
	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/storage"
)

const metadataPathProperty = "write.metadata.path"

// CatalogTarget is an Iceberg table that a catalog owns.
type CatalogTarget struct {
	SpelledTarget
	entry *catalogPointer
	place CatalogPlace
	// demands is what State last found of the catalog.
	demands demands
}

// CatalogPlace says where a catalog's table over a source has its files.
type CatalogPlace struct {
	// Root is the source's.
	Root string
	// Homes are the folders below which the table's own may lie. A new table's is in the first.
	Homes []string
	// Catalog is the catalog's identity. Two catalogs' tables of one name get two folders.
	Catalog string
	// AtRoot gives a new table Root as its location, for the credentials that a
	// catalog vends. Otherwise that is its own folder, which engines delete with it.
	AtRoot bool
}

// Holds reports whether a canonical location lies below one of the homes.
func (p CatalogPlace) Holds(location string) bool {
	return slices.ContainsFunc(p.Homes, func(home string) bool {
		below, inside := storage.Relative(storage.Canonical(home), location)
		return inside && !strings.Contains("/"+below+"/", "/../")
	})
}

var unsafeInName = regexp.MustCompile(`[^A-Za-z0-9_-]`)

// NewCatalogTarget returns a catalog's table over a source's files.
func NewCatalogTarget(store storage.Store, owner *catalog.Opened, name catalog.Name, place CatalogPlace) *CatalogTarget {
	readable := unsafeInName.ReplaceAllString(strings.Join(name.Namespace, "_"), "_") + "." + unsafeInName.ReplaceAllString(name.Table, "_")
	distinct := sha256.Sum256([]byte(place.Catalog + " " + name.String()))
	folder := storage.Join(place.Homes[0], fmt.Sprintf("%s-%.4x", readable, distinct))
	target := &Target{store: store, location: place.Root, dir: storage.Join(folder, "metadata"), served: owner.WritesMetadata}
	if !place.AtRoot {
		target.newLocation = folder
	}
	entry := &catalogPointer{target: target, catalog: owner, name: name, place: place}
	target.pointer = entry
	return &CatalogTarget{SpelledTarget: SpelledTarget{target, place.Root}, entry: entry, place: place}
}

// State implements history.Target.
func (t *CatalogTarget) State(ctx context.Context) (*history.TargetState, error) {
	taken := history.Issue{Code: finding.NameTaken, Detail: fmt.Sprintf("%s is the name of another table.", t.Ref())}
	t.demands = demands{}
	t.entry.vetting = catalog.Vetting{}
	state, err := t.Target.State(ctx)
	switch {
	case errors.Is(err, errOtherTable):
		t.loaded = &loadedMetadata{metadata: &metadata{}}
		return &history.TargetState{Issues: []history.Issue{taken}}, nil
	case err != nil:
		return nil, err
	case state == nil:
		return nil, t.vetNewTable(ctx)
	}
	t.noteDemands(t.loaded)
	// A table that was renamed keeps its folder.
	dir := cmp.Or(t.loaded.Properties[metadataPathProperty], storage.Join(t.loaded.Location, "metadata"))
	if t.place.Holds(storage.Canonical(dir)) {
		t.dir = storage.Respell(storage.Canonical(dir), dir)
	} else if len(state.Issues) == 0 && state.Head.Stamps[history.StampSourceVersion] == "" {
		state.Issues = append(state.Issues, taken)
	}
	return state, t.loaded.respellSchemas()
}

// Steps implements history.Target.
func (t *CatalogTarget) Steps() []string {
	if t.entry.registered {
		return nil
	}
	return []string{
		fmt.Sprintf(
			"Registers the table as %s, with the location %s and its metadata in %s.",
			t.Ref(),
			cmp.Or(t.newLocation, t.location),
			t.dir,
		),
	}
}

// Begin implements history.Target.
func (t *CatalogTarget) Begin(ctx context.Context, commit history.Commit) (history.Writer, error) {
	if obstacle := t.Abilities().Obstacle; obstacle != "" && commit.Base == nil {
		return nil, fmt.Errorf("%s cannot be registered: %s", t.Ref(), obstacle)
	}
	serverWrites := t.Abilities().OnlyAppends
	if serverWrites && len(commit.Drop)+len(commit.Retire) > 0 {
		return nil, t.entry.beyondREST("take snapshots out and go on with past times")
	}
	if _, own := storage.Relative(t.place.Homes[0], t.dir); commit.Erase && !own && t.loaded != nil {
		if err := t.refuseSharedFolder(ctx, t.loaded.metadata, t.loaded.file); err != nil {
			return nil, err
		}
	}
	w, spell, err := t.begin(ctx, commit)
	switch {
	case err != nil:
		return nil, err
	case commit.Base == nil && t.place.AtRoot:
		w.table.Properties[metadataPathProperty] = t.dir
	case commit.Base != nil && serverWrites:
		t.entry.moments = map[int64]moment{}
		return history.WithPaths(&recordingWriter{writer: w, moments: t.entry.moments}, spell), nil
	}
	return history.WithPaths(w, spell), nil
}

// Revert implements history.Target.
func (t *CatalogTarget) Revert(ctx context.Context, revert history.Revert) (history.Reverted, error) {
	if t.Abilities().OnlyAppends && revert.Before != "" {
		return history.Reverted{}, fmt.Errorf(
			"%s: a REST catalog cannot take back commits, so only a table's first plan can be reverted: %w",
			t.Ref(),
			errors.ErrUnsupported,
		)
	}
	if state, err := t.State(ctx); err != nil {
		return history.Reverted{}, err
	} else if state != nil && state.Token == "" {
		return history.Reverted{}, fmt.Errorf("%s is now the name of another table: %w", t.Ref(), history.ErrBuiltOn)
	}
	unnamed, err := t.unnamedMetadata(ctx, revert)
	if err == nil && !t.entry.registered {
		err = t.refuseLaterMetadata(ctx, revert.Plan, unnamed)
	}
	if err != nil {
		return history.Reverted{}, err
	}
	if revert.Unpinned {
		defer func(store storage.Store) { t.store = store }(t.store)
		t.store = neverDeleting{t.store}
	}
	removed, err := t.Target.Revert(ctx, revert)
	removed.FilesStay = revert.Unpinned
	removed.Files += len(unnamed)
	if err != nil || revert.DryRun {
		return removed, err
	}
	for _, file := range unnamed {
		if err := t.store.Delete(ctx, file); err != nil {
			return removed, err
		}
	}
	if revert.Before != "" {
		return removed, nil
	}
	for dir := storage.Canonical(t.dir); dir != storage.Canonical(t.place.Root); dir = storage.Dir(dir) {
		if empty, err := storage.DeleteIfEmpty(ctx, t.store, dir); !empty {
			return removed, err
		}
	}
	return removed, nil
}

type neverDeleting struct{ storage.Store }

func (neverDeleting) Delete(context.Context, string) error { return nil }

// unnamedMetadata finds the plan's metadata file if the catalog does not name
// it: a run failed before the catalog took it, or a revert after it let go.
func (t *CatalogTarget) unnamedMetadata(ctx context.Context, revert history.Revert) (files []string, _ error) {
	objects, err := t.store.List(ctx, t.dir, storage.SizesAndTimes)
	if err != nil {
		return nil, err
	}
	for _, object := range objects {
		name := storage.Base(object.Location)
		if !strings.HasPrefix(name, numberAfter(revert.Before)) || t.loaded != nil && name == storage.Base(t.loaded.file) {
			continue
		}
		data, err := storage.ReadWhole(ctx, t.store, object.Location)
		if err != nil {
			return nil, err
		}
		if m, err := parseMetadata(data); err == nil && name == metadataName(revert.Before, data) &&
			(m.Properties[planProperty] == revert.Plan || m.head() != nil && m.head().summary()[history.StampPlan] == revert.Plan) {
			files = append(files, object.Location)
		}
	}
	return files, nil
}

// refuseLaterMetadata looks for commits on top of a plan's own. Where the name
// is free, only they show that the table may live on under another.
func (t *CatalogTarget) refuseLaterMetadata(ctx context.Context, plan string, own []string) error {
	objects, err := t.store.List(ctx, t.dir, storage.SizesAndTimes)
	for _, object := range objects {
		if !isMetadataFile(object.Location) || slices.Contains(own, object.Location) {
			continue
		}
		data, err := storage.ReadWhole(ctx, t.store, object.Location)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if bytes.Contains(data, []byte(plan)) {
			return fmt.Errorf("%s is not in the catalog, but %s builds on the plan: %w", t.Ref(), object.Location, history.ErrBuiltOn)
		}
	}
	return err
}

// metadataName follows from the bytes, so only the catalog decides a race, and
// the store need not honour conditional writes.
func metadataName(previous string, data []byte) string {
	return fmt.Sprintf("%s%s.metadata.json", numberAfter(previous), uuid.NewSHA1(uuid.NameSpaceURL, data))
}

// numberAfter starts the name of the metadata file that follows another.
func numberAfter(previous string) string {
	number, _, _ := strings.Cut(previous, "-")
	version, err := strconv.Atoi(number)
	if err != nil {
		version = -1
	}
	return fmt.Sprintf("%05d-", version+1)
}

var errOtherTable = errors.New("the name is that of a table somewhere else")

// catalogPointer is a catalog's entry as a Pointer.
type catalogPointer struct {
	place   CatalogPlace
	target  *Target
	catalog *catalog.Opened
	name    catalog.Name
	// registered is what Current last found, and recorded the entry's own
	// spelling of the current file.
	registered bool
	recorded   string
	// vetting is what State last found for a table that is not registered.
	vetting catalog.Vetting
	// moments is filled while snapshots are written for a REST catalog.
	moments map[int64]moment
}

func (p *catalogPointer) Ref() string { return p.name.String() }

func (p *catalogPointer) Current(ctx context.Context) (string, error) {
	entry, err := p.catalog.Load(ctx, p.name)
	p.registered = err == nil
	if errors.Is(err, catalog.ErrNoTable) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	file := storage.Canonical(entry.Metadata)
	if _, inside := storage.Relative(storage.Canonical(p.target.location), file); !inside || entry.Format != history.Iceberg {
		return "", fmt.Errorf("%s: %w", p.name, errOtherTable)
	}
	if entry.Vended.Renew != nil && p.place.Holds(file) {
		// A server may say only in a table's own settings how its files are to be encrypted.
		p.target.store.Admit(storage.Dir(storage.Dir(file)), p.catalog.Access.ProtectedAs(entry.Vended))
	}
	p.recorded = entry.Metadata
	return storage.Respell(file, entry.Metadata), nil
}

func (p *catalogPointer) Settle(context.Context, string) error { return nil }

func (p *catalogPointer) Swap(ctx context.Context, base string, data []byte) error {
	next, err := parseMetadata(data)
	if err != nil {
		return err
	}
	if p.catalog.WritesMetadata && base != "" {
		return p.commit(ctx, base, next)
	}
	file := storage.Join(p.target.dir, metadataName(storage.Base(base), data))
	if storage.IsLocal(file) {
		err = p.target.store.Publish(ctx, storage.AtOnce, storage.File{Location: file, Data: data})
	} else {
		err = p.target.store.Stage(ctx, file, data)
	}
	if err != nil {
		return err
	}
	return p.point(ctx, base, file, next)
}

// point makes a metadata file current in place of base.
func (p *catalogPointer) point(ctx context.Context, base, file string, m *metadata) error {
	current, _ := m.schema(m.CurrentSchemaID)
	schema, err := current.decode()
	if err != nil {
		return err
	}
	entry := catalog.Table{Name: p.name, Format: history.Iceberg, Location: m.Location, Metadata: file, Schema: schema}
	switch {
	case base == "":
		if err := p.catalog.CreateNamespaces(ctx, p.vetting.Missing); err != nil {
			return err
		}
		return p.catalog.Register(ctx, entry)
	case storage.Canonical(base) != storage.Canonical(p.recorded):
		return fmt.Errorf("%s has moved on: %w", p.name, fs.ErrExist)
	default:
		return p.catalog.Swap(ctx, p.recorded, entry)
	}
}

func (p *catalogPointer) Unswap(ctx context.Context, current, previous string) (err error) {
	if previous == "" {
		err = p.catalog.Unregister(ctx, p.name)
	} else if loaded, loadErr := p.target.load(ctx, previous); loadErr != nil {
		return loadErr
	} else {
		err = p.point(ctx, current, previous, loaded.metadata)
	}
	if err != nil {
		return err
	}
	return p.target.store.Delete(ctx, current)
}
