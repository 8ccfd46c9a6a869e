package catalog

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/xlate-tables/xlate/internal/yamlfile"
)

// maxKeys bounds what a file's aliases can expand to.
const maxKeys = 10_000

// parseConfig returns the catalogs of a .pyiceberg.yaml, or nil if it says nothing at all.
func parseConfig(data []byte) (map[string]settings, error) {
	root, err := yamlfile.Parse(data)
	if err != nil || root == nil {
		return nil, err
	}
	var document map[string]yaml.Node
	if err := root.Decode(&document); err != nil || len(document) == 0 {
		return nil, withoutValues(err)
	}
	file := configFile{catalogs: map[string]settings{}}
	for key, node := range document {
		if !strings.EqualFold(key, "catalog") || node.Tag == "!!null" {
			continue
		}
		if node.Kind != yaml.MappingNode {
			return nil, fmt.Errorf("line %d: catalog must map names to settings", node.Line)
		}
		if err := file.each(&node, file.addCatalog); err != nil {
			return nil, err
		}
	}
	return file.catalogs, nil
}

// withoutValues drops the library's quotations from a file that holds secrets.
func withoutValues(err error) error {
	if mismatch, ok := errors.AsType[*yaml.TypeError](err); ok {
		line, _, _ := strings.Cut(mismatch.Errors[0], ":")
		return fmt.Errorf("%s: expected keys that each appear once, such as catalog or uri", line)
	}
	return err
}

// configFile is a file that is being read.
type configFile struct {
	catalogs map[string]settings
	keys     int
}

// each visits a mapping's keys in lower case, those that it merges in among them.
func (f *configFile) each(mapping *yaml.Node, visit func(key string, value *yaml.Node) error) error {
	var pairs map[string]yaml.Node
	if err := mapping.Decode(&pairs); err != nil {
		return withoutValues(err)
	}
	f.keys += len(pairs)
	if f.keys > maxKeys {
		return fmt.Errorf("line %d: the file has more than %d keys, with its aliases; shorten it", mapping.Line, maxKeys)
	}
	for _, key := range slices.Sorted(maps.Keys(pairs)) {
		value := pairs[key]
		if err := visit(strings.ToLower(key), cmp.Or(value.Alias, &value)); err != nil {
			return err
		}
	}
	return nil
}

func (f *configFile) addCatalog(name string, body *yaml.Node) error {
	switch {
	case body.Kind != yaml.MappingNode:
		return fmt.Errorf("line %d: the catalog %.100q needs settings below it, such as uri", body.Line, name)
	case f.catalogs[name] != nil:
		return fmt.Errorf("line %d: the catalog %.100q is defined twice; keep one", body.Line, name)
	}
	f.catalogs[name] = settings{}
	return f.flatten(f.catalogs[name], "", body)
}

// flatten keeps values as text, as PyIceberg does: an id such as 012345678901 is no number.
func (f *configFile) flatten(into settings, prefix string, mapping *yaml.Node) error {
	const longestKey = 500
	return f.each(mapping, func(key string, value *yaml.Node) error {
		key = prefix + key
		_, taken := into[key]
		switch {
		case len(key) > longestKey:
			return fmt.Errorf("line %d: a key is over %d letters long, or an alias is in its own anchor; mend it", value.Line, longestKey)
		case value.Kind == yaml.MappingNode:
			return f.flatten(into, key+".", value)
		case taken:
			return fmt.Errorf("line %d: %q is set twice; keep one", value.Line, key)
		case value.Kind == yaml.ScalarNode:
			into[key] = value.Value
			return nil
		}
		var items []string
		for _, item := range value.Content {
			item = cmp.Or(item.Alias, item)
			if item.Kind != yaml.ScalarNode {
				return fmt.Errorf("line %d: %q has a list of settings, which would go unread; take the dashes out", item.Line, key)
			}
			items = append(items, item.Value)
		}
		into[key] = strings.Join(items, " ")
		return nil
	})
}
