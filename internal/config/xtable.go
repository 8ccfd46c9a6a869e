package config

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/option"
	"github.com/xlate-tables/xlate/internal/tables"
	"github.com/xlate-tables/xlate/internal/targets"
	"github.com/xlate-tables/xlate/internal/yamlfile"
)

// xtableFormats are the names that XTable knows, whatever xlate makes of them.
var xtableFormats = []string{"iceberg", "delta", "hudi", "paimon"}

// catalogFormat is that of the tables in XTable's catalog file.
const catalogFormat = "iceberg"

// isRunSync reports whether the file is the dataset file of XTable's RunSync.
func (d *document) isRunSync() bool { return d.has("datasets", "sourceFormat", "targetFormats") }

// xtableDatasets reads the dataset file of XTable's RunSync. Each dataset gives
// a table for each target format. Its partitionSpec and tableDataPath go
// unused, since the table's own metadata says both.
func (d *document) xtableDatasets(flags settings, catalog *Catalog) []Table {
	top := d.fields(d.root, "sourceFormat", "targetFormats", "datasets")
	from := strings.ToLower(d.text(top["sourceFormat"], "sourceFormat"))
	formats := d.xtableTargets(top, from, flags["to"])
	if catalog != nil && catalog.several != nil {
		d.problem(d.root, "this is for RunSync, and --iceberg-catalog-config names a file for RunCatalogSync; give one with a catalogImpl")
	}
	if len(d.problems) > 0 {
		return nil
	}
	var entries []Table
	for _, item := range yamlfile.Items(top["datasets"]) {
		known := len(d.problems)
		dataset := d.fields(item, "tableBasePath", "tableDataPath", "tableName", "namespace", "partitionSpec")
		if d.text(dataset["tableBasePath"], "tableBasePath") == "" {
			if len(d.problems) == known {
				d.problem(item, `the dataset has no location; add "tableBasePath: LOCATION"`)
			}
			continue
		}
		for _, to := range formats {
			if entry, ok := d.xtableDataset(item, dataset, from, to, flags, catalog); ok {
				entries = append(entries, entry)
			}
		}
	}
	return entries
}

// xtableTargets returns the target formats, or only the one that --to picks.
func (d *document) xtableTargets(top settings, from string, picked *yaml.Node) []string {
	var formats []string
	for _, item := range yamlfile.Items(top["targetFormats"]) {
		for _, to := range option.SplitList(strings.ToLower(d.text(item, "targetFormats"))) {
			if !slices.Contains(xtableFormats, to) {
				d.problem(item, "%s", noSuchFormat(to))
			} else if to != from && !slices.Contains(formats, to) {
				formats = append(formats, to)
			}
		}
	}
	if picked != nil {
		formats = []string{strings.ToLower(picked.Value)}
	}
	_, readable := tables.SourceFormat(history.Format(from))
	possible := targets.Of(history.Format(from))
	switch {
	case len(d.problems) > 0:
	case from == "":
		d.problem(d.root, `the source format is missing; add "sourceFormat:" with %s`, inCapitals(tables.Titles("or")))
	case !readable:
		d.problem(top["sourceFormat"], "%s", unreadable(from))
	case len(formats) == 0:
		d.problem(d.root, `there is no other format to write; add "targetFormats: [%s]"`, inCapitals(possible[0]))
	case !slices.ContainsFunc(formats, func(to string) bool { return slices.Contains(possible, to) }):
		d.problem(d.root, "%s", lacking(from, strings.Join(formats, " or ")))
	}
	return formats
}

// inCapitals spells the formats in a phrase as XTable does.
func inCapitals(phrase string) string {
	return strings.NewReplacer(" OR ", " or ", " AND ", " and ").Replace(strings.ToUpper(phrase))
}

func noSuchFormat(name string) string {
	return fmt.Sprintf("there is no format %q; the nearest is %s", inCapitals(name), inCapitals(nearest(name, xtableFormats)))
}

func unreadable(from string) string {
	return fmt.Sprintf("xlate does not read %s tables; it reads %s", inCapitals(from), inCapitals(tables.Titles("and")))
}

func lacking(from, to string) string {
	possible := targets.Of(history.Format(from))
	return fmt.Sprintf("xlate does not translate %s to %s, only to %s; plan with --to %s",
		inCapitals(from), inCapitals(to), inCapitals(strings.Join(possible, " or ")), possible[0])
}

func (d *document) xtableDataset(at *yaml.Node, dataset settings, from, to string, flags settings, catalog *Catalog) (Table, bool) {
	base := d.text(dataset["tableBasePath"], "tableBasePath")
	// XTable resolves relative paths against the working directory.
	if !slices.Contains(targets.Of(history.Format(from)), to) {
		entry, ok := d.locate(at, Table{Values: option.Values{Request: option.Request{Source: from + ":" + base, To: to}}}, ".")
		entry.Lacking = lacking(from, to)
		return entry, ok
	}
	request := d.request(flags, settings{"to": scalar(to, at.Line)})
	request.Source = from + ":" + base
	if catalog != nil && (from == catalogFormat || to == catalogFormat) {
		namespace, name := d.text(dataset["namespace"], "namespace"), d.text(dataset["tableName"], "tableName")
		if name == "" || namespace == "" && catalog.warehouse == "" {
			d.problem(at, "a table in the catalog %s needs a tableName and a namespace; add them", catalog.Name)
			return Table{}, false
		}
		if catalog.warehouse != "" && (strings.Trim(name, ".") == "" || strings.ContainsAny(name, `/\`)) {
			d.problem(at, "the tableName %q would lead out of its namespace's folder; give a plain name", name)
			return Table{}, false
		}
		if from == catalogFormat {
			request.Source = from + ":" + catalog.table(namespace, name)
			request.Target = base
		} else {
			request.Target = catalog.table(namespace, name)
		}
	}
	return d.locate(at, request, ".")
}
