package batch

import (
	"bytes"
	"errors"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/xlate-tables/xlate/internal/targets"
)

// Discovery is a config of the tables that were found. Its JSON is a config too.
type Discovery struct {
	FormatVersion string  `json:"format_version"`
	Tables        []Found `json:"tables"`
	// Skipped lists what was left out on purpose, and Unsearched the folders that could not be listed.
	Skipped    []Remark `json:"x-skipped,omitempty"`
	Unsearched []Remark `json:"x-unsearched,omitempty"`
}

// Found is one entry of the config.
type Found struct {
	Source string `json:"source" yaml:"source"`
	To     string `json:"to" yaml:"to"`
}

// Remark says why a location has no entry.
type Remark struct {
	Location string `json:"location" yaml:"location"`
	Reason   string `json:"reason" yaml:"reason"`
}

// YAML is the config as people edit it: the commonest target format is the default.
func (d *Discovery) YAML() ([]byte, error) {
	counts := map[string]int{}
	for _, table := range d.Tables {
		counts[table.To]++
	}
	to := slices.MaxFunc(targets.Names(), func(a, b string) int { return counts[a] - counts[b] })
	entries := make([]any, len(d.Tables))
	for i, table := range d.Tables {
		entries[i] = table
		if table.To == to {
			entries[i] = map[string]string{"source": table.Source}
		}
	}
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err := encoder.Encode(struct {
		Defaults   map[string]string `yaml:"defaults"`
		Tables     []any             `yaml:"tables"`
		Skipped    []Remark          `yaml:"x-skipped,omitempty"`
		Unsearched []Remark          `yaml:"x-unsearched,omitempty"`
	}{map[string]string{"to": to}, entries, d.Skipped, d.Unsearched})
	err = errors.Join(err, encoder.Close())
	return out.Bytes(), err
}
