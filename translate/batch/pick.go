package batch

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/xlate-tables/xlate/internal/config"
	"github.com/xlate-tables/xlate/internal/terminal"
	"github.com/xlate-tables/xlate/plans"
)

// picking is the part of a folder that Pick chose.
type picking struct {
	patterns []string
	// names are those of the entries.
	names map[string]bool
}

// Pick returns the folder with only some of its tables. A pattern is one of a table's SourceNames, a glob
// of those as in path.Match, or its Name or PlanFile. One that matches no table of any shard is an
// error, and so is a name that several sources have.
func (f *Folder) Pick(ctx context.Context, patterns []string, options Options) (*Folder, error) {
	tables := f.pickable(ctx, options)
	picked := *f
	picked.picking = &picking{patterns: patterns, names: map[string]bool{}}
	for _, pattern := range patterns {
		matches, err := matching(tables, pattern)
		if err != nil {
			return nil, fmt.Errorf("%w: in %s, %w", plans.ErrUsage, f.given, err)
		}
		for _, table := range matches {
			picked.picking.names[table.Name] = true
		}
	}
	return &picked, nil
}

func (f *Folder) pickable(ctx context.Context, options Options) []Table {
	if f.loose {
		options.Shard = Shard{}
		return f.Show(ctx, options).Tables // only its plans name their sources
	}
	var tables []Table
	for _, e := range f.index.Tables {
		tables = append(tables, Table{Name: e.Name, Source: e.Source, PlanFile: f.planFile(e)})
	}
	return tables
}

func (p *picking) lacks(name string) bool { return p != nil && !p.names[name] }

// narrow takes the tables that were not picked out of a report.
func (p *picking) narrow(report *Report) {
	if p != nil {
		report.Picked = p.patterns
		report.Tables = slices.DeleteFunc(report.Tables, func(t Table) bool { return p.lacks(t.Name) })
	}
}

// matching tries a pattern as a name first, since a table's own may look like a glob.
func matching(tables []Table, pattern string) ([]Table, error) {
	where := func(holds func(Table) bool) []Table {
		return slices.DeleteFunc(slices.Clone(tables), func(t Table) bool { return !holds(t) })
	}
	name := strings.TrimPrefix(strings.TrimRight(filepath.ToSlash(pattern), "/"), "./")
	if name == "" {
		return nil, fmt.Errorf("%q names no table; give a source's last names, such as sales/orders, or a glob", pattern)
	}
	// A report spells out control characters.
	isName := func(candidate string) bool { return candidate == name || terminal.Plain(candidate) == name }
	named := where(func(t Table) bool { return slices.ContainsFunc(append(t.SourceNames(), t.Name, t.PlanFile), isName) })
	if other := slices.IndexFunc(named, func(t Table) bool { return t.Source != named[0].Source }); other >= 0 {
		return nil, fmt.Errorf("%q names %s, such as %s and %s; give more of the source's name, or a glob to take them all",
			pattern, english.Plural(len(named), "table", ""), named[0].Source, named[other].Source)
	} else if len(named) > 0 {
		return named, nil
	}
	if _, err := path.Match(name, ""); err != nil {
		return nil, fmt.Errorf("no table is named %q, nor is that a glob; close each [, or put a backslash before it", pattern)
	}
	fits := func(candidate string) bool {
		matched, _ := path.Match(name, candidate) // checked above
		return matched
	}
	globbed := where(func(t Table) bool { return slices.ContainsFunc(t.SourceNames(), fits) })
	if len(globbed) == 0 {
		return nil, fmt.Errorf("no table matches %q; give a source's last names, such as sales/orders, as xlate show lists them", pattern)
	}
	return globbed, nil
}

// SourceNames lists the ends of a table's source, shortest first: orders, sales/orders, and so on up to the whole.
func (t Table) SourceNames() []string {
	short := config.ShortName(t.Source)
	root := filepath.ToSlash(t.Source)
	if at := strings.LastIndex(root, "/"+short+"/"); at >= 0 && !strings.HasSuffix(root, "/"+short) {
		root = root[:at+1+len(short)] // the source is a metadata file
	}
	names := []string{short}
	for i := len(root) - 2; i >= 0; i-- {
		if root[i] == '/' || root[i] == ':' && i < len(root)-len(short)-1 && !strings.Contains(root[:i], "/") {
			names = append(names, root[i+1:])
		}
	}
	return slices.Compact(append(names, root, t.Source))
}
