package finding

// Findings that any pair of formats can give.
var (
	FeatureUnsupported = define("feature-unsupported", Blocker,
		"The table needs a reader feature or table version that xlate does not know, so it cannot tell which rows the table holds.",
		"Drop the feature in the source, or use a release of xlate that supports it.")
	FileFormatUnsupported = define("file-format-unsupported", Blocker,
		"Live data files are not plain Parquet.",
		"Rewrite them as Parquet in the source, then plan again.")
	TypeUnrepresentable = define("type-unrepresentable", Blocker,
		"The target format has no type that gives this column's values exactly.",
		"Drop or convert the column in the source, then plan again.")
	TypeChangeUnsupported = define("type-change-unsupported", Blocker,
		"A live file stores a column in a type that the target format's readers do not convert to the column's type.",
		"Plan with --repair, which lists converted copies if it can convert the type. Or rewrite the old files in the source.")
	ColumnUnresolvable = define("column-unresolvable", Blocker,
		"No metadata makes the target format read this column from the same place in every live file as the source does.",
		"Plan with --repair, which lists relabelled copies if those cure it. Or rewrite the named file and its like in the source.")
	DefaultUnrepresentable = define("default-unrepresentable", Blocker,
		"The source fills a column with a default where a file lacks it, and the target would fill null.",
		"Plan with --repair, which lists copies that hold the default. Or rewrite the old files in the source.")
	FileDamaged = define("file-damaged", Blocker,
		"A data file or a file of deleted rows is corrupt, so the versions that hold it cannot be read.",
		"To keep those versions, take the step that the message gives for the file.")
	FileListedTwice = define("file-listed-twice", Blocker,
		"A version lists one data file more than once. Some readers give its rows once and others again for each listing.",
		"Remove the duplicate in the source, then plan again. Later versions are not affected.")
	CalendarLegacy = define("calendar-legacy", Blocker,
		"Spark stored days before 1582, or instants before 1900, in its legacy calendar. "+
			"Only some readers convert them back, so the formats would disagree.",
		"Plan with --repair, which lists copies in the standard calendar. "+
			"Or rewrite the named file and its like with Spark 3 or later in CORRECTED mode.")
	TimestampsMisfiltered = define("timestamps-misfiltered", Blocker,
		"Data files store a timestamp in milliseconds. Iceberg's Java reader, which Spark and Flink use, "+
			"compares such a file's own statistics as microseconds, "+
			"so filters on the column silently lose rows whatever the metadata says.",
		"Plan with --repair, which lists copies in microseconds, or rewrite the files so. "+
			"If no such reader will filter on the column, plan with --allow-millis-timestamps.")
	NamesAmbiguous = define("names-ambiguous", Blocker,
		"Two columns have the same name once nested names are joined by dots, and Iceberg's readers refuse such a schema.",
		"Rename one of them in the source, then plan again.")
	TargetOccupied = define("target-occupied", Blocker,
		"The target holds a table that xlate did not write from this source.",
		"Choose an empty location with --target. xlate never overwrites a table.")
	RebuildRequired = define("rebuild-required", Blocker,
		"A choice that holds for the whole target no longer fits the source, and published history is never rewritten.",
		"Plan again with --target at a new location, and point readers there.")

	VersionsBlocked = define("versions-blocked", Decision,
		"Some past versions have no exact translation, and the plan leaves them out. "+
			"Time travel to them gives the last version before them, if there is one.",
		"Accept if nobody needs to read those versions through the target.")
	FilesRewritten = define("files-rewritten", Decision,
		"No metadata makes some data files right, so the target gets copies of them, in a folder of its own. The source is not changed.",
		"Accept if there is room for the copies. They hold rows: after the source has erased a file, a plan with --prune deletes its copies.")
	HistoryNotRepaired = define("history-not-repaired", Note,
		"The target has versions that were written without --repair, and published history is never rewritten.",
		"To repair every version, revert the target's plans or plan with --target at a new location.")
	HistoryGap = define("history-gap", Decision,
		"The target lacks source versions between two that it has. "+
			"Time travel into the gap gives the last version before it, not an error.",
		"Accept if readers will not travel to those times.")
	HistoryRewound = define("history-rewound", Decision,
		"The source rolled back commits that the target already has. The plan takes their snapshots out of the target.",
		"Accept to make the target follow the source.")
	RollbackNeedsRebuild = define("rollback-needs-rebuild", Note,
		"The source can take commits back without trace, and the target's format cannot.",
		"Nothing to do now. After a rollback, the next plan says how to rebuild the target in place.")
	FilesOutsideRoot = define("files-outside-root", Decision,
		"Data files lie outside the source's folder, as in a shallow clone. "+
			"Whoever owns them can delete them, and readers need access to them.",
		"Accept if those files will stay and readers can reach them.")
	TableMoved = define("table-moved", Decision,
		"The table is not at the location that its metadata records. The plan reads recorded paths as if they had moved with it.",
		"Accept if the table was copied or moved whole, or give the true mapping with --rewrite-prefix OLD=NEW.")
	ProtocolUpgrade = define("protocol-upgrade", Decision,
		"The target needs more than the baseline protocol (Iceberg v2, or Delta reader 1), which some engines cannot read.",
		"Check that your engines read it, then accept.")
	TypeChanged = define("type-changed", Decision,
		"A column has another type in the target, and readers will see its values in that type.",
		"Accept if queries on the target can work with the new type.")
	FiltersLoseRows = define("filters-lose-rows", Decision,
		"The plan allows millisecond timestamps. "+
			"Full scans are right, but in Iceberg's Java reader a filter on such a column silently loses rows.",
		"Accept only if Spark and Flink will never filter or join on the column through the target.")
	ColumnUnreadable = define("column-unreadable", Decision,
		"The target format's reference reader, which Spark uses, fails on this column as the data files store it, "+
			"whatever the metadata says. Some other readers work.",
		"Accept if the named engines need not read the column, or rewrite the files in the source first. "+
			"Where --repair cures it, the plan says so.")
	ReaderMisreads = define("reader-misreads", Decision,
		"The target is right by its format's specification, but a tested engine gives wrong rows from it, and no error.",
		"Accept if nobody will use that engine on the named columns. Later plans remember the answer.")
	ReaderUntested = define("reader-untested", Decision,
		"An engine named with --readers is neither tested nor documented on a feature that the target needs.",
		"Compare its rows with the source's on a trial target, then accept. Later plans remember the answer.")

	TypeWidened = define("type-widened", Note,
		"The target has no type this narrow, so it declares a wider one. Every value is unchanged.",
		"Nothing to do, unless a consumer depends on the narrow type.")
	NullabilityRelaxed = define("nullability-relaxed", Note,
		"The source declares the column not null, but a live file lacks it or holds nulls. "+
			"Iceberg's readers trust that declaration, so the target does not make it.",
		"Nothing to do.")
	ColumnRetyped = define("column-retyped", Note,
		"One column name had unrelated types at different times. Its files carry no ids, so the target gives both one field id: "+
			"each snapshot reads correctly, but Iceberg does not allow that as an evolution.",
		"Read old snapshots with their own schema, as time travel does.")
	HistoryVacuumed = define("history-vacuumed", Note,
		"The source has deleted files that old versions need, so neither format can read those versions.",
		"Nothing can bring them back. Raise the source's retention to keep more from now on.")
	HistoryTruncated = define("history-truncated", Note,
		"The source's own log no longer reaches back to its first version.",
		"The target starts at the oldest version that the source can still read.")
	MetadataCorrected = define("metadata-corrected", Note,
		"The source's metadata gives a file size, row count or statistic that the file itself contradicts. "+
			"The target takes the file's word.",
		"Nothing to do for the target. Readers of the source may still be misled.")
	PropertiesNotCarried = define("properties-not-carried", Note,
		"The source has table properties that the target does not repeat, since they could hold secrets or change how engines treat it. "+
			"The plan names them without their values.",
		"Set those that the target needs, in its own format's words, after the cutover.")
	RuleNotCarried = define("rule-not-carried", Note,
		"A rule that binds writers, such as a constraint, generated column or sort order, has no effect in the target. "+
			"Stored values are unchanged.",
		"Set up an equivalent before anything writes to the target.")
	ReaderFault = define("reader-fault", Note,
		"The target is right by its format's specification, but a particular reader has a known fault on it.",
		"Read the named columns with another engine.")
)
