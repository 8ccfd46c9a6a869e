package finding

// Findings about two tables over one set of files.
var (
	PlacementUnsafe = define("placement-unsafe", Blocker,
		"The target's folder holds other tables or files, or lies where another table's clean-up reaches, "+
			"so ordinary maintenance of one would delete the other.",
		"Leave out --target, or name an empty folder outside every table. If the source's own folder holds another table, move that table.")
	TargetContinued = define("target-continued", Blocker,
		"Someone registered the path-based target in a catalog and committed to it there, "+
			"so its path no longer leads to its newest version.",
		"Name the catalog's table with --target, or plan with --target at a new location.")
	SourceNotOwner = define("source-not-owner", Blocker,
		"The source is itself a translation that was never cut over, so the data files are not its to hand over. "+
			"The target's clean-up would delete files of the original.",
		"Plan a target from the original that the message names, and cut that over.")

	PurgeDeletesSource = define("purge-deletes-source", Decision,
		"A purge of the catalog's table deletes every data file that it lists, and those are the source's. "+
			"PyIceberg's purge_table, Athena's DROP TABLE and, where it is allowed, Polaris's purge "+
			"do so whatever the table's properties say.",
		"Accept once the catalog's permissions keep people from purging the table. xlate plan --revert removes it safely.")
	LocationShared = define("location-shared", Decision,
		"The catalog's table has the source's root as its location. Trino's DROP TABLE and remove_orphan_files, "+
			"Lakekeeper's purge and Glue's orphan-file optimizer delete whatever lies there, the source included.",
		"Accept only if vended credentials need it and none of those can run, or plan without --catalog-location source.")
	FootersSampled = define("footers-sampled", Decision,
		"The plan read only some files' footers. A file that it passed over may number, name or type its columns differently, "+
			"and then gives wrong rows in the target.",
		"Accept if xlate verify, which reads every footer, runs before anyone reads the target, or plan without --footers sample.")
	OwnerExists = define("owner-exists", Blocker,
		"Another translation of the source has been cut over, and data files can have only one owner.",
		"Translate from the owner, at a new location. Or revert its cutover, if nothing has written to it since.")
	SourceSuperseded = define("source-superseded", Decision,
		"A translation of the source has been cut over, so the source is no longer the current table.",
		"Name the owner as the source. Accept only to translate the history up to the cutover.")
	TargetRebuilt = define("target-rebuilt", Decision,
		"Another program has deleted part of the target's log. The plan deletes the rest and writes the history again, "+
			"as far back as the source now reaches, under new version numbers.",
		"Stop what deleted the files, such as Trino's remove_orphan_files on the source, then accept.")
	FlawRemains = define("flaw-remains", Decision,
		"The target has a flaw that no commit can mend.",
		"Remove the cause, or plan with --target at a new location. Accept to go on with the flaw.")

	SourceIsTranslation = define("source-is-translation", Note,
		"The source is itself a translation, and has only what its last sync brought. A target of it cannot be cut over.",
		"To follow the table itself, plan from the original that the message names.")
	OtherTarget = define("other-target", Note,
		"The source has a translation already. Each needs its own syncs, and once one is cut over, "+
			"its clean-up deletes files that the others list.",
		"To continue that one instead, name it with --to and --target. If nobody reads it, revert its plans.")
	Unprotected = define("unprotected", Note,
		"An engine's command ignores the protections that the two formats have.",
		"A --target outside the source is out of the source's reach, and one in a catalog makes its purge a decision.")
	BoundsNotKept = define("bounds-not-kept", Note,
		"The source's log rounds this column's bounds, and Spark would answer MIN and MAX from them. "+
			"The property that stops it also keeps writers from recording bounds, so filters on the column skip no new files.",
		"Once the old files are rewritten and their snapshots have expired, another cutover plan removes the property.")
)
