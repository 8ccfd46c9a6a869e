package finding

// Findings about Hudi sources.
var (
	BootstrapSkeleton = define("bootstrap-skeleton", Blocker,
		"A metadata-only bootstrap left skeleton files, whose columns Hudi joins by row position from files elsewhere. "+
			"No other format can read them.",
		"Rewrite those file groups in Hudi, for example by clustering, then plan again.")
	BaseFileAmbiguous = define("base-file-ambiguous", Blocker,
		"A file group has two base files from one commit, and the commit's metadata, which would say which counts, is gone.",
		"Restore the archived timeline, or remove the file that a retried task left behind.")
	PartitionValueLost = define("partition-value-lost", Blocker,
		"The table drops a partition column from its files, and a folder's name does not give the column's value back.",
		"Rewrite the table with hoodie.datasource.write.drop.partition.columns=false.")
	TimestampMislabelled = define("timestamp-mislabelled", Blocker,
		"The table declares a timestamp in milliseconds that a live file labels as microseconds. "+
			"Hudi reads the file as milliseconds; the target would show dates in 1970.",
		"Rewrite the old files with Hudi 1.1 or later, for example by clustering, then plan again.")
	MergeUnsupported = define("merge-unsupported", Blocker,
		"Hudi merges the table's logs by a rule that xlate does not follow, such as a custom Java class, "+
			"or a log block is in a form that xlate does not read.",
		"Compact the table, then plan again. Without --repair, the plan leaves these commits out.")

	LogsMerged = define("logs-merged", Decision,
		"At these merge-on-read commits some changes are still in log files. Apply and verify read the logs, "+
			"and the key and ordering columns of the base files, to find the rows that they delete or replace.",
		"Accept if reading that much data is affordable, or compact the source first.")
	LogCutShort = define("log-cut-short", Decision,
		"A log file has lost bytes that a completed commit wrote. Hudi's readers pass over them without a word, and so does the plan.",
		"Restore the file from a backup, then plan again. Accept to go on without the changes that it lost.")
	LogFilesSkipped = define("log-files-skipped", Decision,
		"At these merge-on-read commits new or updated rows are still in log files, which the target cannot read. "+
			"The plan leaves the commits out, so the target shows the last state before them.",
		"Plan with --repair, which writes those rows as Parquet. Or compact the table first, or accept. "+
			"--merge-on-read read-optimized exposes the commits' base files instead.")
	ReadOptimized = define("read-optimized", Decision,
		"These snapshots hold Hudi's read-optimized view: base files without their logs. "+
			"Logged updates are missing and logged deletes have not happened, so the table may never have held these rows.",
		"Accept if readers can do with that view. Snapshots taken right after a full compaction are exact.")
	InstantZoneContradicted = define("instant-zone-contradicted", Decision,
		"Hudi wrote its commit times on the writer's clock, and the times of the commits' files show that clock to be in another zone "+
			"than the plan assumes. Travel by time would give the rows of another hour.",
		"Plan with --source-timezone set to the writers' zone. Accept if the files' times are those of a copy.")
	PartitionValueDiffers = define("partition-value-differs", Decision,
		"A Hudi or plain Parquet file stores a partition column in another type, or not just with the value in its folder's name, "+
			"as with empty strings in the default partition. The target shows the folder's value, as Spark does for the source; "+
			"readers that prefer the stored column, such as PyIceberg, show the file's or fail.",
		"For a timestamp, check --source-timezone. For plain Parquet, name the stored type with --column-type. "+
			"Otherwise accept, or rewrite the named file's partition.")

	CompactionNeeded = define("compaction-needed", Note,
		"The newest commit has live log files, so no snapshot shows the table's current rows.",
		"Plan with --repair, or compact the named file groups and plan again.")
	InstantZoneAssumed = define("instant-zone-assumed", Note,
		"Hudi wrote its commit times on the writer's clock without recording the zone. "+
			"Snapshot times depend on the zone that the plan assumes; rows do not.",
		"If the writers ran in another zone, plan again with --source-timezone before the first apply.")
	WritePending = define("write-pending", Note,
		"Some writes have started and not completed. Their files are left out.",
		"Nothing to do. A later plan adds those that complete.")
	TimestampMillis = define("timestamp-millis", Note,
		"Hudi stores the column in milliseconds. "+
			"The target has only microseconds, so its readers scale the values, and the target's bounds are scaled to match.",
		"Nothing to do for Delta. For Iceberg, see timestamps-misfiltered: filters on such a column lose rows in Spark.")
	PartitionNotCarried = define("partition-not-carried", Note,
		"The footers do not prove that each file holds one Iceberg partition of the column, so the target is not partitioned by it. "+
			"Rows are unaffected.",
		"Nothing to do: readers skip files by the column's bounds instead.")
	TableVersionUntested = define("table-version-untested", Note,
		"xlate reads this Hudi table version by the rules of the next one, and is not tested on tables of it.",
		"Run xlate verify after applying, and compare a query on both sides.")
)
