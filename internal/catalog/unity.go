package catalog

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/storage"
)

const (
	unityPath           = "/api/2.1/unity-catalog"
	loadTableEndpoint   = "GET /v1/catalogs/{catalog}/schemas/{schema}/tables/{table}"
	credentialsEndpoint = loadTableEndpoint + "/credentials"
)

// unity reads one catalog of a Unity Catalog server: through its Delta API where it has that,
// and else through the tables API that came before.
type unity struct {
	*service
	pointsAtFiles
	auth     *restAuth
	settings settings
	header   http.Header
	base     string
	// catalog is its name on the server.
	catalog     string
	hasDeltaAPI bool
}

func openUnity(ctx context.Context, client *http.Client, name string, s settings) (Catalog, error) {
	address, err := url.Parse(s["uri"])
	if err != nil {
		return nil, errBadURL
	}
	if address.Scheme != "http" && address.Scheme != "https" || address.Host == "" || address.RawQuery+address.Fragment != "" {
		return nil, fmt.Errorf("%w: the uri must be the server's address alone, such as https://example.cloud.databricks.com", ErrConfig)
	}
	if value := s[vendingKey]; !slices.Contains([]string{"", "true", "false"}, strings.ToLower(value)) {
		return nil, fmt.Errorf("%w: %s is %.100q; write true or false", ErrConfig, vendingName, value)
	}
	service, err := newService(client, s)
	if err != nil {
		return nil, err
	}
	server, _, _ := strings.Cut(strings.TrimRight(s["uri"], "/"), unityPath)
	c := &unity{service: service, settings: s, header: s.headers(), base: server + unityPath, catalog: cmp.Or(s["warehouse"], name)}
	c.header.Set("User-Agent", cmp.Or(c.header.Get("User-Agent"), "xlate"))
	c.header.Set("Content-Type", "application/json")
	workspaceLogin := settings{"oauth2-server-uri": server + "/oidc/v1/token", "scope": "all-apis"}
	c.auth, err = newRESTAuth(ctx, merged(workspaceLogin, s), service.client, client)
	if err != nil {
		return nil, err
	}
	c.authorise = c.auth.authorise
	c.interpret = c.unityError
	return c, c.negotiate(ctx)
}

func (c *unity) negotiate(ctx context.Context) error {
	var config struct{ Endpoints []string }
	query := url.Values{"catalog": {c.catalog}, "protocol-versions": {"1.0"}}
	err := c.exchange(ctx, http.MethodGet, "/delta/v1/config?"+query.Encode(), nil, &config)
	if errors.As(err, new(notServed)) || errors.As(err, new(badRequest)) {
		return nil
	}
	c.hasDeltaAPI = slices.Contains(config.Endpoints, loadTableEndpoint) && slices.Contains(config.Endpoints, credentialsEndpoint)
	return err
}

func (c *unity) exchange(ctx context.Context, method, path string, request document, response any) (err error) {
	var body []byte
	if request != nil {
		body, err = json.Marshal(request)
		if err != nil {
			return err
		}
	}
	answer, err := c.call(ctx, method, c.base+path, c.header, body)
	if refusesLogin(err) && c.auth.forget() {
		answer, err = c.call(ctx, method, c.base+path, c.header, body)
	}
	if err == nil && json.Unmarshal(answer, response) != nil {
		return errNotUnity
	}
	return err
}

// schemaOf refuses the name of three parts that Unity's users know, since the catalog is part of the configuration.
func (c *unity) schemaOf(name Name) (string, error) {
	if len(name.Namespace) != 1 {
		return "", fmt.Errorf("%s stands for Unity's catalog %q, so write catalog://%[1]s/SCHEMA.TABLE; its warehouse names another",
			name.Catalog, c.catalog)
	}
	return name.Namespace[0], nil
}

// Identity implements Catalog.
func (c *unity) Identity(context.Context, Name) (string, error) {
	return "unity " + withoutSecrets(c.base) + " " + c.catalog, nil
}

// Load asks for no credentials, so that watching a table costs none.
func (c *unity) Load(ctx context.Context, name Name) (*Table, error) {
	entry, err := c.load(ctx, name)
	if err != nil {
		return nil, c.settings.failed(name, err)
	}
	table := entry.table(name)
	if table.Format != "" && !storage.IsLocal(storage.Canonical(table.Location)) && c.vends() {
		table.Vended = c.vended(name, entry)
	}
	return &table, nil
}

func (c *unity) load(ctx context.Context, name Name) (*unityEntry, error) {
	schema, err := c.schemaOf(name)
	if err != nil {
		return nil, err
	}
	var entry *unityEntry
	if c.hasDeltaAPI {
		entry, err = c.loadDelta(ctx, schema, name.Table)
	}
	if !c.hasDeltaAPI || errors.Is(err, errOtherFormat) {
		entry, err = c.loadFromTables(ctx, schema, name.Table)
	}
	if errors.Is(err, ErrNoNamespace) {
		err = ErrNoTable
	}
	return entry, err
}

// IsManagedFolder reports whether a location lies where Unity Catalog puts the tables whose files it owns.
func IsManagedFolder(location string) bool { return strings.Contains(location, "/__unitystorage/") }

// unityEntry is a table as either API gives it. The names in JSON are the tables API's.
type unityEntry struct {
	Name       string
	ID         string `json:"table_id"`
	Type       string `json:"table_type"`
	Format     string `json:"data_source_format"`
	URI        string `json:"storage_location"`
	Properties map[string]string

	ratified *history.Ratified
	// deltaPath is the table's path in the Delta API, if that serves it.
	deltaPath string
}

func (e *unityEntry) table(name Name) Table {
	table := Table{Name: name, Location: literalLocation(e.URI), Ratified: e.ratified, OwnsFiles: e.Type == "MANAGED"}
	switch e.Type {
	case "MANAGED", "EXTERNAL":
		if e.Format == "DELTA" {
			table.Format = history.Delta
		}
	case "VIEW", "METRIC_VIEW", "MATERIALIZED_VIEW", "STREAMING_TABLE":
		table.Computed = e.Type
	}
	return table
}

func (e *unityEntry) decidesCommits() bool {
	return e.Properties["delta.feature.catalogManaged"] == "supported" || e.Properties["delta.feature.catalogOwned-preview"] == "supported"
}

// literalLocation decodes a URI, as Delta's client does. Text that is none stays as it is.
func literalLocation(uri string) string {
	if decoded, err := url.PathUnescape(uri); err == nil {
		return decoded
	}
	return uri
}

func (c *unity) loadDelta(ctx context.Context, schema, table string) (*unityEntry, error) {
	var answer struct {
		Metadata struct {
			ID         string `json:"table-uuid"`
			Type       string `json:"table-type"`
			Location   string
			Properties map[string]string
		}
		Commits []deltaCommit
		Latest  *int64 `json:"latest-table-version"`
	}
	path := "/delta/v1/catalogs/" + escapeSegment(c.catalog) + "/schemas/" + escapeSegment(schema) + "/tables/" + escapeSegment(table)
	err := c.exchange(ctx, http.MethodGet, path, nil, &answer)
	if err != nil {
		return nil, err
	}
	said := answer.Metadata
	if said.ID == "" || said.Location == "" {
		return nil, errNotUnity
	}
	entry := &unityEntry{ID: said.ID, Type: said.Type, Format: "DELTA", URI: said.Location, Properties: said.Properties, deltaPath: path}
	if entry.decidesCommits() {
		entry.ratified, err = ratify(said.ID, answer.Latest, answer.Commits)
	}
	return entry, err
}

func (c *unity) loadFromTables(ctx context.Context, schema, table string) (*unityEntry, error) {
	const asTheyAre = "?read_streaming_table_as_managed=false&read_materialized_view_as_managed=false"
	var entry unityEntry
	err := c.exchange(ctx, http.MethodGet, "/tables/"+escapeSegment(c.catalog+"."+schema+"."+table)+asTheyAre, nil, &entry)
	switch {
	case err != nil:
	case entry.Name == "":
		err = errNotUnity
	case entry.decidesCommits() && entry.table(Name{}).Format != "":
		entry.ratified, err = c.pagedCommits(ctx, &entry)
	}
	return &entry, err
}

// List implements Catalog.
func (c *unity) List(ctx context.Context, namespace Name) ([]Table, error) {
	schema, err := c.schemaOf(namespace)
	if err != nil {
		return nil, c.settings.failed(namespace, err)
	}
	var tables []Table
	query := url.Values{"catalog_name": {c.catalog}, "schema_name": {schema}, "max_results": {"0"}} // pages of the server's own size
	err = eachPage(func(token string) (string, error) {
		if token != "" {
			query.Set("page_token", token)
		}
		var page struct {
			Tables []unityEntry
			Next   string `json:"next_page_token"`
		}
		err := c.exchange(ctx, http.MethodGet, "/tables?"+query.Encode(), nil, &page)
		for _, entry := range page.Tables {
			tables = append(tables, entry.table(namespace.Named(entry.Name)))
		}
		return page.Next, err
	})
	if errors.Is(err, ErrNoTable) {
		err = noNamespace()
	}
	if err != nil {
		return nil, c.settings.failed(namespace, err)
	}
	return tables, nil
}

// CheckNamespace implements Catalog. Only a target asks, and Opened.SourcesOnly keeps those away, as from the methods below.
func (c *unity) CheckNamespace(_ context.Context, namespace Name) error { return onlyRead(namespace) }

func (c *unity) Obstacle(_ context.Context, table NewTable) (string, error) {
	return "", onlyRead(table.Name)
}

func (c *unity) Register(_ context.Context, table Table) error { return onlyRead(table.Name) }

func (c *unity) Unregister(_ context.Context, name Name) error { return onlyRead(name) }

func (c *unity) Swap(_ context.Context, _ string, table Table) error { return onlyRead(table.Name) }

func onlyRead(name Name) error {
	return fmt.Errorf("%s: %w: xlate only reads Unity Catalog", name, errors.ErrUnsupported)
}
