package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/xlate-tables/xlate/internal/history"
)

// hive is a Hive Metastore. A Thrift connection serves one call at a time, so
// each operation has its own.
type hive struct {
	pointsAtFiles
	settings  settings
	transport *hiveTransport
	slots     chan struct{}
}

func openHive(client *http.Client, s settings) (Catalog, error) {
	if name := cmp.Or(s["hive.metastore.catalog.default"], "hive"); !strings.EqualFold(name, "hive") {
		return nil, fmt.Errorf("%w: metastore.catalog.default is %q, and xlate reaches only the metastore's catalog hive; "+
			"name tables by their locations", ErrConfig, name)
	}
	if s.hiveAuthMode() == "jwt" {
		s = merged(settings{"token": os.Getenv("HMS_JWT")}, s)
	}
	transport, err := newHiveTransport(client, s)
	return &hive{settings: s, transport: transport, slots: make(chan struct{}, maxRequests)}, err
}

// with runs an operation on a connection of its own, and again on another if that breaks.
func (h *hive) with(ctx context.Context, name Name, operation func(client hiveClient) error) error {
	h.slots <- struct{}{}
	defer func() { <-h.slots }()
	return h.settings.failed(name, retry(ctx, func() (time.Duration, error) { return 0, h.once(ctx, operation) }))
}

func (h *hive) once(ctx context.Context, operation func(client hiveClient) error) error {
	connection, hangUp, err := h.transport.connect(ctx)
	if err != nil {
		return err
	}
	defer hangUp()
	client := hiveClient{connection}
	if user, group, _ := strings.Cut(h.settings["ugi"], ":"); user != "" && !h.transport.knowsUser() {
		if err := client.setUser(ctx, user, cmp.Or(group, user)); err != nil {
			return err
		}
	}
	return operation(client)
}

func (h *hive) Load(ctx context.Context, name Name) (table *Table, err error) {
	err = h.with(ctx, name, func(client hiveClient) error {
		entry, err := client.table(ctx, name)
		if err != nil {
			return err
		}
		table = new(hiveTable(name, entry))
		if table.Format == history.Parquet {
			table.Definition, err = client.define(ctx, name, entry)
		}
		return err
	})
	return table, err
}

func (h *hive) CheckNamespace(ctx context.Context, namespace Name) error {
	return h.with(ctx, namespace.Named(""), func(client hiveClient) error { return client.checkDatabase(ctx, namespace) })
}

func (h *hive) List(ctx context.Context, namespace Name) (tables []Table, err error) {
	err = h.with(ctx, namespace, func(client hiveClient) error {
		tables = nil
		if err := client.checkDatabase(ctx, namespace); err != nil {
			return err
		}
		names, err := client.tableNames(ctx, namespace)
		if err != nil {
			return err
		}
		for chunk := range slices.Chunk(names, 100) {
			entries, err := client.tables(ctx, namespace, chunk)
			if err != nil {
				return err
			}
			for _, entry := range entries {
				tables = append(tables, hiveTable(namespace.Named(field[string](entry, tableName)), entry))
			}
		}
		return nil
	})
	return tables, err
}

func (h *hive) Register(ctx context.Context, table Table) error {
	entry := newHiveEntry(table, h.settings.hiveUser())
	return h.with(ctx, table.Name, func(client hiveClient) error {
		err := client.createTable(ctx, entry)
		// Where two pass the metastore's own check at once, the loser gets its database's error.
		if errors.Is(err, errMetastoreRefused) {
			if _, absent := client.table(ctx, table.Name); absent == nil {
				return errTaken
			}
		}
		return err
	})
}

// Swap holds the table's lock, as Iceberg's own clients do.
func (h *hive) Swap(ctx context.Context, base string, table Table) error {
	if table.Format != history.Iceberg {
		return nil // nothing in the entry changes
	}
	if isFalse(h.settings[lockEnabled]) {
		err := h.with(ctx, table.Name, func(client hiveClient) error { return repoint(ctx, client, base, table, false) })
		if !errors.Is(err, errNeedsLock) {
			return err
		}
	}
	lock := newTableLock(table.Name)
	err := h.with(ctx, table.Name, func(client hiveClient) error {
		return lock.hold(ctx, client, h.settings.hiveUser(), func() error { return repoint(ctx, client, base, table, true) })
	})
	if lock.outstanding {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), releaseTimeout)
		defer cancel()
		_ = h.once(ctx, func(client hiveClient) error { return lock.releaseLost(ctx, client) }) // or else it expires
	}
	return err
}

// errNeedsLock means that the table turns locks on. Java's writers then compare nothing, and would overwrite a commit without one.
var errNeedsLock = errors.New("the table takes commits only under its lock")

// repoint makes an entry that names base name the table's metadata.
func repoint(ctx context.Context, client hiveClient, base string, table Table, locked bool) error {
	entry, err := client.table(ctx, table.Name)
	if err != nil {
		return err
	}
	parameters := settings(entry.texts(tableParameters))
	switch {
	case parameters[metadataParameter] != base:
		return errMoved
	case !locked && parameters.isTrue(lockEnabled):
		return errNeedsLock
	}
	delete(parameters, "COLUMN_STATS_ACCURATE") // or Hive may answer a count from the old snapshot's statistics
	parameters[metadataParameter] = table.Metadata
	parameters[previousParameter] = base
	entry[tableParameters] = mapOf(parameters)
	request := map[string]string{"DO_NOT_UPDATE_STATS": "true"}
	// The metastore compares the values only where some writer takes no lock, since Hive 4.0.1 fails at it on Derby.
	if !locked || isFalse(parameters[lockEnabled]) {
		request["expected_parameter_key"] = metadataParameter
		request["expected_parameter_value"] = base
	}
	err = client.alterTable(ctx, entry, request)
	if err != nil && strings.Contains(err.Error(), "The table has been modified") {
		return errMoved
	}
	return err
}

func (h *hive) Unregister(ctx context.Context, name Name) error {
	err := h.with(ctx, name, func(client hiveClient) error {
		err := client.dropEntry(ctx, name)
		if errors.Is(err, errMetastoreRefused) {
			if _, absent := client.table(ctx, name); errors.Is(absent, ErrNoTable) {
				return nil // another run was dropping it too
			}
		}
		return err
	})
	if errors.Is(err, ErrNoTable) {
		return nil
	}
	return err
}
