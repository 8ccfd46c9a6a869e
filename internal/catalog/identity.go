package catalog

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/xlate-tables/xlate/internal/storage"
)

// Identity implements Catalog. The prefix is how a server tells its warehouses or branches apart.
func (c *rest) Identity(context.Context, Name) (string, error) {
	identity := "rest " + withoutSecrets(c.base)
	if warehouse := c.own["warehouse"]; warehouse != "" {
		identity += " " + storage.Redact(warehouse)
	}
	return identity, nil
}

// Identity implements Catalog. Without glue.id, the credentials choose the account.
func (g *glue) Identity(ctx context.Context, name Name) (string, error) {
	var answer struct {
		Database struct {
			ID string `json:"CatalogId"`
		}
	}
	if g.settings["glue.id"] == "" {
		err := g.invoke(ctx, "GetDatabase", document{"Name": name.database()}, &answer)
		if errors.Is(err, ErrNoTable) {
			answer.Database.ID, err = g.ownAccount(ctx)
		}
		if err != nil {
			return "", g.settings.failed(name.Named(""), err)
		}
	}
	return strings.TrimSpace("glue " + withoutSecrets(g.endpoint) + " " + cmp.Or(g.settings["glue.id"], answer.Database.ID)), nil
}

// Identity implements Catalog.
func (h *hive) Identity(context.Context, Name) (string, error) {
	return "hive " + strings.Join(slices.Sorted(slices.Values(h.transport.addresses)), ","), nil
}

// Identity implements Catalog.
func (c *sqlCatalog) Identity(context.Context, Name) (string, error) {
	_, file := c.settings.database()
	if file != "" {
		absolute, err := filepath.Abs(strings.TrimPrefix(file, "file:"))
		return "sql " + filepath.ToSlash(absolute), err
	}
	parameters, err := c.settings.postgresParameters()
	if err != nil {
		return "", err
	}
	host := cmp.Or(parameters.Get("host"), os.Getenv("PGHOST"))
	port := cmp.Or(parameters.Get("port"), os.Getenv("PGPORT"), "5432")
	database := cmp.Or(parameters.Get("dbname"), os.Getenv("PGDATABASE"))
	// Each schema can hold a catalog of its own.
	return strings.TrimSpace("sql " + host + ":" + port + "/" + database + " " + parameters.Get("search_path")), nil
}

func withoutSecrets(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return strings.TrimRight(parsed.Scheme+"://"+parsed.Host+parsed.EscapedPath(), "/")
}
