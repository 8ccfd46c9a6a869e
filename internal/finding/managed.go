package finding

// Findings about a source whose files or commits belong to its catalog.
var (
	CatalogBehind = define("catalog-behind", Note,
		"The log has published versions past the one that its catalog names as the latest. Like Delta's readers, xlate leaves them out.",
		"Nothing, if the table was being written. If the next plan says the same, have the catalog's entry corrected.")
	CatalogOwnsFiles = define("catalog-owns-files", Note,
		"The source is a managed table, whose data files belong to its catalog. The target lists them, and can never take them over.",
		"Give the target's readers their own access to the files, and keep the source for as long as the target is needed.")
)
