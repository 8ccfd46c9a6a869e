package finding

// Findings about a Delta source.
var (
	CatalogManaged = define("catalog-managed", Blocker,
		"A catalog or coordinator decides which of the table's commits count, so its log alone may be behind or ahead.",
		"Name the table through the Unity Catalog that manages it, as a catalog of the type unity. "+
			"Under any other catalog or coordinator, turn it back into a file-system table.")
	LogDamaged = define("log-damaged", Blocker,
		"A commit is missing or unreadable, so the versions from it to the next checkpoint cannot be rebuilt.",
		"To keep those versions, take the step that the message gives for the commit.")
	LogCompactionDisagrees = define("log-compaction-disagrees", Blocker,
		"A compacted log file does not give the same files as the commits that it stands for. "+
			"Spark reads it and other readers do not, so they disagree on the table's rows.",
		"Delete the compacted file, which is optional, or rewrite it; then plan again.")

	ActionUnknown = define("action-unknown", Decision,
		"A commit holds an action that xlate does not know. The table's protocol says that readers may ignore it, and the plan does.",
		"Accept if Delta's own readers ignore it too.")
	PartitionValueAmbiguous = define("partition-value-ambiguous", Decision,
		"Engines disagree on what a file's partition value is. The message says how the plan reads it.",
		"Accept if that reading is the one you rely on.")
	MappingUndeclared = define("mapping-undeclared", Decision,
		"The table sets a column mapping mode that its protocol does not support. "+
			"Spark follows the mapping, and so does the plan. Readers that keep to the protocol look for columns by their display names.",
		"Accept if Spark's reading is the one you rely on.")
	PartitionZoneAssumed = define("partition-zone-assumed", Decision,
		"Timestamp partition values were written without a zone. "+
			"Readers take them in their session's zone, and the target must fix one.",
		"State the writers' zone with --source-timezone, or accept UTC.")
	CollationNotCarried = define("collation-not-carried", Decision,
		"The target has the same strings but no collations, so comparisons, joins and sorting on them can give other results.",
		"Accept if queries do not rely on the collation.")

	CommitTimesDiverge = define("commit-times-diverge", Note,
		"Delta's readers date a version by its file's modification time, and that is far from the time that the writer recorded. "+
			"Copying a table does this.",
		"If the table was copied, --commit-time commit-info gives the target the original times.")
	ChangeFeedNotCarried = define("change-feed-not-carried", Note,
		"The source's change data feed is not table data, and is not translated.",
		"Keep reading the feed from the source, or derive changes from the target's snapshots.")
	RowIDsNotCarried = define("row-ids-not-carried", Note,
		"The source tracks rows by id. Those ids are not visible in the target.",
		"Do not compare row ids across the two formats.")
)
