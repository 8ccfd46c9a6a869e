package config

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/xlate-tables/xlate/internal/outfile"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/internal/targets"
	"github.com/xlate-tables/xlate/internal/yamlfile"
	"github.com/xlate-tables/xlate/plans"
)

const neverAddKey = "never-add"

// Editable is one of xlate's own configs, opened to gain entries.
type Editable struct {
	// Sources and Targets are those of its entries. A default target is left out.
	Sources, Targets []string
	// Declined has the sources of the entries that are commented out.
	Declined []string

	document *document
	neverAdd []string
	// to and hasTarget describe the defaults.
	to        string
	hasTarget bool
}

// Addition is a table to add, and the format to which it is to be translated.
type Addition struct{ Source, To string }

// OpenEditable reads a config, which must be valid but may lack entries.
func OpenEditable(file string) (*Editable, error) {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%w: %s is no local file to add tables to; start a config with --out", plans.ErrUsage, storage.Redact(file))
	}
	d, err := readDocument(file)
	if err != nil {
		return nil, err
	}
	if d.isCatalogSync() || d.isRunSync() || d.has("catalogImpl") {
		return nil, fmt.Errorf("%w: %s is one of XTable's files, to which discover adds nothing; start a config with --out",
			plans.ErrUsage, file)
	}
	e := &Editable{document: d}
	top := d.topFields()
	if top["defaults"] != nil {
		defaults := d.fields(top["defaults"], Keys()...)
		e.to = strings.ToLower(d.text(defaults["to"], "to"))
		e.hasTarget = d.text(defaults["target"], "target") != ""
	}
	e.neverAdd = d.neverAdd(top[neverAddKey])
	for _, entry := range e.entriesOf(d) {
		e.Sources = append(e.Sources, entry.Source)
		if entry.Target != "" {
			e.Targets = append(e.Targets, entry.Target)
		}
	}
	e.Declined = d.commentedSources()
	return e, d.err()
}

// entriesOf reads the config, or a new text of it. One without a default format may be run with --to.
func (e *Editable) entriesOf(d *document) []Table {
	flags := settings{}
	if e.to == "" {
		flags["to"] = scalar(targets.Names()[0], 0)
	}
	entries := d.tables(flags)
	d.checkDestinations(entries)
	d.checkCutovers(entries)
	return entries
}

// DefaultTo is the format under defaults, if there is one.
func (e *Editable) DefaultTo() string { return e.to }

// neverAdd returns the list's places as patterns for identities.
func (d *document) neverAdd(list *yaml.Node) (patterns []string) {
	for _, item := range yamlfile.Items(list) {
		_, place := splitFormat(d.text(item, neverAddKey))
		if place == "" {
			continue
		}
		place = within(filepath.Dir(d.path), place)
		if !inCatalog(place) {
			place = asOnDisk(storage.Canonical(place))
		}
		patterns = append(patterns, onlyStars.Replace(strings.TrimRight(Identity(place), "/")))
	}
	return patterns
}

// onlyStars leaves a star as the one wildcard, since folders do have brackets in their names.
var onlyStars = strings.NewReplacer(`\`, `\\`, `[`, `\[`, `?`, `\?`)

// NeverAdds reports whether the config keeps discover from adding a table, or the folder or namespace that holds it.
func (e *Editable) NeverAdds(ref string) bool {
	identity := RootIdentity(ref)
	separators := "/"
	if inCatalog(ref) {
		separators = "/."
	}
	for end := len(identity); end >= 0; end = strings.LastIndexAny(identity[:end], separators) {
		matches := func(pattern string) bool {
			matched, _ := path.Match(pattern, identity[:end]) // no pattern is malformed once it is escaped
			return matched
		}
		if slices.ContainsFunc(e.neverAdd, matches) {
			return true
		}
	}
	return false
}

// commentedEntry matches the first line of an entry, or its source, in a comment.
var commentedEntry = regexp.MustCompile(`^[\s-]*#[#\s]*(?:-\s+(.*)|(?i:(source:\s.*)))$`)

func (d *document) commentedSources() (sources []string) {
	text, _ := decode(d.data)
	for _, line := range linesOf(text) {
		match := commentedEntry.FindStringSubmatch(strings.TrimSpace(line))
		var entry yaml.Node
		if match == nil || yaml.Unmarshal([]byte(match[1]+match[2]), &entry) != nil || len(entry.Content) == 0 {
			continue
		}
		// A comment may say anything, so its mistakes are none of the config's.
		comment, node := new(document), entry.Content[0]
		if node.Kind == yaml.MappingNode {
			node = comment.fields(node, "source")["source"]
		}
		if ref, err := parseRef(comment.text(node, "source"), filepath.Dir(d.path)); err == nil {
			sources = append(sources, ref.String())
		}
	}
	return sources
}

// Add appends entries to the file, and changes no byte of what it has. On any error the file is as it was.
func (e *Editable) Add(ctx context.Context, additions []Addition) error {
	d := e.document
	entries := make([]newEntry, len(additions))
	for i, addition := range additions {
		entries[i] = newEntry{{"source", addition.Source}}
		if addition.To != e.to {
			entries[i] = append(entries[i], [2]string{"to", addition.To})
		}
		if addition.To != e.to && e.to != "" && e.hasTarget {
			entries[i] = append(entries[i], [2]string{"target", ""}) // the default is a place for another format
		}
	}
	edited, err := d.withEntries(entries)
	if err != nil {
		return err
	}
	e.entriesOf(edited)
	if err := edited.err(); err != nil {
		return fmt.Errorf("%w\n%s is unchanged, since it would have those mistakes with the new tables; mend it, or list them under %s",
			err, d.path, neverAddKey)
	}
	if now, err := os.ReadFile(d.path); err != nil || !bytes.Equal(now, d.data) {
		return fmt.Errorf("%s was changed while discover ran, so nothing is added; run it again", d.path)
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := outfile.Replace(d.path, edited.data); err != nil {
		return fmt.Errorf("%s cannot be saved: %w", d.path, err)
	}
	return nil
}
