package tohudi

import (
	"fmt"
	"slices"
	"strings"

	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/hudi/filelist"
	"github.com/xlate-tables/xlate/internal/hudi/hudiwrite"
	"github.com/xlate-tables/xlate/internal/parquetfile"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/internal/survey"
)

// Traits of a file.
const (
	// traitElsewhere marks a file that is not below the target's folder.
	traitElsewhere = "outside-target"
	// traitUnnamable marks a file that Hudi finds under no alias.
	traitUnnamable = "unnamable"
	// traitOtherFolder marks a file that does not lie in the folder of its values, up to that of the column.
	traitOtherFolder = "other-folder"
	// traitUnspellable marks a file whose value for a partition column is lacking, or fits no folder's name.
	traitUnspellable = "unspellable-partition"
	// traitOddColumn marks a file with a column, read or not, of a type that Spark does not know.
	traitOddColumn = "odd-column"
)

// plainFiles implements migrate.PlainFiles.
type plainFiles struct{}

// Inspect implements survey.Rules.
func (rules) Inspect(schema *history.Schema, file *history.File, footer *parquetfile.Footer) (traits []survey.Trait) {
	if footer == nil {
		return nil
	}
	for _, part := range file.Partition {
		field := history.FindField(schema.Fields, part.Key)
		if part.Transform == history.Identity && field != nil && survey.IsPartitionOnly(schema, footer, field, part.Value) {
			traits = append(traits, survey.Trait{Name: survey.TraitPartitionOnly, Key: part.Key})
		}
	}
	if slices.ContainsFunc(footer.Layout.Nodes, isOdd) {
		traits = append(traits, survey.Trait{Name: traitOddColumn})
	}
	return traits
}

func isOdd(node history.Node) bool {
	kind := node.Type.Kind
	return kind == history.Time || kind == history.UUID || node.Unit == history.Nanos || slices.ContainsFunc(node.Children, isOdd)
}

// InspectPlace implements migrate.PlainFiles.
func (plainFiles) InspectPlace(root string, schema *history.Schema, file *history.File) (traits []survey.Trait) {
	rest, inside := storage.Relative(root, file.Path)
	placed := inside
	if !inside {
		traits = append(traits, survey.Trait{Name: traitElsewhere})
	} else if !filelist.CanName(rest) {
		traits = append(traits, survey.Trait{Name: traitUnnamable})
	}
	for _, field := range partitionColumns(schema) {
		value, given := file.Constant(field.Key)
		folder, spelled := hudiwrite.FolderName(field, value)
		if !given || !spelled {
			return append(traits, survey.Trait{Name: traitUnspellable, Key: field.Key})
		}
		if placed {
			rest, placed = strings.CutPrefix(rest, folder+"/")
		}
		if inside && !placed {
			traits = append(traits, survey.Trait{Name: traitOtherFolder, Key: field.Key})
		}
	}
	return traits
}

// CheckTrait implements migrate.PlainFiles.
func (plainFiles) CheckTrait(target *history.Schema, example survey.Example[survey.Trait]) []history.Issue {
	file := func(code finding.Code, subject, detail string) []history.Issue {
		return []history.Issue{survey.SubjectIssue(code, subject, "%s %s", example.Path, detail)}
	}
	switch key := example.Fact.Key; example.Fact.Name {
	case survey.TraitDeletes:
		return file(finding.DeletesUnrepresentable, "", "has deleted rows.")
	case traitElsewhere:
		return file(finding.FileUnlistable, "place", "does not lie below the target's folder.")
	case traitUnnamable:
		return file(finding.FileUnlistable, "name", "does not end in .parquet, is hidden, or has a colon in its path.")
	case traitOddColumn:
		return file(finding.TypeChangeUnsupported, "stored types",
			"stores a time, a UUID or nanoseconds, on which Hudi's reader in Spark fails.")
	case traitOtherFolder:
		if target.PartitionedBy(key) {
			return file(finding.FileUnlistable, "folder", "does not lie in the folder that Hudi would name after its partition values.")
		}
	case survey.TraitPartitionOnly:
		if !target.PartitionedBy(key) && history.FindField(target.Fields, key) != nil {
			return []history.Issue{survey.ColumnIssue(finding.ColumnUnresolvable, target.ByKey()[key],
				"is only a partition value for %s, and Hudi cannot partition by it, or by a column before it: "+
					"the type or some value has no exact folder name, or the partitioning has changed.", example.Path)}
		}
	}
	return nil
}

// CheckLayout implements migrate.PlainFiles.
func (plainFiles) CheckLayout(target *history.Schema, example survey.LayoutExample) (issues []history.Issue) {
	nodes := target.Bind(example.Fact)
	for column := range target.Columns() {
		node := nodes[column.Key]
		if node == nil || target.PartitionedBy(column.Key) || !node.Fits(column.Type) {
			continue // the planner's own proof covers that
		}
		if column.InStruct() && node.Name != column.Name {
			issues = append(issues, survey.ColumnIssue(finding.ColumnUnresolvable, column, "is spelled %q in %s.", node.Name, example.Path))
		} else if stored := misreadForm(node, column); stored != "" {
			issues = append(issues, survey.ColumnIssue(finding.TypeChangeUnsupported, column,
				"is %s in Hudi, but %s stores it as %s, on which Hudi's reader fails or gives other values.",
				column.Type, example.Path, stored))
		}
	}
	return issues
}

// misreadForm describes how a column is stored, unless Hudi reads that exactly. It converts
// a file's other types by generated casts, which crash on narrow integers and round floats.
func misreadForm(node *history.Node, column history.Column) string {
	stored, declared := node.Type, column.Type
	switch {
	case node.Unsigned:
		return "an unsigned integer"
	case node.Dialect != "":
		return node.Dialect
	case node.Unit == history.Millis:
		return fmt.Sprint(stored, " in milliseconds")
	case stored.Kind == history.Int && declared.Kind == history.Long && column.Parent == nil:
		return ""
	case stored.Kind == history.Fixed && declared.Kind == history.Binary:
		return ""
	case stored.String() != declared.String():
		return stored.String()
	default:
		return ""
	}
}

// PartitionFolder implements migrate.PlainFiles.
func (plainFiles) PartitionFolder(target *history.Schema, file *history.File) string {
	return hudiwrite.PartitionFolder(target, file)
}
