package config

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/xlate-tables/xlate/translate"
)

// translations lists the target formats of each source format.
var translations = map[string]string{"delta": "iceberg", "iceberg": "delta", "hudi": "iceberg"}

// TargetFormat is the format to which xlate translates a source format.
func TargetFormat(source string) string { return translations[source] }

// xtableDatasets reads the dataset file of XTable's RunSync. Each dataset gives
// a table for each target format. Its partitionSpec and tableDataPath go
// unused, since the table's own metadata says both.
func (d *document) xtableDatasets(flags settings, catalog *Catalog) []Table {
	top := d.fields(d.root, "sourceFormat", "targetFormats", "datasets")
	from := strings.ToLower(d.text(top["sourceFormat"], "sourceFormat"))
	targets := d.xtableTargets(top, from, flags["to"])
	if len(d.problems) > 0 {
		return nil
	}
	var entries []Table
	for _, item := range items(top["datasets"]) {
		known := len(d.problems)
		dataset := d.fields(item, "tableBasePath", "tableDataPath", "tableName", "namespace", "partitionSpec")
		if d.text(dataset["tableBasePath"], "tableBasePath") == "" {
			if len(d.problems) == known {
				d.problem(item, `the dataset has no location; add "tableBasePath: LOCATION"`)
			}
			continue
		}
		for _, to := range targets {
			if entry, ok := d.xtableDataset(item, dataset, from, to, flags, catalog); ok {
				entries = append(entries, entry)
			}
		}
	}
	return entries
}

// xtableTargets returns the target formats, or only the one that --to picks.
func (d *document) xtableTargets(top settings, from string, picked *yaml.Node) []string {
	var targets []string
	for _, item := range items(top["targetFormats"]) {
		for _, to := range SplitList(strings.ToLower(d.text(item, "targetFormats"))) {
			if known := []string{"iceberg", "delta", "hudi", "paimon"}; !slices.Contains(known, to) {
				d.problem(item, "there is no format %q; the nearest is %s", strings.ToUpper(to), strings.ToUpper(nearest(to, known)))
			} else if to != from && !slices.Contains(targets, to) {
				targets = append(targets, to)
			}
		}
	}
	if picked != nil {
		targets = []string{strings.ToLower(picked.Value)}
	}
	switch {
	case len(d.problems) > 0:
	case from == "":
		d.problem(d.root, `the source format is missing; add "sourceFormat:" with DELTA, ICEBERG or HUDI`)
	case translations[from] == "":
		d.problem(top["sourceFormat"], "xlate does not read %s tables; it reads DELTA, ICEBERG and HUDI", strings.ToUpper(from))
	case len(targets) == 0:
		d.problem(d.root, `there is no other format to write; add "targetFormats: [%s]"`, strings.ToUpper(translations[from]))
	case !slices.Contains(targets, translations[from]):
		d.problem(d.root, "%s", lacking(from, strings.Join(targets, " or ")))
	}
	return targets
}

func lacking(from, to string) string {
	return fmt.Sprintf("xlate does not translate %s to %s, only to %s; plan with --to %s",
		strings.ToUpper(from), strings.ToUpper(to), strings.ToUpper(translations[from]), translations[from])
}

func (d *document) xtableDataset(at *yaml.Node, dataset settings, from, to string, flags settings, catalog *Catalog) (Table, bool) {
	base := d.text(dataset["tableBasePath"], "tableBasePath")
	// XTable resolves relative paths against the working directory.
	if to != translations[from] {
		entry, ok := d.locate(at, Table{Request: translate.Request{Source: from + ":" + base, To: to}}, ".")
		entry.Lacking = lacking(from, to)
		return entry, ok
	}
	request := d.request(flags, settings{"to": scalar(to, at.Line)})
	request.Source = from + ":" + base
	if catalog != nil {
		namespace, name := d.text(dataset["namespace"], "namespace"), d.text(dataset["tableName"], "tableName")
		if name == "" || namespace == "" && catalog.warehouse == "" {
			d.problem(at, "a table in the catalog %s needs a tableName and a namespace; add them", catalog.Name)
			return Table{}, false
		}
		if catalog.warehouse != "" && (strings.Trim(name, ".") == "" || strings.ContainsAny(name, `/\`)) {
			d.problem(at, "the tableName %q would lead out of its namespace's folder; give a plain name", name)
			return Table{}, false
		}
		if from == "iceberg" {
			request.Source, request.Target = "iceberg:"+catalog.table(namespace, name), base
		} else {
			request.Target = catalog.table(namespace, name)
		}
	}
	return d.locate(at, request, ".")
}
