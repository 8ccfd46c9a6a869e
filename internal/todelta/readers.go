package todelta

import (
	"slices"

	"github.com/xlate-tables/xlate/internal/delta/deltawrite"
	"github.com/xlate-tables/xlate/internal/features"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/migrate"
)

var readerFeatures = map[string]string{
	inCommitTimestamp: "in-commit-timestamps", deletionVectors: "deletion-vectors", timestampNtz: "timestamp-ntz",
	typeWidening: "type-widening", variantType: "variant-type",
}

// Features implements migrate.TargetFormat.
func (Format) Features(usage migrate.Usage) []features.Use {
	uses := []features.Use{{Feature: string(history.Delta)}}
	for _, feature := range usage.Protocol.Features {
		if name, ok := readerFeatures[feature]; ok {
			uses = append(uses, features.Use{Feature: name})
		}
	}
	if slices.Contains(usage.Protocol.Features, deletionVectors) && usage.Properties[deltawrite.VectorFolderProperty] == "" {
		uses = append(uses, features.Use{Feature: "relative-vectors"})
	}
	if _, plain := deltawrite.VectorFolderURI(usage.Folder); usage.Deletes && !plain {
		uses = append(uses, features.Use{Feature: "vectors-in-escaped-folder"})
	}
	if usage.FilesOutside {
		uses = append(uses, features.Use{Feature: "absolute-paths"})
	}
	switch {
	case usage.Schema == nil:
	case usage.Schema.Lookup == history.ByID:
		uses = append(uses, features.Use{Feature: "column-mapping-id"})
	case slices.Contains(usage.Protocol.Features, columnMappingFeature):
		uses = append(uses, features.Use{Feature: "column-mapping-name"})
	}
	return uses
}

// LayoutFeatures implements migrate.TargetFormat.
func (Format) LayoutFeatures(schema *history.Schema, layout *history.Layout) (uses []features.Use) {
	nodes := schema.Bind(layout)
	for column := range schema.Columns() {
		if node := nodes[column.Key]; node != nil && node.Type.Kind == history.Variant {
			uses = append(uses, features.Use{Feature: "variant", Key: column.Key})
		}
	}
	for _, column := range foundOnlyByID(schema, layout, nodes) {
		feature := "columns-found-by-id"
		if column.Parent != nil {
			feature = "fields-found-by-id"
		}
		uses = append(uses, features.Use{Feature: feature, Key: column.Key})
	}
	for column := range schema.Columns() {
		if isShadowed(column, layout, nodes) {
			uses = append(uses, features.Use{Feature: "shadowed-fields", Key: column.Key})
		}
	}
	for _, key := range respelledKeys(schema, layout) {
		uses = append(uses, features.Use{Feature: "respelled-columns", Key: key})
	}
	return uses
}

// isShadowed reports whether a file lacks a field of a collection's structs, and has another under its name.
func isShadowed(column history.Column, layout *history.Layout, nodes map[string]*history.Node) bool {
	if !column.Repeated || column.Parent.Type.Kind != history.Struct || nodes[column.Key] != nil {
		return false
	}
	holder := nodes[column.Parent.Key]
	return holder != nil && layout.Named(holder.Children, column.Name) != nil
}

// foundOnlyByID lists the columns for which their physical name leads elsewhere in a file than their id.
func foundOnlyByID(schema *history.Schema, layout *history.Layout, nodes map[string]*history.Node) (columns []history.Column) {
	if schema.Lookup != history.ByID {
		return nil
	}
	for column := range schema.Columns() {
		siblings := namedSiblings(schema, column, layout, nodes)
		if len(siblings) > 0 && layout.Named(siblings, column.Physical) != nodes[column.Key] {
			columns = append(columns, column)
		}
	}
	return columns
}

// namedSiblings returns the file's nodes among which a reader would look a column up by name, if it does.
func namedSiblings(schema *history.Schema, column history.Column, layout *history.Layout, nodes map[string]*history.Node) []history.Node {
	switch {
	case schema.PartitionedBy(column.Key):
		return nil
	case column.Parent == nil:
		return layout.Nodes
	}
	if holder := nodes[column.Parent.Key]; holder != nil && holder.Type.Kind == history.Struct {
		return holder.Children
	}
	return nil
}

// respelledKeys lists the columns whose physical names differ by case from a file's.
func respelledKeys(schema *history.Schema, layout *history.Layout) (keys []string) {
	if schema.Lookup == history.ByID {
		return nil
	}
	nodes := schema.Bind(layout)
	for column := range schema.Columns() {
		if node := nodes[column.Key]; column.InStruct() && node != nil && node.Name != column.Physical && !schema.PartitionedBy(column.Key) {
			keys = append(keys, column.Key)
		}
	}
	return keys
}
