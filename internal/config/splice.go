package config

import (
	"bytes"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/xlate-tables/xlate/internal/limit"
	"github.com/xlate-tables/xlate/internal/yamlfile"
	"github.com/xlate-tables/xlate/plans"
)

// newEntry holds the keys and values of an entry to write.
type newEntry [][2]string

// withEntries returns the document with entries at the end of its tables. Encoding its nodes again would lose
// blank lines, indentation and line ends, so text is put in. The parser does not say where a node ends,
// so each likely place is tried, and one counts only if the result parses as the old document and the entries.
func (d *document) withEntries(entries []newEntry) (*document, error) {
	list := d.topFields()["tables"]
	if list == nil {
		return nil, fmt.Errorf(`%w: %s has no list to add to; add a line "tables:"`, plans.ErrUsage, d.path)
	}
	text, codec := decode(d.data)
	s := splicer{text: text, lines: linesOf(text), newline: "\n", list: list, following: nodeAfter(d.root, list)}
	if found := lineEnd.FindString(text); strings.HasPrefix(found, "\r") {
		s.newline = found
	}
	candidates := s.intoBlock(entries)
	if list.Style&yaml.FlowStyle != 0 {
		candidates = s.intoBrackets(entries)
	}
	for candidate := range candidates {
		data, err := codec.NewEncoder().Bytes([]byte(candidate))
		if len(data) > limit.Config {
			return nil, fmt.Errorf("%w: with the new tables, %s would be %w; split the batch",
				plans.ErrUsage, d.path, limit.PastBytes(limit.Config))
		}
		if err != nil {
			continue
		}
		if edited, err := parseDocument(d.path, data); err == nil && onlyGained(d.root, edited.root, list, entries) {
			return edited, nil
		}
	}
	d.problem(list, `tables cannot be added to this; write "tables:" with a line "- source: LOCATION" for each below it`)
	return nil, d.err()
}

// decode returns a file's text without its byte order mark, and the encoding that gives the same bytes back.
func decode(data []byte) (string, encoding.Encoding) {
	codec := encoding.Nop
	switch {
	case bytes.HasPrefix(data, []byte("\xef\xbb\xbf")):
		codec = unicode.UTF8BOM
	case bytes.HasPrefix(data, []byte("\xff\xfe")):
		codec = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case bytes.HasPrefix(data, []byte("\xfe\xff")):
		codec = unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	}
	text, _ := codec.NewDecoder().Bytes(data) // the parser has taken them
	return string(text), codec
}

// lineEnd matches what the parser counts as one.
var lineEnd = regexp.MustCompile(`\r\n|[\r\n\x{85}\x{2028}\x{2029}]`)

// linesOf returns lines with their ends. The last has none, and may be empty.
func linesOf(text string) (lines []string) {
	start := 0
	for _, end := range lineEnd.FindAllStringIndex(text, -1) {
		lines = append(lines, text[start:end[1]])
		start = end[1]
	}
	return append(lines, text[start:])
}

// nodeAfter returns the first node that follows another and all that it holds, or nil.
func nodeAfter(root, node *yaml.Node) *yaml.Node {
	passed := false
	var visit func(parent *yaml.Node) *yaml.Node
	visit = func(parent *yaml.Node) *yaml.Node {
		for _, child := range parent.Content {
			if passed {
				return child
			}
			if passed = child == node; passed {
				continue
			}
			if found := visit(child); found != nil {
				return found
			}
		}
		return nil
	}
	return visit(root)
}

// splicer proposes texts that may have entries at the end of a list.
type splicer struct {
	text, newline   string
	lines           []string
	list, following *yaml.Node
}

// offset is where in the text a line, counted from 0, starts.
func (s splicer) offset(line int) (offset int) {
	for _, text := range s.lines[:min(line, len(s.lines))] {
		offset += len(text)
	}
	return offset
}

// last is the list's last entry, or the list if it has none.
func (s splicer) last() *yaml.Node {
	if count := len(s.list.Content); count > 0 {
		return s.list.Content[count-1]
	}
	return s.list
}

var (
	dash        = regexp.MustCompile(`^ *-( +|\s|$)`)
	documentEnd = regexp.MustCompile(`^(---|\.\.\.)(\s|$)`)
)

// intoBlock follows the last entry and the comments indented below it, or else comes right before the next key.
func (s splicer) intoBlock(entries []newEntry) iter.Seq[string] {
	start := min(s.last().Line, len(s.lines))
	lead := "  - "
	for line := start - 1; line >= s.list.Line-1 && len(s.list.Content) > 0; line-- {
		if found := dash.FindString(s.lines[line]); found != "" {
			lead = strings.TrimRight(found, "\t\r\n")
			break
		}
	}
	if strings.HasSuffix(lead, "-") {
		lead += " "
	}
	var added strings.Builder
	for _, entry := range entries {
		before := lead
		for _, field := range entry {
			added.WriteString(strings.TrimSuffix(before+field[0]+": "+blockScalar(field[1]), " ") + s.newline)
			before = strings.Repeat(" ", len(lead))
		}
	}
	end := len(s.lines)
	if s.following != nil {
		end = max(start, min(end, s.following.Line-1))
	}
	if marker := slices.IndexFunc(s.lines[start:end], documentEnd.MatchString); marker >= 0 {
		end = start + marker
	}
	near := end
	for near > start && (strings.TrimSpace(s.lines[near-1]) == "" || strings.HasPrefix(s.lines[near-1], "#")) {
		near--
	}
	insertAt := func(line int) string {
		head, tail := s.text[:s.offset(line)], s.text[s.offset(line):]
		if !strings.HasSuffix(head, "\n") && !strings.HasSuffix(head, "\r") {
			head += s.newline
		}
		return head + added.String() + tail
	}
	return slices.Values([]string{insertAt(near), insertAt(end)})
}

var needsNoQuotes = regexp.MustCompile(`^([\pL/][\pL\pN_./:@=+%-]*[\pL\pN_/])?$`)

func blockScalar(value string) string {
	if needsNoQuotes.MatchString(value) {
		return value
	}
	return strconv.Quote(value)
}

// intoBrackets writes JSON, which YAML takes too, before each closing bracket that may be the list's.
func (s splicer) intoBrackets(entries []newEntry) iter.Seq[string] {
	last := s.last()
	start := s.offset(last.Line - 1)
	line := s.text[start:]
	for range last.Column - 1 {
		_, size := utf8.DecodeRuneInString(s.text[start:])
		start += size
	}
	gap := " "
	if last.Line > s.list.Line {
		gap = s.newline + line[:len(line)-len(strings.TrimLeft(line, " \t"))]
	}
	objects := make([]string, len(entries))
	for i, entry := range entries {
		fields := make([]string, len(entry))
		for j, field := range entry {
			fields[j] = strconv.Quote(field[0]) + ": " + strconv.Quote(field[1])
		}
		objects[i] = gap + "{" + strings.Join(fields, ", ") + "}"
	}
	added := strings.Join(objects, ",")
	return func(yield func(string) bool) {
		const mostBrackets = 32 // within the last entry
		for range mostBrackets {
			distance := strings.IndexByte(s.text[start:], ']')
			if distance < 0 {
				return
			}
			bracket := start + distance
			start = bracket + 1
			// The first place may be in a comment, and the list may be empty or end in a comma.
			for _, at := range []int{len(strings.TrimRight(s.text[:bracket], " \t\r\n")), bracket} {
				if !yield(s.text[:at]+","+added+s.text[at:]) || !yield(s.text[:at]+added+s.text[at:]) {
					return
				}
			}
		}
	}
}

// onlyGained reports whether two trees are the same, but for entries at the end of a list of the first.
func onlyGained(was, now, list *yaml.Node, entries []newEntry) bool {
	content := now.Content
	if was == list {
		kept := len(was.Content)
		isList := was.Kind == yaml.SequenceNode || yamlfile.IsNull(was)
		if !isList || now.Kind != yaml.SequenceNode || len(content) < kept || !slices.EqualFunc(content[kept:], entries, isEntry) {
			return false
		}
		content = content[:kept]
	} else if was.Kind != now.Kind || was.Value != now.Value || was.Tag != now.Tag {
		return false
	}
	return was.Anchor == now.Anchor &&
		slices.EqualFunc(was.Content, content, func(was, now *yaml.Node) bool { return onlyGained(was, now, list, entries) })
}

func isEntry(node *yaml.Node, entry newEntry) bool {
	var texts []string
	for _, field := range entry {
		texts = append(texts, field[:]...)
	}
	return node.Kind == yaml.MappingNode &&
		slices.EqualFunc(node.Content, texts, func(node *yaml.Node, text string) bool { return node.Value == text })
}
