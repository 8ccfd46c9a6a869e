package finding

// Findings about a source whose files belong to its catalog.
var (
	CatalogOwnsFiles = define("catalog-owns-files", Note,
		"The source is a managed table, whose data files belong to its catalog. The target lists them, and can never take them over.",
		"Give the target's readers their own access to the files, and keep the source for as long as the target is needed.")
)
