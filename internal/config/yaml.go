package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/xrash/smetrics"
	"go.yaml.in/yaml/v3"

	"github.com/xlate-tables/xlate/internal/limit"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/internal/yamlfile"
	"github.com/xlate-tables/xlate/plans"
)

// maxProblems keeps one mistake, repeated for each table, to a screen.
const maxProblems = 20

// document is a YAML file being read. It gathers problems, so that one run names them all.
type document struct {
	path     string
	data     []byte
	root     *yaml.Node
	problems []string
	more     int
}

func readDocument(path string) (*document, error) {
	text, err := limit.ReadFile(path, limit.Config)
	if errors.Is(err, limit.ErrPast) {
		return nil, fmt.Errorf("%w: %w; split the batch", plans.ErrUsage, err)
	} else if err != nil {
		return nil, fmt.Errorf("%w: %w; give a YAML file", plans.ErrUsage, err)
	}
	return parseDocument(path, text)
}

func parseDocument(path string, text []byte) (*document, error) {
	root, err := yamlfile.Parse(text)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%w: %s: %w", plans.ErrUsage, path, err)
	case root == nil:
		return nil, fmt.Errorf("%w: %s is empty; xlate discover writes a config", plans.ErrUsage, path)
	default:
		return &document{path: path, data: text, root: root}, nil
	}
}

func (d *document) problem(at *yaml.Node, message string, args ...any) {
	text := storage.Redact(fmt.Sprintf(message, args...))
	if at.Line > 0 { // else the value came from a flag
		text = fmt.Sprintf("%s: line %d: %s", d.path, at.Line, text)
	}
	switch {
	case slices.Contains(d.problems, text):
	case len(d.problems) == maxProblems:
		d.more++
	default:
		d.problems = append(d.problems, text)
	}
}

// count is that of the problems so far.
func (d *document) count() int { return len(d.problems) + d.more }

func (d *document) err() error {
	if len(d.problems) == 0 {
		return nil
	}
	text := strings.Join(d.problems, "\n")
	if d.more > 0 {
		text += fmt.Sprintf("\n... and %d more", d.more)
	}
	return fmt.Errorf("%w: %s", plans.ErrUsage, text)
}

func (d *document) pairs(mapping *yaml.Node) []yamlfile.Pair {
	return yamlfile.Pairs(mapping, d.problem)
}

// fields returns a mapping's values by known key. Case, dashes and underscores
// do not matter, and keys that start with "x-" are the user's own.
func (d *document) fields(mapping *yaml.Node, known ...string) map[string]*yaml.Node {
	values := map[string]*yaml.Node{}
	for _, p := range d.pairs(mapping) {
		at := slices.IndexFunc(known, func(key string) bool { return folded(key) == folded(p.Key.Value) })
		switch {
		case at >= 0 && values[known[at]] != nil:
			d.problem(p.Key, "%q is given on line %d already; keep one", known[at], values[known[at]].Line)
		case at >= 0:
			values[known[at]] = p.Value
		case !strings.HasPrefix(p.Key.Value, "x-"):
			d.problem(p.Key, "there is no key %q here; the nearest is %q", p.Key.Value, nearest(p.Key.Value, known))
		}
	}
	return values
}

var separators = strings.NewReplacer("-", "", "_", "", " ", "")

func folded(key string) string { return separators.Replace(strings.ToLower(strings.TrimSpace(key))) }

func nearest(word string, known []string) string {
	word = folded(word[:min(len(word), 100)])
	closeness := func(key string) float64 { return smetrics.JaroWinkler(folded(key), word, 0.7, 4) }
	best := known[0]
	for _, key := range known {
		if closeness(key) > closeness(best) {
			best = key
		}
	}
	return best
}

// text returns a value as it was typed, so that 1.10 and no stay as they are.
func (d *document) text(node *yaml.Node, key string) string {
	if yamlfile.IsNull(node) {
		return ""
	}
	node = yamlfile.Resolved(node)
	text := strings.TrimSpace(node.Value)
	switch first, _ := utf8.DecodeRuneInString(text); {
	case node.Kind != yaml.ScalarNode:
		d.problem(node, "%s takes one value; put it in quotes if it starts with a bracket or a brace", key)
	case strings.ContainsRune("“”‘’„", first):
		d.problem(node, "%s is in typographic quotes, %s; use plain ones", key, text)
	default:
		return text
	}
	return ""
}
