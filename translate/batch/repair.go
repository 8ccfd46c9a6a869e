package batch

import (
	"maps"
	"path/filepath"
	"slices"

	"github.com/xlate-tables/xlate/internal/option"
	"github.com/xlate-tables/xlate/plans"
)

// Cost is what repair would write: Files, made from Bytes of the source's.
type Cost struct {
	Files int   `json:"files"`
	Bytes int64 `json:"bytes,string"`
}

// RepairOffer is what planning a table again with repair would do.
type RepairOffer struct {
	Cost
	// Cures and Partly are those of plans.RepairOffer.
	Cures  []string `json:"cures"`
	Partly []string `json:"partly,omitempty"`
	// Readers is that of the repaired table, if it is known.
	Readers map[string]Reading `json:"readers,omitempty"`

	uses []string
}

// RepairTotal sums the offers of some tables.
type RepairTotal struct {
	Tables int `json:"tables"`
	Cost
}

func offerOf(plan *plans.Plan) *RepairOffer {
	offer := plan.RepairOffer
	if offer == nil {
		return nil
	}
	described := &RepairOffer{Cost: Cost{offer.Files, offer.Bytes}, Cures: offer.Cures, Partly: offer.Partly, uses: offer.Uses}
	if len(offer.Uses) > 0 {
		// A repair reads every footer.
		limits := slices.DeleteFunc(limitsOf(plan), func(code string) bool {
			return code == plans.CodeFootersSampled || slices.Contains(offer.Cures, code)
		})
		described.Readers = readings(plans.Target{Uses: offer.Uses, UsesPast: offer.UsesPast}, limits)
	}
	return described
}

// removes reports whether the repaired target is known to lack a feature or a finding.
func (o *RepairOffer) removes(cause Cause) bool {
	switch {
	case o == nil:
		return false
	case cause.IsFinding():
		return slices.Contains(o.Cures, cause.Name)
	default:
		return len(o.uses) > 0 && !slices.Contains(o.uses, cause.Name)
	}
}

func repairTotalOf(tables []Table) *RepairTotal {
	var total RepairTotal
	for _, table := range tables {
		if offer := table.RepairOffer; offer != nil {
			total.Tables++
			total.Files += offer.Files
			total.Bytes += offer.Bytes
		}
	}
	if total.Tables == 0 {
		return nil
	}
	return &total
}

// origin is what a batch was planned from, so that a report can say how to plan it again.
type origin struct {
	Config string              `json:"config"`
	Flags  map[string][]string `json:"flags,omitempty"`
}

func originOf(batch Config) (*origin, error) {
	file, err := filepath.Abs(batch.File)
	flags := maps.Clone(batch.Defaults)
	maps.DeleteFunc(flags, func(name string, values []string) bool { return len(values) == 0 || !isRepeatable(name) })
	return &origin{Config: file, Flags: flags}, err
}

// isRepeatable holds for the options of a plan, bar those that accept decisions: a command to paste must not do that unseen.
func isRepeatable(flag string) bool {
	isOption := slices.ContainsFunc(option.Table(nil), func(o option.Option) bool { return o.Name == flag })
	return isOption && !slices.Contains([]string{"accept", "by", "reason"}, flag)
}

// planArguments returns those of xlate plan that give the batch again, or nil if the folder does not record them.
func (i index) planArguments() []string {
	if i.Origin == nil {
		return nil
	}
	arguments := []string{"--config", i.Origin.Config}
	if i.CatalogConfig != "" {
		arguments = append(arguments, "--iceberg-catalog-config", i.CatalogConfig)
	}
	for _, name := range slices.Sorted(maps.Keys(i.Origin.Flags)) {
		for _, value := range i.Origin.Flags[name] {
			if isRepeatable(name) {
				arguments = append(arguments, "--"+name+"="+value)
			}
		}
	}
	return arguments
}
