package history

import (
	"fmt"

	"github.com/xlate-tables/xlate/internal/finding"
)

// XTableIssue reports that XTable wrote a target, and offers another beside it.
func XTableIssue(target, beside string) Issue {
	return Issue{
		Code:   finding.TargetXTable,
		Detail: fmt.Sprintf("Apache XTable wrote %s. For a new target beside it, plan with --target %s.", target, beside),
	}
}
