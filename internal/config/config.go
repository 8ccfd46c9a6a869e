// Package config reads the list of a batch's tables, from xlate's own YAML or from Apache XTable's.
package config

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	jsonv1 "github.com/go-json-experiment/json/v1"
	"go.yaml.in/yaml/v3"

	"github.com/xlate-tables/xlate/internal/option"
	"github.com/xlate-tables/xlate/internal/targets"
	"github.com/xlate-tables/xlate/internal/yamlfile"
	"github.com/xlate-tables/xlate/plans"
)

// Table is one entry of a config.
type Table struct {
	// Values has its locations absolute and canonical.
	option.Values
	// Destination is where the table will be written, as far as the config tells.
	Destination string
	// Lacking, if set, says that xlate has no such translation.
	Lacking string

	at *yaml.Node
	// template is the target as it was typed.
	template string
	catalogs Catalogs
}

// Fingerprint is equal for entries that ask for the same. It does not change
// with the clock, even where an entry says "since: 30 days ago".
func (t Table) Fingerprint() []byte {
	t.Since = time.Time{}
	// Unset fields are left out, so that a release with more options gives the same.
	data, _ := json.Marshal(t, json.OmitZeroStructFields(true), jsonv1.FormatDurationAsNano(true)) // plain data always marshals
	return append(data, t.SinceText...)
}

// Overrides is what the command line adds to a config.
type Overrides struct {
	// Flags take the place of the config's defaults, by key.
	Flags map[string][]string
	// Catalog holds the Iceberg tables of an XTable config.
	Catalog *Catalog
}

// Load reads a config. Its error lists each mistake with its line, and wraps plans.ErrUsage.
func Load(path string, overrides Overrides) ([]Table, error) {
	d, err := readDocument(path)
	if err != nil {
		return nil, err
	}
	flags := flagSettings(overrides.Flags)
	var entries []Table
	switch {
	case d.isCatalogSync():
		entries = d.catalogSync(flags, overrides.Catalog)
	case d.has("catalogImpl"):
		d.problem(d.root, "this describes a catalog; give it with --iceberg-catalog-config, and the list of tables with --config")
	case d.isRunSync():
		entries = d.xtableDatasets(flags, overrides.Catalog)
	default:
		entries = d.tables(flags)
	}
	if len(entries) == 0 && len(d.problems) == 0 {
		d.problem(d.root, `no table is listed; add "tables:" and a line "- source: LOCATION" for each`)
	}
	d.checkDestinations(entries)
	d.checkCutovers(entries)
	if err := d.err(); err != nil {
		return nil, err
	}
	return entries, nil
}

func scalar(text string, line int) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text, Line: line}
}

// has reports whether the file has one of these keys at its top.
func (d *document) has(keys ...string) bool {
	return d.root.Kind == yaml.MappingNode && slices.ContainsFunc(d.pairs(d.root), func(p yamlfile.Pair) bool {
		return slices.ContainsFunc(keys, func(key string) bool { return folded(key) == folded(p.Key.Value) })
	})
}

// topFields reads the top of one of xlate's own configs.
func (d *document) topFields() settings {
	for _, p := range d.pairs(d.root) {
		if slices.Contains(Keys(), p.Key.Value) || p.Key.Value == "source" {
			d.problem(p.Key, "%q belongs to an entry of tables, or under defaults; indent it there", p.Key.Value)
			return nil
		}
	}
	return d.fields(d.root, "tables", "defaults", neverAddKey, "format_version")
}

func (d *document) tables(flags settings) []Table {
	top := d.topFields()
	d.neverAdd(top[neverAddKey]) // which only discover uses
	if version := d.text(top["format_version"], "format_version"); version != "" && version != plans.FormatVersion {
		d.problem(top["format_version"],
			"format_version is %q, and this xlate reads version %s; upgrade xlate",
			version, plans.FormatVersion)
	}
	defaults := settings{}
	if top["defaults"] != nil {
		defaults = d.fields(top["defaults"], Keys()...)
	}
	maps.Copy(defaults, flags)
	for _, o := range options {
		d.set(new(Table), o, defaults[o.Name]) // a default that no table uses is checked too
	}
	var entries []Table
	for _, item := range yamlfile.Items(top["tables"]) {
		if entry, ok := d.table(item, defaults); ok {
			entries = append(entries, entry)
		}
	}
	return entries
}

// table reads an entry, which is a source alone or a mapping.
func (d *document) table(item *yaml.Node, defaults settings) (Table, bool) {
	known := d.count()
	own := settings{"source": item}
	if yamlfile.Resolved(item).Kind != yaml.ScalarNode {
		own = d.fields(item, append(Keys(), "source")...)
	}
	request := d.request(defaults, own)
	request.Source = d.text(own["source"], "source")
	switch {
	case d.count() > known:
	case request.Source == "":
		d.problem(item, `the entry has no source; add "source: LOCATION"`)
	case strings.HasPrefix(request.Source, "source:"):
		d.problem(item, `put a space after "source:"`)
	case request.To == "" && known == 0:
		d.problem(item, `the entry has no target format; add "to: %s", here or under defaults`, strings.Join(targets.Names(), `" or "to: `))
	case !request.CutsOver && request.Cutover != option.Cutover{}:
		d.problem(item, `retain and open-to-writers go with "cutover: true"; add it, or take them out`)
	case request.To != "":
		return d.locate(item, request, filepath.Dir(d.path))
	}
	return Table{}, false
}
