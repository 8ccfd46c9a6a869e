package finding

// Findings about a target's name, and what already occupies it.
var (
	NameTaken = define("name-taken", Blocker,
		"The catalog already has another table of the target's name.",
		"Choose a free name with --target. xlate never replaces a catalog's table.")
	NamespaceCreated = define("namespace-created", Decision,
		"The catalog lacks the target's namespace, so the plan creates it, with the catalog's default location and rights. "+
			"A revert leaves it.",
		"If the name is misspelled, correct --target. Otherwise accept it, or first create the namespace as you want it.")
	NamespaceSimilar = define("namespace-similar", Decision,
		"The plan creates a namespace whose name is within two letters of one that exists, and so may be misspelled.",
		"If you meant the other, correct --target. Otherwise accept it.")
	TargetXTable = define("target-xtable", Blocker,
		"Apache XTable wrote the target. It lacks the source's earlier versions and their times, so xlate cannot continue it.",
		"Plan a new target beside it with --target. Both list the same data files, so move readers over and then stop XTable's sync.")
)
