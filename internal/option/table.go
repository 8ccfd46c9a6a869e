package option

import (
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/plans"
)

// The groups of help. Options without one come first.
const (
	groupChecks  = "Checks and decisions:"
	groupHistory = "How much history to keep:"
	groupReading = "Reading the source:"
	groupWriting = "Writing the target:"
	// GroupEnding also holds the command's own --revert.
	GroupEnding = "Ending a migration:"
)

// Table lists every option, given the names of the formats that can be written.
// The first is "to", which decides which of the others apply.
func Table(targets []string) []Option {
	return append([]Option{{
		Name: "to", Field: "To", Choices: targets,
		Usage: "the target's `FORMAT`: " + english.WordSeries(targets, "or"),
		text:  func(v *Values) *string { return &v.To },
	}}, options...)
}

// Reading lists the options that say how to read a source.
func Reading() []Option {
	return slices.DeleteFunc(slices.Clone(options), func(o Option) bool { return !o.Reads() })
}

var options = []Option{{
	Name: "target", Field: "Target",
	Usage: "write at `LOCATION` (default SOURCE/_iceberg, or SOURCE for Delta and Hudi)",
	text:  func(v *Values) *string { return &v.Target },
}, {
	Name: "rewrite-prefix", Field: "Options.RewritePrefixes", Kind: List, Group: groupReading,
	Usage: "read a copied or moved table by replacing a path prefix, `OLD=NEW`",
	parse: addRewrite, inherit: mergeRewrites,
}, {
	Name: "commit-time", Field: "Options.CommitTime", Group: groupReading,
	Choices: []string{plans.CommitTimeReader, plans.CommitTimeCommitInfo},
	Usage:   "date Delta versions by `CLOCK`: reader (default), or commit-info for copied tables",
	text:    func(v *Values) *string { return &v.Options.CommitTime }, inherit: fixed(plans.CommitTimeReader),
}, {
	Name: "source-timezone", Field: "Options.SourceTimezone", Group: groupReading,
	Usage: "the `ZONE` of times that the source wrote without one (default UTC)",
	text:  func(v *Values) *string { return &v.Options.SourceTimezone }, parse: setZone, inherit: inheritZone,
}, {
	Name: "author-key", Field: "Options.AuthorKey", Group: groupReading,
	Usage: "the `KEY` of the commit information that names the author",
	text:  func(v *Values) *string { return &v.Options.AuthorKey }, inherit: fixed(""),
}, {
	Name: "ref", Field: "Options.Ref", Group: groupReading,
	Usage: "the Iceberg or Paimon branch or tag `NAME` to read (default main)",
	text:  func(v *Values) *string { return &v.Options.Ref }, inherit: fixed("main"),
}, {
	Name: "merge-on-read", Field: "Options.MergeOnRead", Group: groupReading,
	Choices: []string{plans.MergeOnReadSkip, plans.MergeOnReadOptimized},
	Usage:   "for Hudi commits whose logs are not merged, `MODE` skip (default); or read-optimized, which merges none",
	text:    func(v *Values) *string { return &v.Options.MergeOnRead }, inherit: fixed(plans.MergeOnReadSkip),
}, {
	Name: "keep-meta-columns", Field: "Options.KeepMetaColumns", Kind: Switch, Group: groupReading,
	Usage:  "expose Hudi's _hoodie_* columns",
	toggle: func(v *Values) *bool { return &v.Options.KeepMetaColumns }, inherit: fixedSwitch,
}, {
	Name: "column-type", Field: "Options.ColumnTypes", Kind: List, Group: groupReading,
	Usage: "give a column of a Parquet folder another type, `COLUMN=TYPE`",
	parse: addColumnType, inherit: mergeColumnTypes,
}, {
	Name: "repair", Field: "Options.Repair", Kind: Switch, Group: groupWriting,
	Usage:  "write copies of the data files that no metadata can make right",
	toggle: func(v *Values) *bool { return &v.Options.Repair }, inherit: onOnceGiven,
}, {
	Name: "iceberg-version", Field: "Options.IcebergVersion", Group: groupWriting, Choices: []string{"2", "3"}, OnlyTo: history.Iceberg,
	Usage: "the Iceberg format `VERSION`, 2 or 3 (default 2, or 3 where the table needs it)",
	parse: setIcebergVersion, inherit: inheritIcebergVersion,
	misplaced: func(v *Values) bool { return v.Options.IcebergVersion != 0 },
}, {
	Name: "column-mapping", Field: "Options.ColumnMapping", Group: groupWriting, OnlyTo: history.Delta,
	Choices: []string{plans.ColumnMappingNone, plans.ColumnMappingName, plans.ColumnMappingID},
	Usage:   "a Delta target's least column mapping `MODE`: none, name or id",
	text:    func(v *Values) *string { return &v.Options.ColumnMapping }, inherit: fixedOnceGiven,
	misplaced: func(v *Values) bool { return v.Options.ColumnMapping != "" },
}, {
	Name: "relative-vectors", Field: "Options.RelativeVectors", Kind: Switch, Group: groupWriting, OnlyTo: history.Delta,
	Usage:  "name deletion vectors so that a Delta target can move; Trino does not read those",
	toggle: func(v *Values) *bool { return &v.Options.RelativeVectors }, inherit: onOnceGiven,
}, {
	Name: "catalog-location", Field: "Options.CatalogLocation", Group: groupWriting, OnlyTo: history.Iceberg,
	Choices: []string{plans.CatalogLocationOwn, plans.CatalogLocationSource},
	Usage:   "`WHERE` a catalog's Iceberg table is located: own (default), or source for vended credentials",
	text:    func(v *Values) *string { return &v.Options.CatalogLocation }, inherit: inheritCatalogLocation,
	misplaced: func(v *Values) bool { return v.Options.CatalogLocation == plans.CatalogLocationSource },
}, {
	Name: "allow-millis-timestamps", Field: "Options.AllowMillisTimestamps", Kind: Switch, Group: groupWriting, OnlyTo: history.Iceberg,
	Usage:  "ask, rather than block, where files store timestamps in milliseconds",
	toggle: func(v *Values) *bool { return &v.Options.AllowMillisTimestamps }, inherit: onOnceGiven,
}, {
	Name: "since", Field: "Since", Group: groupHistory,
	Usage: "keep only the history from `TIME` on",
	parse: setSince,
}, {
	Name: "last", Field: "Last", Group: groupHistory,
	Usage: "keep only the last `N` versions",
	parse: setLast,
}, {
	Name: "prune", Field: "Prune", Kind: Switch, Group: groupHistory,
	Usage:  "take versions that the source can no longer read out of the target, and erase their values",
	toggle: func(v *Values) *bool { return &v.Prune },
}, {
	Name: "footers", Field: "SampleFooters or AllFooters", Group: groupChecks, Choices: []string{"auto", "sample", "all"},
	Usage: "`WHICH` files to check: auto (default), every new file's footer; sample; or all, the target's earlier files too",
	parse: setFooters,
}, {
	Name: "readers", Field: "Readers", Kind: List, Group: groupChecks,
	Usage: "block the plan if one of these `ENGINES` is known not to read the target",
	parse: addReaders,
}, {
	Name: "accept", Field: "Accept", Kind: List, Group: groupChecks,
	Usage: "accept the decision `CODE`; repeat for more",
	parse: addAccepted,
}, {
	Name: "by", Field: "By", Group: groupChecks,
	Usage: "the `NAME` of whoever accepts the --accept codes",
	text:  func(v *Values) *string { return &v.By },
}, {
	Name: "reason", Field: "Reason", Group: groupChecks,
	Usage: "why they are accepted, as `TEXT`",
	text:  func(v *Values) *string { return &v.Reason },
}, {
	Name: "cutover", Field: "PlanCutover", Kind: Switch, Group: GroupEnding,
	Usage:  "plan to hand the data files to the target and end syncing",
	toggle: func(v *Values) *bool { return &v.CutsOver },
}, {
	Name: "retain", Field: "Cutover.Retain", Group: GroupEnding,
	Usage: "with --cutover: keep old versions for `PERIOD`, such as 90d, or forever",
	parse: setRetain,
}, {
	Name: "open-to-writers", Field: "Cutover.OpenToWriters", Kind: Switch, Group: GroupEnding, OnlyTo: history.Delta,
	Usage:     "with --cutover: drop the Delta features that shut some writers out",
	toggle:    func(v *Values) *bool { return &v.Cutover.OpenToWriters },
	misplaced: func(v *Values) bool { return v.Cutover.OpenToWriters },
}}
