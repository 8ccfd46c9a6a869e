package config

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/xlate-tables/xlate/internal/catalog"
	"github.com/xlate-tables/xlate/internal/connect"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/internal/yamlfile"
)

// Catalog is the Iceberg catalog of an XTable user.
type Catalog struct {
	Name string
	// Properties have Java's keys, and the type. They are nil for a Hadoop catalog, which is only a folder.
	Properties map[string]string

	warehouse string
	// storage holds the settings for a Hadoop catalog's warehouse.
	storage map[string]string
	// several is set in place of all else for a file of RunCatalogSync.
	several Catalogs
}

var catalogTypes = map[string]string{
	"org.apache.iceberg.rest.RESTCatalog":     "rest",
	"org.apache.iceberg.aws.glue.GlueCatalog": "glue",
	"org.apache.iceberg.hive.HiveCatalog":     "hive",
	"org.apache.iceberg.jdbc.JdbcCatalog":     "sql",
	"org.apache.iceberg.hadoop.HadoopCatalog": "hadoop",
}

// fileIOs are Iceberg's own ways to reach a store, for which xlate's clients stand in.
var fileIOs = []string{
	"org.apache.iceberg.aws.s3.S3FileIO", "org.apache.iceberg.gcp.gcs.GCSFileIO", "org.apache.iceberg.azure.adlsv2.ADLSFileIO",
	"org.apache.iceberg.io.ResolvingFileIO", "org.apache.iceberg.hadoop.HadoopFileIO",
}

var (
	hadoopOption     = regexp.MustCompile(`^(spark\.)?(hadoop\.)?fs\.`)
	encryptionOption = regexp.MustCompile(`^(table-(default|override)\.)?(encryption|kms|azure\.keyvault)\.`)
	// storeOption also finds the names that no store owns, for a capital letter or another tool's prefix.
	storeOption = regexp.MustCompile(`(?i)^((s3a?|gc?s|adls|azure|aws)[._-]|client\.)`)
)

// checkStorageOption refuses what would leave files less protected than the option asks.
func checkStorageOption(key, value string) error {
	switch {
	case value == "":
		return nil
	case key == "io-impl" && !slices.Contains(fileIOs, value):
		return errors.New("io-impl names a Java class that xlate cannot load; if it adds no encryption or login of its own, leave it out")
	case hadoopOption.MatchString(key) && storage.IsWeighty(key):
		return fmt.Errorf("%s is one of Hadoop's settings, which xlate does not read; use a key of docs/storage.md", key)
	case encryptionOption.MatchString(key):
		return fmt.Errorf("%s is for Iceberg's own encryption of tables, which xlate does not write; "+
			"leave it out, and have the store encrypt, as with s3.sse.type", key)
	case storeOption.MatchString(key) && storage.IsWeighty(key) && len(storage.OfStores(map[string]string{key: value})) == 0:
		return fmt.Errorf("%s is unknown, and seems to be about identity, encryption or access; use a key of docs/storage.md", key)
	default:
		return storage.CheckSetting(key, value)
	}
}

// catalogOptions lists a catalog's settings, and checks those for its store. An empty one has no text, however it is spelled.
func (d *document) catalogOptions(mapping *yaml.Node) []yamlfile.Pair {
	if mapping == nil {
		return nil
	}
	options := d.pairs(mapping)
	for i, p := range options {
		if p.Value.Kind != yaml.ScalarNode {
			d.problem(p.Value, "%s takes one value; write nested keys with dots", p.Key.Value)
		}
		if yamlfile.IsNull(p.Value) {
			options[i].Value = scalar("", p.Value.Line)
		}
		if err := checkStorageOption(p.Key.Value, options[i].Value.Value); err != nil {
			d.problem(p.Key, "%v", err)
		}
	}
	return options
}

// LoadCatalog reads the file that XTable takes as --icebergCatalogConfig, or the catalogs of one for RunCatalogSync.
// No error repeats an option's value, which may be a secret.
func LoadCatalog(path string) (*Catalog, error) {
	d, err := readDocument(path)
	if err != nil {
		return nil, err
	}
	if d.isCatalogSync() {
		catalogs, _ := d.syncCatalogs()
		return &Catalog{several: catalogs.defined()}, d.err()
	}
	top := d.fields(d.root, "catalogImpl", "catalogName", "catalogOptions")
	class, name := d.text(top["catalogImpl"], "catalogImpl"), d.text(top["catalogName"], "catalogName")
	properties := map[string]string{}
	for _, p := range d.catalogOptions(top["catalogOptions"]) {
		properties[p.Key.Value] = p.Value.Value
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
		return &Catalog{Name: name, warehouse: properties["warehouse"], storage: storage.OfStores(properties)}, nil
	default:
		properties["type"] = kind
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
	if err != nil {
		return ctx, nil, err
	}
	ctx = defined.several.In(ctx)
	if defined.Properties != nil {
		ctx = catalog.With(ctx, defined.Name, defined.Properties)
	}
	if len(defined.storage) > 0 {
		ctx = connect.Ensure(ctx)
		storage.From(ctx).Admit(defined.warehouse, storage.Access{Settings: defined.storage})
	}
	return ctx, defined, nil
}
