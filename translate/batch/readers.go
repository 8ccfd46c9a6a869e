package batch

import (
	"cmp"
	"slices"

	"github.com/xlate-tables/xlate/internal/compat"
	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/plans"
)

// Outcome sums up how an engine reads a target.
type Outcome string

// The outcomes.
const (
	// Reads means the right rows at every version, by tests of each feature that the target has.
	Reads Outcome = "yes"
	// Documented means the same by the word of the engine's maker.
	Documented Outcome = "documented"
	// NewestOnly means that it reads the newest version, and is not known to read every earlier one.
	NewestOnly Outcome = "newest-only"
	// Partial means under a condition, or that the target lacks some of the source's rows.
	Partial Outcome = "partial"
	// Fails means an error, and Misreads wrong rows without one, at some version.
	Fails    Outcome = "no"
	Misreads Outcome = "wrong"
	// Unknown means that it is neither tested nor documented on some feature.
	Unknown Outcome = "unknown"
	// OtherFormat means that the engine is made for another format alone.
	OtherFormat Outcome = "other-format"
)

// Whole reports whether the engine gives the right rows at every version.
func (o Outcome) Whole() bool { return o == Reads || o == Documented }

// Reading is how one engine reads one target.
type Reading struct {
	Outcome Outcome `json:"outcome"`
	// Causes are what keeps it from reading the whole.
	Causes []Cause `json:"causes,omitempty"`
}

// Cause is something about a target that stands in an engine's way.
type Cause struct {
	// Name is a feature of the target, or the code of a finding that limits every engine.
	Name string `json:"name"`
	// Effect is Partial, Fails, Misreads or Unknown.
	Effect Outcome `json:"effect"`
}

// IsFinding reports whether the Name is a finding's code.
func (c Cause) IsFinding() bool {
	_, known := finding.Lookup(finding.Code(c.Name))
	return known
}

// Engine totals one engine's readings.
type Engine struct {
	// Name is as --readers takes it.
	Name  string `json:"name"`
	Title string `json:"title"`
	// Tested is the release that was tested. Without it, all that is known is its maker's word.
	Tested string `json:"tested,omitempty"`
	// Counts has the tables that have Readers, and Repaired those that would once every offer of repair was taken.
	Counts   map[Outcome]int `json:"counts"`
	Repaired map[Outcome]int `json:"repaired"`
	// Obstacles lists errors and wrong rows first, and then the commonest.
	Obstacles []Obstacle `json:"obstacles,omitempty"`
}

// Obstacle counts the tables that have a cause.
type Obstacle struct {
	Cause
	Tables int `json:"tables"`
	// Cured counts those that repair would rid of it.
	Cured int `json:"cured"`
}

// readingsOf gives each engine's reading of the target that a plan leaves, or nil if the plan does not know.
func readingsOf(plan *plans.Plan) map[string]Reading {
	noTarget := plan.Target.Base == nil && len(plan.Versions) == 0
	if noTarget || plan.Revert != nil || len(plan.Blockers()) > 0 || len(plan.Target.Readers) == 0 {
		return nil
	}
	limits := limitsOf(plan)
	if plan.LeavesHeadOut() {
		if code := plan.Omitted[len(plan.Omitted)-1].Code; !slices.Contains(limits, code) {
			limits = append(limits, code)
		}
	}
	return readings(plan.Target, limits)
}

// limitsOf lists the findings that keep any engine from being said to give all of the source's rows.
func limitsOf(plan *plans.Plan) []string {
	limiting := []string{plans.CodeLogFilesSkipped, plans.CodeReadOptimized, plans.CodeFootersSampled}
	return slices.DeleteFunc(plans.Codes(plan.Findings), func(code string) bool { return !slices.Contains(limiting, code) })
}

func readings(target plans.Target, limits []string) map[string]Reading {
	atHead := slices.DeleteFunc(slices.Clone(target.Uses), func(feature string) bool { return slices.Contains(target.UsesPast, feature) })
	all := map[string]Reading{}
	for _, verdict := range compat.Check(target.Uses) {
		if verdict.OtherFormat {
			all[verdict.Reader] = Reading{Outcome: OtherFormat}
			continue
		}
		reading := Reading{Outcome: outcomeOf(verdict, target.Readers, atHead), Causes: causesOf(verdict)}
		if len(limits) > 0 && (reading.Outcome.Whole() || reading.Outcome == NewestOnly) {
			reading.Outcome = Partial
		}
		for _, code := range limits {
			reading.Causes = append(reading.Causes, Cause{code, Partial})
		}
		all[verdict.Reader] = reading
	}
	return all
}

// outcomeOf says no more than this release knows, nor than the one that made the plan recorded.
func outcomeOf(verdict compat.ReaderVerdict, recorded []plans.Verdict, atHead []string) Outcome {
	worst := verdict.Support
	readsSome := len(recorded) == 0
	for _, v := range recorded {
		if v.Reader != verdict.Reader {
			continue
		}
		support := compat.Support(v.Reads)
		readsSome = readsSome || support == compat.Yes
		if slices.Index(compat.Supports, support) > slices.Index(compat.Supports, worst) {
			worst = support
		}
	}
	switch {
	case worst == compat.Yes && !readsSome:
		return Unknown
	case worst == compat.Yes && verdict.Evidence == compat.Tested:
		return Reads
	case worst == compat.Yes:
		return Documented
	case readsSome && worst == verdict.Support && verdict.Only(atHead).Support == compat.Yes:
		return NewestOnly
	default:
		return Outcome(worst)
	}
}

// causesOf passes over what is unknown where that is beside the point: under a failure, or if the very format is.
func causesOf(verdict compat.ReaderVerdict) (causes []Cause) {
	cells := verdict.Cells
	if base := cells[0]; base.Support == compat.Unknown || base.Support.Fails() {
		cells = slices.DeleteFunc(slices.Clone(cells), func(c compat.Cell) bool { return c != base && !c.Support.Fails() })
	}
	for _, cell := range cells {
		if cell.Support != compat.Yes && (cell.Support != compat.Unknown || !verdict.Support.Fails()) {
			causes = append(causes, Cause{cell.Feature, Outcome(cell.Support)})
		}
	}
	return causes
}

// ReadersRepaired returns a table's Readers as they would be once its offer of repair, if it has one, was taken.
func (t Table) ReadersRepaired() map[string]Reading {
	if t.RepairOffer != nil {
		return t.RepairOffer.Readers
	}
	return t.Readers
}

// enginesOf lists the tested engines first. It is empty if no table has a reading.
func enginesOf(tables []Table) []Engine {
	if !slices.ContainsFunc(tables, func(t Table) bool { return len(t.Readers)+len(t.ReadersRepaired()) > 0 }) {
		return nil
	}
	var tested, others []Engine
	for _, known := range compat.Engines() {
		engine := Engine{Name: known.Name, Title: known.Title, Tested: known.Version}
		engine.total(tables)
		if engine.Tested != "" {
			tested = append(tested, engine)
		} else {
			others = append(others, engine)
		}
	}
	return append(tested, others...)
}

func (e *Engine) total(tables []Table) {
	e.Counts = map[Outcome]int{}
	e.Repaired = map[Outcome]int{}
	for _, table := range tables {
		if repaired, known := table.ReadersRepaired()[e.Name]; known {
			e.Repaired[repaired.Outcome]++
		}
		reading, known := table.Readers[e.Name]
		if !known {
			continue
		}
		e.Counts[reading.Outcome]++
		for _, cause := range reading.Causes {
			e.count(cause, table.RepairOffer.removes(cause))
		}
	}
	gravity := map[Outcome]int{Partial: 1, Unknown: 1} // after errors and wrong rows
	slices.SortFunc(e.Obstacles, func(a, b Obstacle) int {
		return cmp.Or(gravity[a.Effect]-gravity[b.Effect], b.Tables-a.Tables, cmp.Compare(a.Name, b.Name), cmp.Compare(a.Effect, b.Effect))
	})
}

func (e *Engine) count(cause Cause, cured bool) {
	at := slices.IndexFunc(e.Obstacles, func(o Obstacle) bool { return o.Cause == cause })
	if at < 0 {
		at = len(e.Obstacles)
		e.Obstacles = append(e.Obstacles, Obstacle{Cause: cause})
	}
	e.Obstacles[at].Tables++
	if cured {
		e.Obstacles[at].Cured++
	}
}
