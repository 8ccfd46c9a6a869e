package yamlfile

import "go.yaml.in/yaml/v3"

// maxMerged bounds the mappings that one mapping takes in through "<<".
const maxMerged = 64

// Resolved follows an alias.
func Resolved(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// IsNull reports whether a value is absent or empty.
func IsNull(node *yaml.Node) bool { return node == nil || Resolved(node).ShortTag() == "!!null" }

// Pair is a key and its value, neither of which is an alias.
type Pair struct{ Key, Value *yaml.Node }

// Report takes a mistake, whose message is a format.
type Report func(at *yaml.Node, message string, args ...any)

// Pairs lists a mapping's own keys, then those that it merges in and lacks.
func Pairs(mapping *yaml.Node, report Report) []Pair {
	var all []Pair
	taken := map[string]bool{}
	queue := []*yaml.Node{mapping}
	for i := 0; i < len(queue); i++ {
		if len(queue) > maxMerged {
			report(mapping, "this merges itself, or more than %d mappings; write the keys out", maxMerged)
			break
		}
		node := Resolved(queue[i])
		if node.Kind != yaml.MappingNode {
			if !IsNull(node) {
				report(node, `this must be lines of "key: value", with a space after the colon`)
			}
			continue
		}
		lines := map[string]int{}
		for at := 0; at < len(node.Content); at += 2 {
			key := Resolved(node.Content[at])
			value := node.Content[at+1]
			switch line, twice := lines[key.Value]; {
			case key.ShortTag() == "!!merge":
				queue = append(queue, Items(value)...)
			case twice:
				report(key, "%q is given on line %d already; keep one, or start a new entry with a dash", key.Value, line)
			case !taken[key.Value]:
				all = append(all, Pair{key, Resolved(value)})
			}
			lines[key.Value] = key.Line
			taken[key.Value] = true
		}
	}
	return all
}

// Items returns a list's elements. A lone value is a list of one.
func Items(node *yaml.Node) []*yaml.Node {
	switch {
	case IsNull(node):
		return nil
	case Resolved(node).Kind == yaml.SequenceNode:
		return Resolved(node).Content
	default:
		return []*yaml.Node{node}
	}
}
