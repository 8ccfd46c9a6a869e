package delta

import (
	"slices"

	"github.com/parquet-go/parquet-go"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/parquetfile"
)

// structStats is a file's statistics as a checkpoint's stats_parsed holds them.
type structStats struct {
	rows   int64
	wide   bool
	leaves []statsLeaf // shared by the checkpoint's files
	values []history.Value
}

type statsLeaf struct {
	section section
	key     string
	path    []string
	node    *history.Node
}

// readStructStats fills in the files whose statistics are not there as JSON.
func readStructStats(rows addRows) {
	const column = "stats_parsed"
	if !slices.ContainsFunc(rows.actions.Files, func(a FileAction) bool { return a.stats == nil }) {
		return
	}
	var leaves []statsLeaf
	for at, name := range sectionNames {
		if node := rows.file.Node("add", column, name); node != nil {
			leaves = appendStatsLeaves(leaves, statsLeaf{section: section(at), path: []string{column, name}, node: node})
		}
	}
	rows.each(func(a *FileAction, values []parquet.Value) {
		if a.stats == nil {
			a.structStats = &structStats{rows: integerOf(values[0]), leaves: leaves, values: make([]history.Value, len(leaves))}
		}
	}, column, "numRecords")
	rows.each(func(a *FileAction, values []parquet.Value) {
		if a.structStats != nil {
			a.structStats.wide = !values[0].Boolean()
		}
	}, column, "tightBounds")
	for i, leaf := range leaves {
		rows.each(func(a *FileAction, values []parquet.Value) {
			if a.structStats != nil {
				a.structStats.values[i] = parquetfile.StatisticValue(leaf.node, values[0])
			}
		}, leaf.path...)
	}
}

func appendStatsLeaves(leaves []statsLeaf, parent statsLeaf) []statsLeaf {
	for i := range parent.node.Children {
		node := &parent.node.Children[i]
		leaf := statsLeaf{parent.section, history.ChildKey(parent.key, node.Name), append(slices.Clone(parent.path), node.Name), node}
		if node.Leaf >= 0 {
			leaves = append(leaves, leaf)
		} else if node.Type.Kind == history.Struct {
			leaves = appendStatsLeaves(leaves, leaf)
		}
	}
	return leaves
}

func (s *structStats) fill(index *statsIndex, columns []history.ColumnStats) {
	for i, leaf := range s.leaves {
		column := index.byKey[leaf.key]
		value := s.values[i]
		switch {
		case column == nil || value.IsNull():
		case leaf.section == nullSection:
			if leaf.node.Fits(history.Type{Kind: history.Long}) {
				columns[column.slot].Nulls = value.Int()
			}
		case !leaf.node.Fits(column.field.Type):
		case leaf.section == minSection:
			columns[column.slot].Lower = value
		default:
			columns[column.slot].Upper = value
		}
	}
}
