package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/xrash/smetrics"
	"go.yaml.in/yaml/v3"

	"github.com/xlate-tables/xlate/internal/limit"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/plans"
)

const (
	// maxProblems keeps one mistake, repeated for each table, to a screen.
	maxProblems = 20
	// maxMerged bounds the mappings that one mapping takes in through "<<".
	maxMerged = 64
)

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
	d := &document{path: path, data: text}
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var node yaml.Node
		switch err := decoder.Decode(&node); {
		case errors.Is(err, io.EOF) && d.root == nil:
			return nil, fmt.Errorf("%w: %s is empty; xlate discover writes a config", plans.ErrUsage, path)
		case errors.Is(err, io.EOF):
			d.checkSpaces(d.root)
			return d, d.err()
		case err != nil:
			cause := strings.TrimPrefix(err.Error(), "yaml: ")
			return nil, fmt.Errorf("%w: %s is not valid YAML: %s; %s", plans.ErrUsage, path, cause, syntaxAdvice(string(text), cause))
		case isNull(node.Content[0]):
		case d.root != nil:
			d.problem(&node, "a second YAML document starts here; join the two into one")
			return nil, d.err()
		default:
			d.root = node.Content[0]
		}
	}
}

// misplacedSpace matches a no-break space that stands for indentation, or after a dash or colon.
// Text copied from a web page has them, and YAML takes them for letters.
var misplacedSpace = regexp.MustCompile(`(^[- ]*|:)\x{a0}`)

const spaceAdvice = "has a no-break space where YAML needs a plain one; type its spaces again"

// checkSpaces keeps a key that is indented with no-break spaces from passing for one of an outer mapping.
func (d *document) checkSpaces(node *yaml.Node) {
	if node.Kind == yaml.ScalarNode && node.Style == 0 && misplacedSpace.MatchString(node.Value) {
		d.problem(node, "this %s", spaceAdvice)
	}
	for _, child := range node.Content {
		d.checkSpaces(child)
	}
}

// syntaxAdvice explains the parser's complaint, which rarely names the cause.
func syntaxAdvice(text, complaint string) string {
	for i, line := range strings.Split(text, "\n") {
		switch {
		case strings.Contains(complaint, "UTF-8") && !utf8.ValidString(line):
			return fmt.Sprintf("line %d is not UTF-8, so save the file as UTF-8", i+1)
		case strings.HasPrefix(strings.TrimLeft(line, " "), "\t"):
			return fmt.Sprintf("line %d is indented with a tab, and YAML takes only spaces", i+1)
		case strings.HasPrefix(line, "```"):
			return fmt.Sprintf("line %d is a Markdown code fence, so delete it", i+1)
		case misplacedSpace.MatchString(line):
			return fmt.Sprintf("line %d %s", i+1, spaceAdvice)
		}
	}
	switch {
	case strings.Contains(complaint, "control characters"):
		return "save the file as plain text in UTF-8"
	case strings.Contains(complaint, "escape") || strings.Contains(complaint, "hexdecimal"):
		return "put a path that has backslashes in single quotes"
	}
	return "check the indentation and the quotes there"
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

func resolved(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func isNull(node *yaml.Node) bool { return node == nil || resolved(node).ShortTag() == "!!null" }

type pair struct{ key, value *yaml.Node }

// pairs lists a mapping's own keys, then those that it merges in and lacks.
func (d *document) pairs(mapping *yaml.Node) []pair {
	var all []pair
	taken := map[string]bool{}
	queue := []*yaml.Node{mapping}
	for i := 0; i < len(queue); i++ {
		if len(queue) > maxMerged {
			d.problem(mapping, "this merges itself, or more than %d mappings; write the keys out", maxMerged)
			break
		}
		node := resolved(queue[i])
		if node.Kind != yaml.MappingNode {
			if !isNull(node) {
				d.problem(node, `this must be lines of "key: value", with a space after the colon`)
			}
			continue
		}
		lines := map[string]int{}
		for at := 0; at < len(node.Content); at += 2 {
			key := resolved(node.Content[at])
			value := node.Content[at+1]
			switch line, twice := lines[key.Value]; {
			case key.ShortTag() == "!!merge":
				queue = append(queue, items(value)...)
			case twice:
				d.problem(key, "%q is given on line %d already; keep one, or start a new entry with a dash", key.Value, line)
			case !taken[key.Value]:
				all = append(all, pair{key, resolved(value)})
			}
			lines[key.Value] = key.Line
			taken[key.Value] = true
		}
	}
	return all
}

// fields returns a mapping's values by known key. Case, dashes and underscores
// do not matter, and keys that start with "x-" are the user's own.
func (d *document) fields(mapping *yaml.Node, known ...string) map[string]*yaml.Node {
	values := map[string]*yaml.Node{}
	for _, p := range d.pairs(mapping) {
		at := slices.IndexFunc(known, func(key string) bool { return folded(key) == folded(p.key.Value) })
		switch {
		case at >= 0 && values[known[at]] != nil:
			d.problem(p.key, "%q is given on line %d already; keep one", known[at], values[known[at]].Line)
		case at >= 0:
			values[known[at]] = p.value
		case !strings.HasPrefix(p.key.Value, "x-"):
			d.problem(p.key, "there is no key %q here; the nearest is %q", p.key.Value, nearest(p.key.Value, known))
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

// items returns a list's elements. A lone value is a list of one.
func items(node *yaml.Node) []*yaml.Node {
	switch {
	case isNull(node):
		return nil
	case resolved(node).Kind == yaml.SequenceNode:
		return resolved(node).Content
	default:
		return []*yaml.Node{node}
	}
}

// text returns a value as it was typed, so that 1.10 and no stay as they are.
func (d *document) text(node *yaml.Node, key string) string {
	if isNull(node) {
		return ""
	}
	node = resolved(node)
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
