package parquetdir

import (
	"fmt"
	"slices"
	"strings"

	"github.com/xlate-tables/xlate/internal/sparksql"
	"github.com/xlate-tables/xlate/internal/storage"
)

// partitionPath is what a folder's path says.
type partitionPath struct {
	// base is the part before the partition folders.
	base           string
	names, escaped []string
}

// parsePath reads a path below the root. Like Spark, it takes the last run of NAME=VALUE folders.
func parsePath(relative string) (partitionPath, error) {
	var p partitionPath
	parts := strings.Split(relative, "/")
	for i, part := range slices.Backward(parts) {
		name, value, isPartition := strings.Cut(part, "=")
		name = sparksql.Unescape(name)
		switch {
		case !isPartition && len(p.names) > 0:
			p.base = strings.Join(parts[:i+1], "/")
			return p, nil
		case !isPartition:
		case name == "" || value == "":
			return p, fmt.Errorf("the folder %s lacks a name or a value", part)
		case indexOfName(p.names, name) >= 0:
			return p, fmt.Errorf("it names the column %s twice", name)
		default:
			p.names = slices.Insert(p.names, 0, name)
			p.escaped = slices.Insert(p.escaped, 0, value)
		}
	}
	return p, nil
}

func indexOfName(names []string, name string) int {
	return slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(name, other) })
}

func (p partitionPath) describe() string {
	if len(p.names) == 0 {
		return "no partition"
	}
	text := "partitions by " + strings.Join(p.names, "/")
	if p.base != "" {
		text += " below " + p.base
	}
	return text
}

// discoverPartitions gives each folder its values, and returns the names of the partition columns.
func (l *listing) discoverPartitions(root string) ([]string, error) {
	var first partitionPath
	parsed := map[*folder]bool{}
	for i, e := range l.files {
		if parsed[e.folder] {
			continue
		}
		parsed[e.folder] = true
		relative, _ := storage.Relative(root, e.folder.path)
		path, err := parsePath(relative)
		if err != nil {
			return nil, fmt.Errorf("%s is in no valid partition: %w; rename the folder", e.path, err)
		}
		if i == 0 {
			first = path
		}
		if path.base != first.base || !slices.EqualFunc(path.names, first.names, strings.EqualFold) {
			return nil, fmt.Errorf("%s lies in %s, and %s in %s; move one of them, or give the folder of a single table",
				l.files[0].path, first.describe(), e.path, path.describe())
		}
		e.folder.escaped = path.escaped
		for _, value := range path.escaped {
			e.folder.texts = append(e.folder.texts, sparksql.Unescape(value))
		}
	}
	if len(first.names) > 0 || len(l.files) == 0 {
		return first.names, nil
	}
	example := l.files[0].path
	l.passOverSubfolders()
	if len(l.files) == 0 {
		return nil, fmt.Errorf("%s has files only in folders that are not named COLUMN=VALUE, such as %s; "+
			"give one of those folders, or a Glue or Hive table that has them as partitions", root, example)
	}
	return nil, nil
}
