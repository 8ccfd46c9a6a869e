package catalog

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/xlate-tables/xlate/internal/limit"
	"github.com/xlate-tables/xlate/internal/storage"
)

const (
	configName        = ".pyiceberg.yaml"
	environmentPrefix = "pyiceberg_catalog__"
)

// settings are a catalog's properties, with nested keys joined by dots.
type settings map[string]string

func (s settings) isTrue(key string) bool {
	on, _ := storage.ParseSwitch(s[key])
	return on
}

func isFalse(value string) bool {
	on, ok := storage.ParseSwitch(value)
	return ok && !on
}

// configured returns the settings that .pyiceberg.yaml and PYICEBERG_* give a catalog.
func configured(name string) (settings, error) {
	name = strings.ToLower(name)
	catalogs, file, err := readConfig()
	if err != nil {
		return nil, fmt.Errorf("%w: %s: %w", ErrConfig, file, err)
	}
	addEnvironment(catalogs, name)
	if found := catalogs[name]; found != nil {
		return found, nil
	}
	known := "none is defined"
	if len(catalogs) > 0 {
		known = "there are " + strings.Join(slices.Sorted(maps.Keys(catalogs)), ", ")
	}
	return nil, fmt.Errorf("%w: no catalog is called %s (%s); define it in %s, or set PYICEBERG_CATALOG__%s__URI",
		ErrConfig, name, known, cmp.Or(file, "~/"+configName), strings.ToUpper(strings.ReplaceAll(name, "-", "_")))
}

// readConfig reads the first file that says anything, where PyIceberg looks.
func readConfig() (catalogs map[string]settings, file string, err error) {
	home, _ := os.UserHomeDir() // a job may have none
	for _, dir := range []string{os.Getenv("PYICEBERG_HOME"), home, "."} {
		file = filepath.Join(dir, configName)
		data, err := limit.ReadFile(file, limit.Config)
		if dir == "" || errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if errors.Is(err, limit.ErrPast) {
			return nil, file, fmt.Errorf("it is %w; keep only the catalogs' settings in it", limit.PastBytes(limit.Config))
		}
		if err == nil {
			catalogs, err = parseConfig(data)
		}
		if err != nil || catalogs != nil {
			return catalogs, file, err
		}
	}
	return map[string]settings{}, "", nil
}

// addEnvironment takes an underscore for a hyphen, unless the wanted catalog has one there too.
func addEnvironment(catalogs map[string]settings, wanted string) {
	for _, variable := range os.Environ() {
		key, value, _ := strings.Cut(variable, "=")
		key, ok := strings.CutPrefix(strings.ToLower(key), environmentPrefix)
		name, key, named := strings.Cut(key, "__")
		if !ok || !named {
			continue
		}
		name = strings.ReplaceAll(name, "_", "-")
		if name == strings.ReplaceAll(wanted, "_", "-") {
			name = wanted
		}
		if catalogs[name] == nil {
			catalogs[name] = settings{}
		}
		catalogs[name][strings.NewReplacer("__", ".", "_", "-").Replace(key)] = value
	}
}

// kind returns the catalog's type: as stated, or as its class or URI implies.
func (s settings) kind(name string) (string, error) {
	kind := strings.ToLower(s["type"])
	if class := strings.ToLower(cmp.Or(s["catalog-impl"], s["py-catalog-impl"])); kind == "" {
		kind = strings.TrimSuffix(class[strings.LastIndexByte(class, '.')+1:], "catalog")
	}
	for prefix, implied := range map[string]string{"http": "rest", "thrift": "hive", "sqlite": "sql", "postgres": "sql", "jdbc:": "sql"} {
		if kind == "" && strings.HasPrefix(s["uri"], prefix) {
			kind = implied
		}
	}
	if kind == "jdbc" {
		kind = "sql"
	}
	switch {
	case kind == "":
		return "", fmt.Errorf("%w: %s has no type, and no uri that starts with http, thrift, sqlite or postgresql", ErrConfig, name)
	case !slices.Contains([]string{"rest", "glue", "hive", "sql", "unity"}, kind):
		return "", fmt.Errorf("%w: %s has the type %s; xlate knows rest, glue, hive, sql and unity", ErrConfig, name, kind)
	case kind != "glue" && s["uri"] == "":
		return "", fmt.Errorf("%w: %s needs a uri", ErrConfig, name)
	}
	return kind, nil
}
