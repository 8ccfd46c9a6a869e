// Package yamlfile reads the YAML that people type. Its errors name the cause, and quote no value, which may be a secret.
package yamlfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// Parse returns the root of a file's one document, or nil if the file says nothing.
func Parse(data []byte) (root *yaml.Node, _ error) {
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var node yaml.Node
		switch err := decoder.Decode(&node); {
		case errors.Is(err, io.EOF) && root == nil:
			return nil, nil
		case errors.Is(err, io.EOF):
			return root, checkSpaces(root)
		case err != nil:
			complaint := anchorName.ReplaceAllString(strings.TrimPrefix(err.Error(), "yaml: "), "anchor")
			return nil, fmt.Errorf("it is not valid YAML: %s; %s", complaint, syntaxAdvice(string(data), complaint))
		case IsNull(node.Content[0]):
		case root != nil:
			return nil, fmt.Errorf("line %d: a second YAML document starts here; join the two into one", node.Line)
		default:
			root = node.Content[0]
		}
	}
}

// anchorName matches where the parser would quote a password that starts with a star.
var anchorName = regexp.MustCompile(`anchor '.*'`)

// misplacedSpace matches a no-break space that stands for indentation, or after a dash or colon.
// Text copied from a web page has them, and YAML takes them for letters.
var misplacedSpace = regexp.MustCompile(`(^[- ]*|:)\x{a0}`)

const spaceAdvice = "has a no-break space where YAML needs a plain one; type its spaces again"

// checkSpaces keeps a key that is indented with no-break spaces from passing for one of an outer mapping.
func checkSpaces(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode && node.Style == 0 && misplacedSpace.MatchString(node.Value) {
		return fmt.Errorf("line %d: this %s", node.Line, spaceAdvice)
	}
	for _, child := range node.Content {
		if err := checkSpaces(child); err != nil {
			return err
		}
	}
	return nil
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
		case strings.HasPrefix(strings.TrimSpace(line), "//"):
			return fmt.Sprintf("line %d starts with //, and a comment starts with #", i+1)
		case misplacedSpace.MatchString(line):
			return fmt.Sprintf("line %d %s", i+1, spaceAdvice)
		}
	}
	switch {
	case strings.Contains(complaint, "control characters"):
		return "save the file as plain text in UTF-8"
	case strings.Contains(complaint, "escape") || strings.Contains(complaint, "hexdecimal"):
		return "put a path that has backslashes in single quotes"
	case strings.Contains(complaint, "anchor"):
		return "put a value that starts with a star in quotes, or define its anchor above it"
	case strings.Contains(complaint, "expected ',' or"):
		return "close each bracket, and between brackets put a value that has braces in quotes"
	}
	return "check the indentation and the quotes there"
}
