package todelta

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/xlate-tables/xlate/internal/catalog"
	"github.com/xlate-tables/xlate/internal/delta/deltawrite"
	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/internal/tables"
	"github.com/xlate-tables/xlate/plans"
)

// Open implements targets.Format. A catalog's table has its log in the source's root.
func (Format) Open(ctx context.Context, place tables.Place) (history.Target, error) {
	inCatalog := tables.IsCatalog(place.Ref.Location)
	root := place.Ref.Spell(place.Ref.Location)
	if inCatalog {
		root = place.SourceRoot
	}
	if err := place.Confine(root, deltawrite.Folders(storage.Canonical(root))...); err != nil {
		return nil, err
	}
	log := pathTable{deltawrite.New(place.Store, root), root, place.SourceRoot}
	if !inCatalog {
		return log, nil
	}
	opened, name, err := place.Catalog(ctx)
	if err != nil {
		return nil, err
	}
	if !opened.HoldsAnyFormat() {
		return nil, fmt.Errorf(
			"%w: %s is a %s catalog, which holds only Iceberg tables; leave out --target, or name a Glue or Hive catalog",
			plans.ErrUsage, name.Catalog, opened.Kind)
	}
	for _, folder := range deltawrite.Folders(storage.Canonical(root)) {
		place.Store.Admit(folder, opened.Access)
	}
	return &catalogTable{pathTable: log, catalog: opened, name: name}, nil
}

// pathTable writes the paths of files as its root, or the source's, is spelled.
type pathTable struct {
	*deltawrite.Target
	root, sourceRoot string
}

func (t pathTable) Begin(ctx context.Context, commit history.Commit) (history.Writer, error) {
	writer, err := t.Target.Begin(ctx, commit)
	if err != nil {
		return nil, err
	}
	return history.WithPaths(writer, storage.Speller(t.root, t.sourceRoot)), nil
}

// catalogTable is the Delta log in a source's root, and its name in a metastore.
type catalogTable struct {
	pathTable
	catalog *catalog.Opened
	name    catalog.Name
	// registered and taken are what State last found of the name.
	registered, taken bool
	vetting           catalog.Vetting
}

func (t *catalogTable) Ref() string { return t.name.String() }

func (t *catalogTable) lookUp(ctx context.Context) error {
	t.registered, t.taken = false, false
	entry, err := t.catalog.Load(ctx, t.name)
	if errors.Is(err, catalog.ErrNoTable) {
		return nil
	} else if err != nil {
		return err
	}
	t.registered = entry.Format == history.Delta && storage.Canonical(entry.Location) == storage.Canonical(t.root)
	t.taken = !t.registered
	return nil
}

func (t *catalogTable) State(ctx context.Context) (*history.TargetState, error) {
	if err := t.lookUp(ctx); err != nil {
		return nil, err
	}
	t.vetting = catalog.Vetting{}
	if !t.taken && !t.registered {
		var err error
		t.vetting, err = t.catalog.Vet(ctx, catalog.NewTable{Name: t.name, Format: history.Delta, Location: t.root})
		if err != nil {
			return nil, err
		}
	}
	if t.taken {
		detail := fmt.Sprintf("%s is the name of another table.", t.name)
		return &history.TargetState{Issues: []history.Issue{{Code: finding.NameTaken, Detail: detail}}}, nil
	}
	return t.pathTable.State(ctx)
}

func (t *catalogTable) Abilities() history.Abilities {
	abilities := t.pathTable.Abilities()
	abilities.Obstacle = t.vetting.Obstacle
	abilities.NewNamespaces = t.vetting.NewNamespaces()
	abilities.SimilarNamespace = t.vetting.Similar
	return abilities
}

func (t *catalogTable) History(ctx context.Context) ([]history.Written, error) {
	if t.taken {
		return nil, nil
	}
	return t.pathTable.History(ctx)
}

// Steps implements history.Target.
func (t *catalogTable) Steps() []string {
	if t.registered {
		return nil
	}
	return []string{fmt.Sprintf("Registers the Delta table at %s as %s.", t.root, t.name)}
}

func (t *catalogTable) Begin(ctx context.Context, commit history.Commit) (history.Writer, error) {
	writer, err := t.pathTable.Begin(ctx, commit)
	if err != nil {
		return nil, err
	}
	return registeringWriter{writer, t}, nil
}

// registeringWriter names the table once its log is there, so that a rerun
// finishes a run that was cut short between the two.
type registeringWriter struct {
	history.Writer
	target *catalogTable
}

func (w registeringWriter) Publish(ctx context.Context) error {
	if err := w.Writer.Publish(ctx); err != nil {
		return err
	}
	return w.target.describeLog(ctx)
}

// describeLog gives the catalog's entry the columns of the log's head, if there is a log.
func (t *catalogTable) describeLog(ctx context.Context) error {
	state, err := t.pathTable.State(ctx)
	if err != nil || state == nil {
		return err
	}
	entry := catalog.Table{Name: t.name, Format: history.Delta, Location: t.root, Schema: state.Schema}
	if !t.registered {
		if err := t.catalog.CreateNamespaces(ctx, t.vetting.Missing); err != nil {
			return err
		}
		return t.catalog.Register(ctx, entry)
	}
	// Whoever else changed the entry meanwhile has left the log alone.
	if err := t.catalog.Swap(ctx, "", entry); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// Revert implements history.Target. A name goes before the log that it names.
func (t *catalogTable) Revert(ctx context.Context, revert history.Revert) (history.Reverted, error) {
	trial := revert
	trial.DryRun = true
	removed, err := t.Target.Revert(ctx, trial)
	if err == nil {
		err = t.lookUp(ctx)
	}
	if err == nil && revert.Unpinned && !t.registered && removed.Versions > 0 {
		err = fmt.Errorf(
			"%s is not in this catalog, and the plan does not say in which it was applied, so a table there may use the log: %w",
			t.name, history.ErrBuiltOn)
	}
	if err != nil || revert.DryRun {
		return removed, err
	}
	if t.registered && revert.Before == "" && removed.Versions > 0 {
		if err := t.catalog.Unregister(ctx, t.name); err != nil {
			return history.Reverted{}, err
		}
	}
	removed, err = t.Target.Revert(ctx, revert)
	if err == nil && t.registered && revert.Before != "" {
		err = t.describeLog(ctx)
	}
	return removed, err
}
