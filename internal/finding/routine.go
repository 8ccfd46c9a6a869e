package finding

import "slices"

// routine lists what is known to be harmless, so that a new decision is not taken for that by omission.
var routine = []Code{
	ProtocolUpgrade, HistoryShortened, TableMoved,
	FilesRewritten, EqualityDeletesScanned, KeysMerged, LogsMerged,
	PurgeDeletesSource, SourceExposed, NamespaceCreated,
	VersionsRetired, HistoryRewound, TargetRebuilt,
	Cutover, RetentionSet, WritersAdmitted, Revert, WayBack, PropertyChanged,
}

// Routine reports whether a decision is one of cost or policy, which may be answered for many tables at once.
// Any other can leave a target unreadable or wrong, or lose rows.
func (c Code) Routine() bool { return slices.Contains(routine, c) }
