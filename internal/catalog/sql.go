package catalog

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"regexp"
	"runtime"
	"strings"

	"github.com/lib/pq"
	_ "modernc.org/sqlite" // registers the driver

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/storage"
)

// sqlCatalog is the pair of tables that PyIceberg's SQL catalog and Java's
// JDBC catalog share. Both SQLite and PostgreSQL take $1 for a parameter.
type sqlCatalog struct {
	pointsAtFiles
	db       *sql.DB
	settings settings
	// name is the catalog's own in each row.
	name string
	// typed means that the schema has the column that tells tables from views.
	typed bool
}

const oneTable = "catalog_name = $1 AND table_namespace = $2 AND table_name = $3"

func openSQL(ctx context.Context, name string, s settings) (Catalog, error) {
	db, err := connect(ctx, s)
	if err != nil {
		return nil, sqlError(err)
	}
	db.SetMaxOpenConns(maxRequests / 2)
	c := &sqlCatalog{db: db, settings: s, name: name}
	if _, err := db.ExecContext(ctx, "SELECT 1 FROM iceberg_tables WHERE 1 = 0"); err != nil {
		_ = db.Close()
		return nil, fmt.Errorf("the database holds no Iceberg catalog (%w); check the uri", err)
	}
	_, err = db.ExecContext(ctx, "SELECT iceberg_type FROM iceberg_tables WHERE 1 = 0")
	c.typed = err == nil
	// Nobody closes a set of catalogs, so the connections go when it does.
	runtime.AddCleanup(c, func(db *sql.DB) { _ = db.Close() }, db)
	return c, nil
}

var driverSuffix = regexp.MustCompile(`^(\w+)\+\w+:`)

// database takes SQLAlchemy's URLs and JDBC's. The file is empty unless it is SQLite's.
func (s settings) database() (uri, file string) {
	uri, jdbc := strings.CutPrefix(driverSuffix.ReplaceAllString(s["uri"], "$1:"), "jdbc:")
	file, isSQLite := strings.CutPrefix(uri, "sqlite:")
	if !isSQLite {
		return uri, ""
	}
	file, _, _ = strings.Cut(file, "?")
	if !jdbc {
		file = strings.TrimPrefix(file, "///")
	}
	return uri, file
}

func connect(ctx context.Context, s settings) (*sql.DB, error) {
	uri, file := s.database()
	if file != "" {
		// The driver would create a mistyped file.
		if _, err := os.Stat(strings.TrimPrefix(file, "file:")); err != nil {
			return nil, fmt.Errorf("%w: %w; an absolute path takes four slashes, as in sqlite:////data/catalog.db", ErrConfig, err)
		}
		return sql.Open("sqlite", file+"?_pragma=busy_timeout(60000)")
	}
	address, err := url.Parse(uri)
	if err != nil || address.Scheme != "postgresql" && address.Scheme != "postgres" {
		return nil, fmt.Errorf("%w: the uri is neither sqlite:///FILE nor postgresql://USER:PASSWORD@HOST/DATABASE, "+
			"with special characters percent-encoded", ErrConfig)
	}
	if user := s["jdbc.user"]; user != "" {
		address.User = url.UserPassword(user, s["jdbc.password"])
	}
	query := address.Query()
	// Other clients default to "prefer", where this driver requires TLS.
	query.Set("sslmode", cmp.Or(query.Get("sslmode"), os.Getenv("PGSSLMODE"), "prefer"))
	query.Set("connect_timeout", cmp.Or(query.Get("connect_timeout"), "20"))
	address.RawQuery = query.Encode()
	db, err := sql.Open("postgres", address.String())
	if err == nil {
		err = db.PingContext(ctx)
		if err != nil {
			_ = db.Close()
		}
	}
	return db, err
}

func sqlError(err error) error {
	refused := new(pq.Error)
	switch {
	case errors.As(err, new(*net.OpError)):
		return unreachable(err)
	case !errors.As(err, &refused):
		return err
	case strings.HasPrefix(string(refused.Code), "28"):
		return fmt.Errorf("%w (%s); check the user and password in the uri", storage.ErrCredentials, refused.Message)
	case refused.Code == "42501":
		return fmt.Errorf("%w (%s)", storage.ErrDenied, refused.Message)
	default:
		return err
	}
}

func (c *sqlCatalog) failed(name Name, err error) error {
	return c.settings.failed(name, sqlError(err))
}

func (c *sqlCatalog) find(ctx context.Context, name Name, condition string, arguments ...any) ([]Table, error) {
	kind := "NULL"
	if c.typed {
		kind = "iceberg_type"
	}
	rows, err := c.db.QueryContext(ctx, "SELECT table_name, metadata_location, "+kind+" FROM iceberg_tables WHERE "+condition, arguments...)
	if err != nil {
		return nil, c.failed(name, err)
	}
	defer func() { _ = rows.Close() }()
	var tables []Table
	for rows.Next() {
		table := Table{Name: name}
		var metadata, kind sql.NullString
		if err := rows.Scan(&table.Name.Table, &metadata, &kind); err != nil {
			return nil, c.failed(name, err)
		}
		if kind.String != "VIEW" {
			table.Format = history.Iceberg
			table.Metadata = metadata.String
		}
		tables = append(tables, table)
	}
	return tables, c.failed(name, rows.Err())
}

func (c *sqlCatalog) Load(ctx context.Context, name Name) (*Table, error) {
	tables, err := c.find(ctx, name, oneTable, c.name, name.database(), name.Table)
	if err != nil {
		return nil, err
	}
	if len(tables) == 0 {
		return nil, c.failed(name, ErrNoTable)
	}
	return &tables[0], nil
}

func (c *sqlCatalog) List(ctx context.Context, namespace Name) ([]Table, error) {
	if err := c.CheckNamespace(ctx, namespace); err != nil {
		return nil, err
	}
	return c.find(ctx, namespace, "catalog_name = $1 AND table_namespace = $2", c.name, namespace.database())
}

func (c *sqlCatalog) CheckNamespace(ctx context.Context, namespace Name) error {
	const query = `SELECT 1 FROM iceberg_tables WHERE catalog_name = $1 AND table_namespace = $2
		UNION SELECT 1 FROM iceberg_namespace_properties WHERE catalog_name = $1 AND namespace = $2`
	err := c.db.QueryRowContext(ctx, query, c.name, namespace.database()).Scan(new(int))
	if errors.Is(err, sql.ErrNoRows) {
		err = noNamespace()
	}
	return c.failed(namespace.Named(""), err)
}

// change runs a statement on one row, and returns unmatched if there was none to change.
func (c *sqlCatalog) change(ctx context.Context, name Name, unmatched error, statement string, arguments ...any) error {
	result, err := c.db.ExecContext(ctx, statement, append([]any{c.name, name.database(), name.Table}, arguments...)...)
	var changed int64
	if err == nil {
		changed, err = result.RowsAffected()
	}
	if err == nil && changed == 0 {
		err = unmatched
	}
	return c.failed(name, err)
}

func (c *sqlCatalog) Register(ctx context.Context, table Table) error {
	columns := "catalog_name, table_namespace, table_name, metadata_location"
	values := "$1, $2, $3, $4"
	if c.typed {
		columns += ", iceberg_type"
		values += ", 'TABLE'"
	}
	statement := "INSERT INTO iceberg_tables (" + columns + ") VALUES (" + values + ") ON CONFLICT DO NOTHING"
	return c.change(ctx, table.Name, errTaken, statement, table.Metadata)
}

func (c *sqlCatalog) Swap(ctx context.Context, base string, table Table) error {
	const statement = "UPDATE iceberg_tables SET previous_metadata_location = metadata_location, metadata_location = $4 " +
		"WHERE " + oneTable + " AND metadata_location = $5"
	return c.change(ctx, table.Name, errMoved, statement, table.Metadata, base)
}

func (c *sqlCatalog) Unregister(ctx context.Context, name Name) error {
	return c.change(ctx, name, nil, "DELETE FROM iceberg_tables WHERE "+oneTable)
}
