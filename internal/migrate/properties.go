package migrate

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/internal/harmless"
	"github.com/xlate-tables/xlate/internal/survey"
)

const (
	// commentDigestProperty tells a change of the source's comment from one that
	// someone made on the target, which stays.
	commentDigestProperty = "xlate.comment-digest"
	// propertiesNamed keeps a note readable.
	propertiesNamed = 40
)

// carryProperties repeats the source's harmless properties, and names the others for a new target.
func (p *planner) carryProperties() {
	table := p.survey.Table
	var left []string
	for _, key := range slices.Sorted(maps.Keys(table.Properties)) {
		switch value := table.Properties[key]; {
		case p.job.From.Carries(key, value):
			p.plan.Target.Properties[harmless.PropertyPrefix+key] = value
		case value == "", strings.HasPrefix(key, "xlate."), key == "comment" && value == table.Comment:
		default:
			left = append(left, fmt.Sprintf("%.100s", key))
		}
	}
	if len(left) == 0 || p.survey.Base != nil {
		return
	}
	names := finding.SomeOf(left, propertiesNamed)
	p.survey.Report(finding.PropertiesNotCarried, "The target lacks these properties of the source: %s.", names)
}

// carryComment sets the target's comment whenever the source's has changed.
func (p *planner) carryComment() {
	comment := survey.ValidText(p.survey.Table.Comment)
	digest := fmt.Sprintf("%.8x", sha256.Sum256([]byte(comment)))
	carried := ""
	if p.survey.Base != nil {
		carried = p.survey.Base.Properties[commentDigestProperty]
	}
	if digest == carried || comment == "" && carried == "" {
		return
	}
	p.plan.Target.Comment = &comment
	p.plan.Target.Properties[commentDigestProperty] = digest
}
