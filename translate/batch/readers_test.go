package batch

import (
	"slices"
	"strings"
	"testing"

	"github.com/xlate-tables/xlate/plans"
)

// planUsing writes one version. Features after a slash are only in earlier ones.
func planUsing(features string, change func(*plans.Plan)) *plans.Plan {
	head, past, _ := strings.Cut(features, "/")
	plan := &plans.Plan{Kind: plans.KindSync, Versions: []plans.Version{{Source: "1"}}}
	plan.Target.Uses = strings.Fields(head + " " + past)
	plan.Target.UsesPast = strings.Fields(past)
	for _, reader := range []string{"spark", "snowflake", "flink"} {
		plan.Target.Readers = append(plan.Target.Readers, plans.Verdict{Reader: reader, Reads: "yes"})
	}
	if change != nil {
		change(plan)
	}
	return plan
}

func finds(code string, severity plans.Severity) func(*plans.Plan) {
	return func(plan *plans.Plan) { plan.Findings = []plans.Finding{{Code: code, Severity: severity}} }
}

func TestAReadingClaimsNoMoreThanThePlanKnows(t *testing.T) {
	for _, c := range []struct {
		name, engine, features string
		change                 func(*plans.Plan)
		want                   Outcome
		causes                 string
	}{
		{"tested", "spark", "iceberg-v2", nil, Reads, ""},
		{"hosted", "snowflake", "iceberg-v2", nil, Documented, ""},
		{"undocumented", "snowflake", "iceberg-v2 name-mapping", nil, Unknown, "name-mapping"},
		{"an unknown format", "flink", "delta deletion-vectors", nil, Unknown, "delta"},
		{"another format", "delta-rs", "iceberg-v2", nil, OtherFormat, ""},
		{"a later release's feature", "spark", "iceberg-v2 novelty", nil, Unknown, "novelty"},
		{"an error", "spark", "iceberg-v2 two-level-lists novelty", nil, Fails, "two-level-lists"},
		{"wrong rows", "spark", "iceberg-v2 millis-timestamps two-level-lists", nil, Misreads, "millis-timestamps two-level-lists"},
		{"an error in the past", "spark", "iceberg-v2/two-level-lists", nil, NewestOnly, "two-level-lists"},
		{"a condition", "flink", "iceberg-v2 enum-strings", nil, Partial, "enum-strings"},
		{"a sample", "spark", "iceberg-v2", finds(plans.CodeFootersSampled, plans.Decision), Partial, "footers-sampled"},
		{"stale rows", "spark", "iceberg-v2", finds(plans.CodeReadOptimized, plans.Decision), Partial, "read-optimized"},
		{"no head", "spark", "iceberg-v2", func(p *plans.Plan) {
			p.Omitted = []plans.Omission{{Before: 1, Code: plans.CodeVersionsBlocked}}
		}, Partial, "versions-blocked"},
		{"a worse verdict on record", "spark", "iceberg-v2", func(p *plans.Plan) { p.Target.Readers[0].Reads = "no" }, Fails, ""},
		{"no verdict on record", "trino", "iceberg-v2", nil, Unknown, ""},
		{"nothing new for a target", "spark", "iceberg-v2", func(p *plans.Plan) {
			p.Versions = nil
			p.Target.Base = &plans.Base{}
		}, Reads, ""},
		{"no target", "spark", "iceberg-v2", func(p *plans.Plan) { p.Versions = nil }, "", ""},
		{"blocked", "spark", "iceberg-v2", finds(plans.CodeNameTaken, plans.Blocker), "", ""},
		{"a revert", "spark", "iceberg-v2", func(p *plans.Plan) { p.Revert = &plans.Revert{} }, "", ""},
		{"the first release's plan", "spark", "iceberg-v2", func(p *plans.Plan) { p.Target.Readers = nil }, "", ""},
	} {
		got := readingsOf(planUsing(c.features, c.change))[c.engine]
		var causes []string
		for _, cause := range got.Causes {
			causes = append(causes, cause.Name)
		}
		if got.Outcome != c.want || strings.Join(causes, " ") != c.causes {
			t.Errorf("%s: got %+v, want %q for %q", c.name, got, c.want, c.causes)
		}
	}
}

func TestAPlanThatNoLongerCountsClaimsNothing(t *testing.T) {
	plan := planUsing("iceberg-v2 two-level-lists", nil)
	plan.RepairOffer = &plans.RepairOffer{Files: 2, Bytes: 30, Uses: []string{"iceberg-v2"}}
	report := &Report{Command: "show", Tables: make([]Table, 5)}
	for i, status := range []Status{Ready, Applied, Failed, Stale, Interrupted} {
		report.Tables[i].describe(plan)
		report.Tables[i].Status = status
	}
	report.Tables[1].markApplied(plan)
	report.total()
	spark := report.Engines[0]
	obstacles := []Obstacle{{Cause{"two-level-lists", Fails}, 2, 1}}
	if spark.Counts[Fails] != 2 || spark.Repaired[Reads] != 1 || spark.Repaired[Fails] != 1 || !slices.Equal(spark.Obstacles, obstacles) {
		t.Errorf("want the ready and the applied table, and a cure for the first alone; got %+v", spark)
	}
	if *report.RepairOffers != (RepairTotal{1, Cost{2, 30}}) {
		t.Errorf("the offers total %+v", report.RepairOffers)
	}
}

func TestPlanArgumentsAcceptNothing(t *testing.T) {
	edited := index{CatalogConfig: "/c.yaml", Origin: &origin{Config: "/t.yaml", Flags: map[string][]string{
		"readers": {"spark", "flink"}, "last": {"3"}, "accept": {"column-unreadable"}, "out": {"elsewhere"},
	}}}
	const want = "--config /t.yaml --iceberg-catalog-config /c.yaml --last=3 --readers=spark --readers=flink"
	if got := strings.Join(edited.planArguments(), " "); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
