package config

import (
	"cmp"
	"context"
	"strings"

	"github.com/xlate-tables/xlate/internal/catalog"
	"github.com/xlate-tables/xlate/internal/storage"
)

// Catalog is the Iceberg catalog of an XTable user.
type Catalog struct {
	Name string
	// Properties have the keys of .pyiceberg.yaml. They are nil for a Hadoop catalog, which is only a folder.
	Properties map[string]string

	warehouse string
}

var catalogTypes = map[string]string{
	"org.apache.iceberg.rest.RESTCatalog":     "rest",
	"org.apache.iceberg.aws.glue.GlueCatalog": "glue",
	"org.apache.iceberg.hive.HiveCatalog":     "hive",
	"org.apache.iceberg.jdbc.JdbcCatalog":     "sql",
	"org.apache.iceberg.hadoop.HadoopCatalog": "hadoop",
}

// pythonKeys holds the properties that Iceberg's Java library spells in another way.
var pythonKeys = map[string]string{
	"rest.access-key-id":     "client.access-key-id",
	"rest.secret-access-key": "client.secret-access-key",
	"rest.session-token":     "client.session-token",
}

// LoadCatalog reads the file that XTable takes as --icebergCatalogConfig.
// No error repeats an option's value, which may be a secret.
func LoadCatalog(path string) (*Catalog, error) {
	d, err := readDocument(path)
	if err != nil {
		return nil, err
	}
	top := d.fields(d.root, "catalogImpl", "catalogName", "catalogOptions")
	class, name := d.text(top["catalogImpl"], "catalogImpl"), d.text(top["catalogName"], "catalogName")
	properties := map[string]string{}
	if options := top["catalogOptions"]; options != nil {
		for _, p := range d.pairs(options) {
			if p.value.Content != nil {
				d.problem(p.value, "%s takes one value; write nested keys with dots", p.key.Value)
			}
			properties[cmp.Or(pythonKeys[p.key.Value], p.key.Value)] = p.value.Value
		}
	}
	switch kind := catalogTypes[class]; {
	case len(d.problems) > 0:
	case class == "" || name == "":
		d.problem(d.root, "a catalog needs a catalogImpl and a catalogName; add them")
	case kind == "":
		d.problem(top["catalogImpl"],
			"xlate has no client for %s; it has RESTCatalog, GlueCatalog, HiveCatalog, JdbcCatalog and HadoopCatalog. "+
				"Use the catalog's REST endpoint, if it has one",
			class)
	case kind == "hadoop" && properties["warehouse"] == "":
		d.problem(d.root, `a HadoopCatalog needs "warehouse: LOCATION" under catalogOptions`)
	case kind == "hadoop":
		return &Catalog{Name: name, warehouse: properties["warehouse"]}, nil
	default:
		properties["type"] = kind
		if strings.EqualFold(properties["rest.auth.type"], "sigv4") {
			properties["rest.sigv4-enabled"] = "true"
		}
		return &Catalog{Name: name, Properties: properties}, nil
	}
	return nil, d.err()
}

// table is the reference of one of the catalog's tables.
func (c *Catalog) table(namespace, name string) string {
	if c.warehouse != "" {
		levels := strings.FieldsFunc(namespace, func(r rune) bool { return r == '.' })
		return storage.Join(c.warehouse, append(levels, name)...)
	}
	return catalogScheme + c.Name + "/" + namespace + "." + catalogEscaper.Replace(name)
}

// WithCatalog loads an XTable catalog file, if one is given, and returns a context that knows the catalog by its name.
func WithCatalog(ctx context.Context, file string) (context.Context, *Catalog, error) {
	if file == "" {
		return ctx, nil, nil
	}
	defined, err := LoadCatalog(file)
	if err == nil && defined.Properties != nil {
		ctx = catalog.With(ctx, defined.Name, defined.Properties)
	}
	return ctx, defined, err
}
