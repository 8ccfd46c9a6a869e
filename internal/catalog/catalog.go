// Package catalog finds tables by name, and records them, in REST, Glue, Hive
// and SQL catalogs, and finds them in Unity Catalog. It never creates or deletes a file.
package catalog

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"sync"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/storage"
)

// The refusals that only catalogs make. Those about credentials, throttling
// and the network are package storage's.
var (
	ErrNoTable     = errors.New("no such table")
	ErrNoNamespace = errors.New("no such namespace")
	ErrConfig      = errors.New("the catalog's configuration is wrong")

	errTaken error = conflict("the name is already taken")
	errMoved error = conflict("someone else has committed to the table")
)

// conflict is a lost race, which writers know as fs.ErrExist.
type conflict string

func (c conflict) Error() string        { return string(c) }
func (c conflict) Is(target error) bool { return target == fs.ErrExist }

// Table is a catalog's entry.
type Table struct {
	Name Name
	// Format is empty for a view, or a table of no lake format.
	Format history.Format
	// Computed is the catalog's word for an entry whose rows come from a query, such as MATERIALIZED_VIEW.
	Computed string
	// Location is the root folder, as the catalog spells it. It may be empty for Iceberg.
	Location string
	// Metadata is an Iceberg table's current metadata file.
	Metadata string
	// Vended is the access that the catalog gave out for the table, if any. Without Settings, Renew gives the first ones.
	Vended storage.Access
	// Schema is shown by catalogs that list columns. Load leaves it nil.
	Schema *history.Schema
	// Definition is that of a plain Parquet table. Only Load gives it.
	Definition *history.Definition
	// Ratified is set if the catalog decides a Delta table's commits. Only Load gives it.
	Ratified *history.Ratified
	// OwnsFiles means that the catalog chose the location, and deletes it with the table.
	OwnsFiles bool
}

// Catalog is safe for concurrent use.
type Catalog interface {
	// Identity tells the catalog that has a table's namespace from another that
	// is configured under the same name. It holds no secret.
	Identity(ctx context.Context, name Name) (string, error)
	// Load returns an entry, or an error that wraps ErrNoTable.
	Load(ctx context.Context, name Name) (*Table, error)
	// List returns a namespace's entries, with at least their names and formats.
	List(ctx context.Context, namespace Name) ([]Table, error)
	// CheckNamespace returns an error that wraps ErrNoNamespace if there is none.
	CheckNamespace(ctx context.Context, namespace Name) error
	// Obstacle says why the catalog would refuse a table whose name is free, or its engines
	// could not open it, and what to do. It is empty if nothing is known to stand in the way.
	Obstacle(ctx context.Context, table NewTable) (string, error)
	// Register adds an entry. If the name is taken, the error wraps fs.ErrExist.
	Register(ctx context.Context, table Table) error
	// Unregister removes an entry, and none of its files.
	Unregister(ctx context.Context, name Name) error

	// Swap updates an entry whose Metadata is base. Otherwise the error wraps
	// fs.ErrExist. A catalog that writes the metadata itself takes Commit instead.
	Swap(ctx context.Context, base string, table Table) error
	// Commit sends the requirements and updates of Iceberg's REST protocol, and
	// returns the new metadata. If a requirement fails, the error wraps fs.ErrExist.
	Commit(ctx context.Context, name Name, requirements, updates []map[string]any) (metadata []byte, err error)
	// Served returns a table's metadata as the catalog's clients get it, which
	// need not be what its metadata file holds. It is nil if they read that file.
	Served(ctx context.Context, name Name) (metadata []byte, err error)
}

// pointsAtFiles is part of each catalog whose clients write the metadata.
type pointsAtFiles struct{}

func (pointsAtFiles) Commit(_ context.Context, name Name, _, _ []map[string]any) ([]byte, error) {
	return nil, fmt.Errorf("%s: %w", name, errors.ErrUnsupported)
}

func (pointsAtFiles) Served(context.Context, Name) ([]byte, error) { return nil, nil }

// Opened is a catalog and what its configuration says.
type Opened struct {
	Catalog
	// Kind is rest, glue, hive, sql or unity.
	Kind string
	// Access holds the configured storage settings.
	Access storage.Access
	// WritesMetadata means that it takes Commit, and not Swap.
	WritesMetadata bool
	// HeadOnly means that it serves only a table's newest snapshot, as Nessie does.
	HeadOnly bool
	// MetadataLimit is zero where none is known.
	MetadataLimit history.MetadataLimit

	// keeper is nil for a catalog in which xlate creates no namespace.
	keeper   namespaceKeeper
	creating sync.Mutex
}

// HoldsAnyFormat reports whether the catalog has entries for more than Iceberg.
func (o *Opened) HoldsAnyFormat() bool { return o.Kind == "glue" || o.Kind == "hive" }

// SourcesOnly reports whether xlate records nothing in the catalog.
func (o *Opened) SourcesOnly() bool { return o.Kind == "unity" }

// failed names the table that an error concerns, and hides any secret in it.
func (s settings) failed(name Name, err error) error {
	if err == nil {
		return nil
	}
	return &failure{name.String() + ": " + strings.ToValidUTF8(storage.RedactValues(err.Error(), s), "?"), err}
}

type failure struct {
	message string
	cause   error
}

func (f *failure) Error() string { return f.message }

// Is keeps a missing certificate or the like from passing for a missing data file.
func (f *failure) Is(target error) bool {
	return target != fs.ErrNotExist && errors.Is(f.cause, target)
}

func noNamespace() error {
	return fmt.Errorf("%w; check the name", ErrNoNamespace)
}
