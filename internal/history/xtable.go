package history

import (
	"fmt"

	"github.com/xlate-tables/xlate/internal/finding"
)

// WrittenByXTable reports whether a table's properties hold XTable's marker, or the one from when it was called OneTable.
func WrittenByXTable(properties map[string]string) bool {
	return properties["XTABLE_METADATA"] != "" || properties["ONETABLE_LAST_INSTANT_SYNCED"] != ""
}

// XTableIssue reports that XTable wrote a target, and offers another beside it.
func XTableIssue(target, beside string) Issue {
	return Issue{
		Code:   finding.TargetXTable,
		Detail: fmt.Sprintf("Apache XTable wrote %s. For a new target beside it, plan with --target %s.", target, beside),
	}
}
