package config

import (
	"cmp"
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/xlate-tables/xlate/internal/catalog"
	"github.com/xlate-tables/xlate/internal/yamlfile"
)

// Catalogs holds the properties of the catalogs that a file defines, by name.
type Catalogs map[string]map[string]string

// CatalogsOf returns those that the config of some tables defines. Only XTable's for RunCatalogSync has any.
func CatalogsOf(entries []Table) Catalogs {
	if len(entries) == 0 {
		return nil
	}
	return entries[0].catalogs
}

// In returns a context that knows the catalogs by their names.
func (c Catalogs) In(ctx context.Context) context.Context {
	for name, properties := range c {
		ctx = catalog.With(ctx, name, properties)
	}
	return ctx
}

// syncCatalog is a catalog of a file for RunCatalogSync. Its properties are xlate's, and nil for the type STORAGE.
type syncCatalog struct {
	id         string
	properties map[string]string
}

type syncCatalogs struct {
	source  syncCatalog
	targets map[string]syncCatalog
}

func (s syncCatalogs) defined() Catalogs {
	all := Catalogs{}
	for _, c := range append(slices.Collect(maps.Values(s.targets)), s.source) {
		if c.properties != nil {
			all[c.id] = c.properties
		}
	}
	return all
}

// syncKind is one of XTable's types of catalog.
type syncKind struct {
	// name is the catalogType, and kind xlate's word for it.
	name, kind string
	classes    []string
	// keys maps XTable's properties to xlate's, or to "" for one that changes nothing here.
	keys map[string]string
}

const (
	gluePrefix          = "externalCatalog.glue."
	hivePrefix          = "externalCatalog.hms."
	credentialsClass    = gluePrefix + "credentialsProviderClass"
	defaultCredentials  = "software.amazon.awssdk.auth.credentials.DefaultCredentialsProvider"
	credentialsSettings = gluePrefix + "credentials.provider."
	storageKind         = "STORAGE"
)

var syncKinds = []syncKind{{
	name: "GLUE", kind: "glue",
	classes: []string{"org.apache.xtable.glue.GlueCatalogSyncClient", "org.apache.xtable.glue.GlueCatalogConversionSource"},
	keys:    withHudiKeys(gluePrefix, map[string]string{"catalogId": "glue.id", "region": "glue.region", "credentialsProviderClass": ""}),
}, {
	name: "HMS", kind: "hive",
	classes: []string{"org.apache.xtable.hms.HMSCatalogSyncClient", "org.apache.xtable.hms.HMSCatalogConversionSource"},
	keys:    withHudiKeys(hivePrefix, map[string]string{"serverUrl": "uri"}),
}, {
	name: storageKind,
}}

// withHudiKeys prefixes keys, and adds those that only shape the entries of Hudi tables, of which xlate makes none.
func withHudiKeys(prefix string, keys map[string]string) map[string]string {
	all := map[string]string{}
	for _, key := range []string{"schema_string_length_thresh", "partition_extractor_class", "max_partitions_per_request"} {
		all[prefix+key] = ""
	}
	for key, own := range keys {
		all[prefix+key] = own
	}
	return all
}

// syncCatalogs reads the top of a file for RunCatalogSync.
func (d *document) syncCatalogs() (catalogs syncCatalogs, datasets *yaml.Node) {
	top := d.fields(d.root, "sourceCatalog", "targetCatalogs", "datasets", "catalogConfig")
	if !yamlfile.IsNull(top["catalogConfig"]) {
		d.problem(top["catalogConfig"], "neither XTable nor xlate uses catalogConfig; move its settings to sourceCatalog or targetCatalogs")
	}
	// xlate has one set of names for both sides, in which case does not count.
	byName := map[string]syncCatalog{}
	if !yamlfile.IsNull(top["sourceCatalog"]) {
		catalogs.source = d.syncCatalog(top["sourceCatalog"], "catalogConversionSourceImpl")
	}
	if catalogs.source.properties != nil {
		byName[strings.ToLower(catalogs.source.id)] = catalogs.source
	}
	catalogs.targets = map[string]syncCatalog{}
	for _, item := range yamlfile.Items(top["targetCatalogs"]) {
		known := d.count()
		target := d.syncCatalog(item, "catalogSyncClientImpl")
		name := strings.ToLower(target.id)
		if other, taken := byName[name]; taken && d.count() == known && !maps.Equal(other.properties, target.properties) {
			d.problem(item, "another catalog, with other settings, has the catalogId %q; give each its own", other.id)
		}
		byName[name] = target
		catalogs.targets[target.id] = target
	}
	return catalogs, top["datasets"]
}

var catalogName = regexp.MustCompile(`^[^/:@{}\p{Cc}]+$`)

// syncCatalog reads a catalog. As in XTable, a class counts only where there is no catalogType.
func (d *document) syncCatalog(at *yaml.Node, classKey string) syncCatalog {
	known := d.count()
	fields := d.fields(at, "catalogId", "catalogType", "catalogSyncClientImpl", "catalogConversionSourceImpl", "catalogProperties")
	id := d.text(fields["catalogId"], "catalogId")
	name, class := d.text(fields["catalogType"], "catalogType"), d.text(fields[classKey], classKey)
	kind := slices.IndexFunc(syncKinds, func(k syncKind) bool {
		return strings.EqualFold(k.name, name) || name == "" && slices.Contains(k.classes, class)
	})
	switch {
	case d.count() > known:
	case id == "":
		d.problem(at, `the catalog has no name; add "catalogId: NAME"`)
	case !catalogName.MatchString(id):
		d.problem(at, "the catalogId is %q; give a name without slashes, colons, braces or @", id)
	case name == "" && class == "":
		d.problem(at, `the catalog %s has no type; add "catalogType:" with GLUE, HMS or STORAGE`, id)
	case kind < 0:
		d.problem(at, "xlate has no client for %s; give the catalogType GLUE, HMS or STORAGE", cmp.Or(name, class))
	default:
		return syncCatalog{id, d.syncProperties(at, fields["catalogProperties"], syncKinds[kind])}
	}
	return syncCatalog{id: id}
}

// syncProperties maps XTable's own properties. Any other is taken as one of xlate's, which the catalog follows or refuses when it opens.
// No problem repeats a value, which may be a secret.
func (d *document) syncProperties(at, mapping *yaml.Node, kind syncKind) map[string]string {
	known := d.count()
	properties := map[string]string{}
	for _, p := range d.catalogOptions(mapping) {
		key, value := p.Key.Value, p.Value.Value
		own, isKnown := kind.keys[key]
		if !isKnown {
			own = key
		}
		switch {
		case value == "":
		case kind.name == storageKind:
			d.problem(p.Key, "a catalog of the type STORAGE takes no properties; give the store's settings in the environment")
		case key == credentialsClass && value != defaultCredentials, strings.HasPrefix(key, credentialsSettings):
			d.problem(p.Key, "%s is for a Java class, which xlate cannot load; give glue.profile-name, glue.role-arn, "+
				"or glue.access-key-id with glue.secret-access-key, or leave it out for AWS's default chain", key)
		case !isKnown && strings.HasPrefix(folded(key), "externalcatalog"):
			d.problem(p.Key, "%s has no property %q; the nearest is %q", kind.name, key, nearest(key, slices.Sorted(maps.Keys(kind.keys))))
		case own == "type" || properties[own] != "":
			d.problem(p.Key, "%s says again what another key does; keep one", key)
		case own != "":
			properties[own] = value
		}
	}
	if kind.name == storageKind {
		return nil
	}
	if address := hivePrefix + "serverUrl"; kind.keys[address] != "" && properties["uri"] == "" && d.count() == known {
		d.problem(at, `the metastore has no address; add "%s: thrift://HOST:PORT" under catalogProperties`, address)
	}
	properties["type"] = kind.kind
	return properties
}
