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

// isCatalogSync reports whether the file is for XTable's RunCatalogSync.
func (d *document) isCatalogSync() bool { return d.has("sourceCatalog", "targetCatalogs") }

// catalogSync reads such a file. Each target of each dataset gives a table.
func (d *document) catalogSync(flags settings, given *Catalog) []Table {
	catalogs, datasets := d.syncCatalogs()
	if given != nil && given.several == nil {
		d.problem(d.root, "this file defines its own catalogs; leave out --iceberg-catalog-config")
	}
	if flags["target"] != nil {
		d.problem(d.root, "this file names each table's targets; leave out --target")
	}
	if len(d.problems) > 0 {
		return nil
	}
	var entries []Table
	for _, item := range yamlfile.Items(datasets) {
		entries = append(entries, d.syncDataset(item, catalogs, flags)...)
	}
	if len(entries) == 0 && len(d.problems) == 0 {
		d.problem(d.root, `no table is listed, or none has the format that --to picks; add one under "datasets:"`)
	}
	defined := catalogs.defined()
	for i := range entries {
		entries[i].catalogs = defined
	}
	return entries
}

func (d *document) syncDataset(at *yaml.Node, catalogs syncCatalogs, flags settings) (entries []Table) {
	known := d.count()
	dataset := d.fields(at, "sourceCatalogTableIdentifier", "targetCatalogTableIdentifiers")
	wanted := yamlfile.Items(dataset["targetCatalogTableIdentifiers"])
	if d.count() == known && (yamlfile.IsNull(dataset["sourceCatalogTableIdentifier"]) || len(wanted) == 0) {
		d.problem(at, "a dataset needs a sourceCatalogTableIdentifier and targetCatalogTableIdentifiers; add them")
	}
	if d.count() > known {
		return nil
	}
	source := d.syncSource(dataset["sourceCatalogTableIdentifier"], catalogs.source)
	if d.count() > known {
		return nil
	}
	for _, item := range wanted {
		to, target, ok := d.syncTarget(item, catalogs)
		if !ok || flags["to"] != nil && !strings.EqualFold(flags["to"].Value, to) {
			continue
		}
		request := Table{Values: option.Values{Request: option.Request{To: to}}, Lacking: lackingTarget(source, to, target, entries)}
		if request.Lacking == "" {
			request = d.request(flags, settings{"to": scalar(to, item.Line)})
		}
		request.Source, request.Target = source, target
		if entry, ok := d.locate(item, request, "."); ok {
			entries = append(entries, entry)
		}
	}
	return entries
}

// syncSource returns a dataset's source. As in RunSync's files, the table's own metadata says all but where it is.
func (d *document) syncSource(at *yaml.Node, catalog syncCatalog) string {
	identifiers := d.fields(at, "tableIdentifier", "storageIdentifier")
	stored, named := identifiers["storageIdentifier"], identifiers["tableIdentifier"]
	switch {
	case !yamlfile.IsNull(stored): // which wins in XTable too
		return d.storedSource(stored)
	case yamlfile.IsNull(named):
		d.problem(at, "the source needs a tableIdentifier or a storageIdentifier; add one")
	case catalog.properties == nil:
		d.problem(named, "a tableIdentifier needs a sourceCatalog of the type GLUE or HMS; define one, or give a storageIdentifier")
	default:
		return d.syncName(named, catalog)
	}
	return ""
}

func (d *document) storedSource(at *yaml.Node) string {
	known := d.count()
	stored := d.fields(at, "tableFormat", "tableBasePath", "tableDataPath", "tableName", "partitionSpec", "namespace")
	from, base := strings.ToLower(d.text(stored["tableFormat"], "tableFormat")), d.text(stored["tableBasePath"], "tableBasePath")
	_, readable := tables.SourceFormat(history.Format(from))
	switch {
	case d.count() > known:
	case from == "" || base == "":
		d.problem(at, "a storageIdentifier needs a tableFormat and a tableBasePath; add them")
	case !readable:
		d.problem(stored["tableFormat"], "%s", unreadable(from))
	}
	return from + ":" + base
}

// syncTarget returns a target's format and name. The name is empty for the catalog STORAGE, which stands for the default place.
func (d *document) syncTarget(at *yaml.Node, catalogs syncCatalogs) (to, target string, ok bool) {
	known := d.count()
	fields := d.fields(at, "catalogId", "tableFormat", "tableIdentifier")
	id := d.text(fields["catalogId"], "catalogId")
	to = strings.ToLower(d.text(fields["tableFormat"], "tableFormat"))
	catalog, defined := catalogs.targets[id]
	switch {
	case d.count() > known:
	case id == "" || to == "":
		d.problem(at, "a target needs a catalogId and a tableFormat; add them")
	case !defined:
		d.problem(fields["catalogId"], "targetCatalogs has no catalogId %q; define it there", id)
	case !slices.Contains(xtableFormats, to):
		d.problem(fields["tableFormat"], "%s", noSuchFormat(to))
	case catalog.properties == nil:
	case yamlfile.IsNull(fields["tableIdentifier"]):
		d.problem(at, `the target has no name; add "tableIdentifier: {hierarchicalId: DATABASE.TABLE}"`)
	default:
		target = d.syncName(fields["tableIdentifier"], catalog)
	}
	return to, target, d.count() == known
}

// syncName reads a tableIdentifier. XTable's clients for Glue and Hive pass over the first of three names.
func (d *document) syncName(at *yaml.Node, catalog syncCatalog) string {
	known := d.count()
	id := d.text(d.fields(at, "hierarchicalId", "partitionSpec")["hierarchicalId"], "hierarchicalId")
	names := strings.Split(id, ".")
	if len(names) < 2 || len(names) > 3 || slices.Contains(names, "") || strings.ContainsAny(id, "/{}") {
		if d.count() == known {
			d.problem(at, "the hierarchicalId is %q; give DATABASE.TABLE", id)
		}
		return ""
	}
	database, table := names[len(names)-2], names[len(names)-1]
	return catalogScheme + catalog.id + "/" + catalogEscaper.Replace(database) + "." + catalogEscaper.Replace(table)
}

// lackingTarget says why xlate cannot give a source one of its targets, beside the earlier ones.
func lackingTarget(source, to, target string, earlier []Table) string {
	from, _ := tables.CutFormat(source)
	format, err := targets.Lookup(to)
	switch {
	case err != nil:
		return fmt.Sprintf("xlate does not write %s tables; take this target out", inCapitals(to))
	case string(from) == to:
		return fmt.Sprintf("the source is a %s table already, and xlate registers only its own translations; take this target out",
			inCapitals(to))
	case target == "":
		return ""
	case format.Info().NoCatalog:
		return fmt.Sprintf("xlate enters no %s table in a catalog; give this target a catalog of the type STORAGE, and register it yourself",
			inCapitals(to))
	}
	first := slices.IndexFunc(earlier, func(t Table) bool { return t.To == to && t.Lacking == "" })
	if first < 0 || hasOwnFolderInCatalog(to) {
		return ""
	}
	return fmt.Sprintf("a source has one %s log, which the entry for %s writes. Once that is applied, "+
		"take this target out and give the log its second name with: xlate plan %s --to %s --target %s --iceberg-catalog-config CONFIG",
		inCapitals(to), earlier[first].Destination, source, to, target)
}
