package facts

import (
	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/internal/history"
)

// formats has an entry for every history.Format.
var formats = map[history.Format]*Format{
	history.Delta: {
		Name: "Delta",
		Log:  Log{Numbered: true, OnlyMarksReplace: true, Folder: "_delta_log", Damaged: finding.LogDamaged},
		Readers: Readers{
			Substitutes: map[history.Kind]history.Kind{
				history.Time:  history.Long,
				history.UUID:  history.Binary,
				history.Fixed: history.Binary,
			},
			WidenTypes:            true,
			ConvertLegacyCalendar: true,
			MaxExcludesNaN:        true,
			Faults: []Fault{
				{isVariant, "The file annotates %q as VARIANT, on which Spark's Delta reader fails.", finding.ColumnUnreadable},
			},
		},
		Target: &Target{
			CleanUp:               "VACUUM on the target, after a cutover,",
			CopyFolder:            "_delta_index_copies",
			SharesRoot:            true,
			EscapedPaths:          true,
			OptionalColumnMapping: true,
			RefusesNestedNotNull:  true,
			LastIDSetting:         "delta.columnMapping.maxColumnId",
		},
	},
	history.Iceberg: {
		Name: "Iceberg",
		Log:  Log{Snapshots: true, SeparateDeletes: true, Folder: "metadata", Damaged: finding.SnapshotDamaged},
		Readers: Readers{
			Substitutes:   map[history.Kind]history.Kind{history.Byte: history.Int, history.Short: history.Int},
			TrustRequired: true,
			WidenDates:    true,
			Faults: []Fault{
				{
					isMillis,
					"The file stores %q in milliseconds, so filters on it lose rows in Iceberg's Java reader.",
					finding.FiltersLoseRows,
				},
				{isOddCollection, "The file stores %q in a form on which Iceberg's Java reader fails.", finding.ColumnUnreadable},
			},
		},
		Target: &Target{
			CleanUp:              "DROP TABLE or remove_orphan_files on the target",
			CopyFolder:           "data",
			MetadataPathProperty: "write.metadata.path",
			MetadataFiles:        true,
			DeleteFiles:          true,
			NameMapping:          true,
			LastIDSetting:        "last-column-id",
		},
	},
	history.Parquet: {
		Name: "Parquet",
		Log:  Log{Numbered: true},
		// These are the conversions of a repair, where the user or a catalog names a column's type.
		Readers: Readers{WidenTypes: true, CastTypes: true, ConvertLegacyCalendar: true},
	},
	history.Hudi: {
		Name: "Hudi",
		Log:  Log{OnlyMarksReplace: true, OrderStampPrefix: "xlate.hudi.", MetaColumn: "_hoodie_commit_time", Folder: ".hoodie"},
		Readers: Readers{
			Substitutes: map[history.Kind]history.Kind{
				history.Byte: history.Int, history.Short: history.Int,
				history.Time: history.Long, history.UUID: history.Binary, history.Fixed: history.Binary,
			},
			CastTypes:             true,
			WidenFloatsByDigits:   true,
			ConvertLegacyCalendar: true,
			Faults: []Fault{
				{isNarrowInteger, "The file stores %q in 8 or 16 bits, on which Hudi's reader in Spark fails.", finding.ColumnUnreadable},
			},
		},
		Target: &Target{
			CleanUp:               "a write to the target in Spark's overwrite mode",
			CopyFolder:            "_hudi_copies",
			CopiesLackDeletedRows: true,
			SharesRoot:            true,
			Guards: [][2]string{
				{"hoodie.table.keygenerator.class", "xlate.ThisTranslationIsReadOnly"},
				{"hoodie.write.concurrency.mode", "THIS_TRANSLATION_IS_READ_ONLY"},
			},
		},
	},
	history.Paimon: {
		Name:    "Paimon",
		Log:     Log{Folder: "snapshot", Damaged: finding.SnapshotDamaged},
		Readers: Readers{CastTypes: true, WidenDates: true},
	},
}

func isVariant(node *history.Node, _ *history.Layout) bool { return node.Type.Kind == history.Variant }

func isNarrowInteger(node *history.Node, _ *history.Layout) bool {
	return node.Type.Kind == history.Byte || node.Type.Kind == history.Short
}

// isMillis leaves out lists and maps, since no filter reaches into them.
func isMillis(node *history.Node, _ *history.Layout) bool {
	return node.Unit == history.Millis && node.Repetition == 0
}

// isOddCollection recognises a list in Parquet's old form, and a list or map
// whose values lack ids in a file that has some.
func isOddCollection(node *history.Node, layout *history.Layout) bool {
	return node.TwoLevel || layout.PrunedByJava(node)
}
