package catalog

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strings"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/storage"
)

const (
	delegationHeader = "X-Iceberg-Access-Delegation"
	registerEndpoint = "POST /v1/{prefix}/namespaces/{namespace}/register"
)

// rest is a client of Iceberg's REST protocol. iceberg-go's parses every
// response's whole metadata, and its commits cannot carry back-dated snapshots.
type rest struct {
	*service
	auth *restAuth
	// settings are the user's, over the server's defaults and under its overrides.
	settings                 settings
	defaults, own, overrides settings
	header                   http.Header
	base                     string
	// endpoints is what the server supports. It is empty if it does not say.
	endpoints []string
}

func merged(layers ...settings) settings {
	all := settings{}
	for _, layer := range layers {
		maps.Copy(all, layer)
	}
	return all
}

func openREST(ctx context.Context, client *http.Client, s settings) (Catalog, error) {
	if _, err := url.Parse(s["uri"]); err != nil {
		return nil, errBadURL
	}
	service, err := newService(client, s)
	if err != nil {
		return nil, err
	}
	c := &rest{service: service, header: restHeaders(s)}
	c.auth, err = newRESTAuth(ctx, s, service.client, client)
	if err != nil {
		return nil, err
	}
	c.authorise = c.auth.authorise
	c.interpret = restError
	address := strings.TrimRight(s["uri"], "/") + "/v1/config"
	if warehouse := s["warehouse"]; warehouse != "" {
		address += "?warehouse=" + url.QueryEscape(warehouse)
	}
	var config struct {
		Defaults, Overrides settings
		Endpoints           []string
	}
	if err := c.exchange(ctx, http.MethodGet, address, nil, &config); err != nil {
		if errors.As(err, new(notFound)) && s["type"] == "" {
			err = fmt.Errorf("%w; check the uri and the warehouse, and for Unity Catalog add type: unity", err)
		}
		return nil, fmt.Errorf("asking for the configuration of the warehouse %q: %w", s["warehouse"], err)
	}
	c.settings = merged(config.Defaults, s, config.Overrides)
	c.endpoints = config.Endpoints
	c.defaults = config.Defaults
	c.own = s
	c.overrides = config.Overrides
	c.header = restHeaders(config.Defaults, s, config.Overrides)
	if err := sameServer(s["uri"], c.settings["uri"]); err != nil {
		return nil, err
	}
	c.base = strings.TrimRight(strings.TrimRight(c.settings["uri"], "/")+"/v1/"+strings.Trim(c.settings["prefix"], "/"), "/")
	return c, nil
}

// restHeaders takes each header from the last layer that has it, in whichever case.
func restHeaders(layers ...settings) http.Header {
	header := http.Header{"User-Agent": {"xlate"}, delegationHeader: {"vended-credentials"}}
	for _, layer := range layers {
		maps.Copy(header, layer.headers())
	}
	maps.DeleteFunc(header, func(_ string, values []string) bool { return values[0] == "" })
	header.Set("Content-Type", "application/json")
	return header
}

func refusesLogin(err error) bool {
	return errors.Is(err, storage.ErrExpired) || errors.Is(err, storage.ErrCredentials)
}

func (c *rest) exchange(ctx context.Context, method, address string, request, response any) (err error) {
	var body []byte
	if request != nil {
		body, err = json.Marshal(request)
		if err != nil {
			return err
		}
	}
	answer, err := c.call(ctx, method, address, c.header, body)
	if refusesLogin(err) && c.auth.forget() {
		answer, err = c.call(ctx, method, address, c.header, body)
	}
	if err == nil && response != nil && json.Unmarshal(answer, response) != nil {
		return errors.New("the answer is not that of an Iceberg REST catalog; check the uri")
	}
	return err
}

func (c *rest) failed(name Name, err error) error {
	if err == nil {
		return nil
	}
	return merged(c.settings, c.own).failed(name, err)
}

func (c *rest) namespaceURL(name Name) string {
	parts := make([]string, len(name.Namespace))
	for i, part := range name.Namespace {
		parts[i] = escapeSegment(part)
	}
	return c.base + "/namespaces/" + strings.Join(parts, cmp.Or(c.settings["namespace-separator"], "%1F"))
}

func (c *rest) tableURL(name Name) string {
	return c.namespaceURL(name) + "/tables/" + escapeSegment(name.Table)
}

// escapeSegment also escapes "+", which Java's servers take for a space.
func escapeSegment(name string) string { return strings.ReplaceAll(url.PathEscape(name), "+", "%2B") }

type loadResult struct {
	MetadataLocation string `json:"metadata-location"`
	Metadata         struct{ Location string }
	Config           settings
	Credentials      []struct {
		Prefix string
		Config settings
	} `json:"storage-credentials"`
}

func (c *rest) load(ctx context.Context, name Name) (*loadResult, error) {
	var result loadResult
	err := c.exchange(ctx, http.MethodGet, c.tableURL(name)+"?snapshots=refs", nil, &result)
	if errors.As(err, new(notFound)) || errors.Is(err, ErrNoNamespace) {
		err = ErrNoTable
	} else if err == nil && result.MetadataLocation == "" {
		err = errors.New("the catalog names no metadata file for the table")
	} else if err == nil {
		c.auth.setTableToken(c.tableURL(name), result.Config["token"])
	}
	return &result, c.failed(name, err)
}

func (c *rest) Served(ctx context.Context, name Name) ([]byte, error) {
	var result struct{ Metadata json.RawMessage }
	err := c.exchange(ctx, http.MethodGet, c.tableURL(name)+"?snapshots=all", nil, &result)
	return result.Metadata, c.failed(name, err)
}

// storageSettings prefers the credentials with the longest prefix of the table.
func (c *rest) storageSettings(result *loadResult) map[string]string {
	var vended settings
	longest := -1
	for _, credential := range result.Credentials {
		covers := func(location string) bool {
			prefix := strings.TrimRight(credential.Prefix, "/")
			return strings.HasPrefix(location, prefix) || strings.HasPrefix(storage.Canonical(location), prefix)
		}
		if (covers(result.Metadata.Location) || covers(result.MetadataLocation)) && len(credential.Prefix) > longest {
			vended = credential.Config
			longest = len(credential.Prefix)
		}
	}
	return c.trustedStorage(result.Config, vended)
}

func (c *rest) Load(ctx context.Context, name Name) (*Table, error) {
	result, err := c.load(ctx, name)
	if err != nil {
		return nil, err
	}
	renew := func(ctx context.Context) (map[string]string, error) {
		result, err := c.load(ctx, name)
		return c.storageSettings(result), err
	}
	return &Table{
		Name: name, Format: history.Iceberg, Location: result.Metadata.Location, Metadata: result.MetadataLocation,
		Vended: storage.Access{Settings: c.storageSettings(result), Renew: renew},
	}, nil
}

func (c *rest) List(ctx context.Context, namespace Name) ([]Table, error) {
	var tables []Table
	err := eachPage(func(token string) (string, error) {
		var page struct {
			Identifiers []struct{ Name string }
			Next        string `json:"next-page-token"`
		}
		address := c.namespaceURL(namespace) + "/tables"
		if token != "" {
			address += "?pageToken=" + url.QueryEscape(token)
		}
		err := c.exchange(ctx, http.MethodGet, address, nil, &page)
		for _, identifier := range page.Identifiers {
			tables = append(tables, Table{Name: namespace.Named(identifier.Name), Format: history.Iceberg})
		}
		return page.Next, err
	})
	if err != nil {
		return nil, c.failed(namespace, err)
	}
	return tables, nil
}

func (c *rest) CheckNamespace(ctx context.Context, namespace Name) error {
	_, err := c.namespaceProperties(ctx, namespace)
	return err
}

func (c *rest) namespaceProperties(ctx context.Context, namespace Name) (settings, error) {
	var result struct{ Properties settings }
	err := c.exchange(ctx, http.MethodGet, c.namespaceURL(namespace), nil, &result)
	if errors.As(err, new(notFound)) {
		err = noNamespace()
	}
	return result.Properties, c.failed(namespace.Named(""), err)
}

var errNoRegister = errors.New("the catalog cannot register existing metadata, which keeping past times takes; " +
	"use a path or another catalog as the target")

func (c *rest) Register(ctx context.Context, table Table) error {
	request := map[string]any{"name": table.Name.Table, "metadata-location": table.Metadata}
	err := c.exchange(ctx, http.MethodPost, c.namespaceURL(table.Name)+"/register", request, nil)
	if errors.As(err, new(notFound)) || errors.As(err, new(unsupported)) {
		err = fmt.Errorf("%w: %w", errNoRegister, err)
	}
	// Only a table under the name shows a lost race: a view, a dropped table's id or a location can clash too.
	if errors.As(err, new(clash)) {
		switch _, loadErr := c.load(ctx, table.Name); {
		case loadErr == nil:
			err = errTaken
		case errors.Is(loadErr, ErrNoTable):
			err = asRace(err)
		default:
			return loadErr
		}
	}
	return c.failed(table.Name, err)
}

func (c *rest) Unregister(ctx context.Context, name Name) error {
	err := c.exchange(ctx, http.MethodDelete, c.tableURL(name)+"?purgeRequested=false", nil, nil)
	if errors.As(err, new(notFound)) {
		return nil
	}
	return c.failed(name, err)
}

func (c *rest) Commit(ctx context.Context, name Name, requirements, updates []map[string]any) ([]byte, error) {
	request := map[string]any{
		"identifier": map[string]any{"namespace": name.Namespace, "name": name.Table}, "requirements": requirements, "updates": updates,
	}
	var result struct{ Metadata json.RawMessage }
	address := c.tableURL(name)
	asTable, hasToken := c.auth.forTable(ctx, address)
	err := c.exchange(asTable, http.MethodPost, address, request, &result)
	if hasToken && refusesLogin(err) {
		if _, err := c.load(ctx, name); err != nil { // which brings a new token
			return nil, err
		}
		asTable, _ = c.auth.forTable(ctx, address)
		err = c.exchange(asTable, http.MethodPost, address, request, &result)
	}
	return result.Metadata, c.failed(name, asRace(err))
}

func (c *rest) Swap(_ context.Context, _ string, table Table) error {
	return fmt.Errorf("%s: %w", table.Name, errors.ErrUnsupported)
}
