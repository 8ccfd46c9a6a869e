// Package catalogtest has catalogs for tests: an SQLite file, and loopback
// servers that stand in for REST and Glue. Each has room for one table, Name.
// Unity stands in for a catalog of sources.
package catalogtest

import (
	"context"
	"database/sql"
	"errors"
	"path/filepath"
	"testing"

	"github.com/xlate-tables/xlate/internal/catalog"
)

// Name is the table's reference in a context from With.
const Name = "catalog://c/db.orders"

// Catalog is a catalog whose state a test can save and put back.
type Catalog interface {
	// Entry describes the table's entry. It is empty if there is none.
	Entry() string
	// SetEntry puts back what Entry returned.
	SetEntry(entry string)
	// Settings define the catalog.
	Settings() map[string]string
}

// With returns a context in which Name leads to the catalog.
func With(t testing.TB, c Catalog) context.Context {
	return catalog.With(t.Context(), "c", c.Settings())
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Error(err)
	}
}

type sqlite struct {
	t    testing.TB
	file string
	db   *sql.DB
}

// NewSQLite returns an SQL catalog.
func NewSQLite(t testing.TB) Catalog {
	file := filepath.Join(t.TempDir(), "catalog.db")
	db, err := sql.Open("sqlite", file)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { check(t, db.Close()) })
	c := &sqlite{t, file, db}
	c.execute(`CREATE TABLE iceberg_tables (catalog_name, table_namespace, table_name, metadata_location, previous_metadata_location,
			PRIMARY KEY (catalog_name, table_namespace, table_name));
		CREATE TABLE iceberg_namespace_properties (catalog_name, namespace, property_key, property_value,
			PRIMARY KEY (catalog_name, namespace, property_key));
		INSERT INTO iceberg_namespace_properties VALUES ('c', 'db', 'exists', 'true')`)
	return c
}

func (c *sqlite) execute(statement string, arguments ...any) {
	_, err := c.db.ExecContext(c.t.Context(), statement, arguments...)
	check(c.t, err)
}

func (c *sqlite) Settings() map[string]string { return map[string]string{"uri": "sqlite:///" + c.file} }

func (c *sqlite) Entry() (entry string) {
	err := c.db.QueryRowContext(c.t.Context(), "SELECT metadata_location FROM iceberg_tables").Scan(&entry)
	if !errors.Is(err, sql.ErrNoRows) {
		check(c.t, err)
	}
	return entry
}

func (c *sqlite) SetEntry(entry string) {
	c.execute("DELETE FROM iceberg_tables")
	if entry != "" {
		c.execute("INSERT INTO iceberg_tables VALUES ('c', 'db', 'orders', $1, NULL)", entry)
	}
}
