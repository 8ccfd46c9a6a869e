package translate_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/xlate-tables/xlate/internal/catalog/catalogtest"
	"github.com/xlate-tables/xlate/internal/fixture"
	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate"
	"github.com/xlate-tables/xlate/translate/timeline"
)

// Each owner's clean-up would delete the files that only the other still lists.
func TestOnlyOneOfASourcesTargetsCanBeCutOver(t *testing.T) {
	byPath, asDelta := translate.Request{To: "iceberg"}, translate.Request{To: "delta"}
	inCatalog := translate.Request{To: "iceberg", Target: catalogtest.Name}
	for name, pair := range map[string][2]translate.Request{
		"Iceberg, then Delta": {byPath, asDelta}, "Delta, then Iceberg": {asDelta, byPath},
		"a catalog, then a path": {inCatalog, byPath}, "a path, then a catalog": {byPath, inCatalog},
	} {
		t.Run(name, func(t *testing.T) {
			ctx := catalogtest.With(t, catalogtest.NewSQLite(t))
			source := "hudi:" + fixture.Extract(t, "hudi/writes_v9").Dir
			for i := range pair {
				pair[i].Source = source
				applied(ctx, t, pair[i])
			}
			planCutover := func(request translate.Request) *plans.Plan {
				return must(translate.PlanCutover(ctx, request, translate.Cutover{Retain: month}))(t)
			}
			first, second := planCutover(pair[0]), planCutover(pair[1])
			expectText(t, "the first cutover", messageOf(first, plans.CodeSourceLeftBehind), "another translation of the source")
			applyAccepting(ctx, t, first)

			_, err := translate.Apply(ctx, accepted(t, second))
			expect(t, "a cutover that was planned before is stale", errors.Is(err, plans.ErrStale), true)
			expect(t, "blockers of a new one", codesOf(planCutover(pair[1]), plans.Blocker), plans.CodeOwnerExists)
			expect(t, "blockers of the owner's second cutover", codesOf(planCutover(pair[0]), plans.Blocker), "")
		})
	}
}

func TestAfterACutoverAFolderMeansItsNewOwner(t *testing.T) {
	ctx, dir := t.Context(), fixture.Extract(t, "hudi/writes_v9").Dir
	toDelta, toIceberg := translate.Request{Source: dir, To: "delta"}, translate.Request{Source: dir, To: "iceberg"}
	applied(ctx, t, toDelta)
	expect(t, "the source before", planned(t, toIceberg).Source.Format, plans.FormatHudi)
	cutOver(ctx, t, toDelta)

	expect(t, "the source after", planned(t, toIceberg).Source.Format, plans.FormatDelta)
	expect(t, "history", string(must(timeline.Read(ctx, timeline.Request{Table: dir}))(t).Table.Format), plans.FormatDelta)
	expect(t, "the owner's own source", planned(t, toDelta).Source.Format, plans.FormatHudi)
	expect(t, "verify", differences(ctx, t, dir, "delta:"+dir), "")

	toIceberg.Source = "hudi:" + dir
	expect(t, "decisions about the old table", codesOf(planned(t, toIceberg), plans.Decision), plans.CodeSourceSuperseded)
}

func TestANewTargetsPlanNamesTheOthers(t *testing.T) {
	for name, first := range map[string]struct{ to, target, named string }{
		"another format":  {"delta", "", "delta:SOURCE"},
		"the default":     {"iceberg", "", "iceberg:SOURCE/_iceberg"},
		"a hidden folder": {"iceberg", "SOURCE/.trial", "iceberg:SOURCE/.trial"},
		"a catalog":       {"iceberg", catalogtest.Name, "iceberg:SOURCE/_iceberg_catalogs/"},
	} {
		t.Run(name, func(t *testing.T) {
			ctx := catalogtest.With(t, catalogtest.NewSQLite(t))
			dir := fixture.Extract(t, "hudi/writes_v9").Dir
			placed := strings.NewReplacer("SOURCE", dir).Replace
			second := translate.Request{Source: "hudi:" + dir, To: "iceberg", Target: t.TempDir()}
			expect(t, "the note before", messageOf(planned(t, second), plans.CodeOtherTarget), "")
			applied(ctx, t, translate.Request{Source: "hudi:" + dir, To: first.to, Target: placed(first.target)})
			expectText(t, "the note", messageOf(applied(ctx, t, second), plans.CodeOtherTarget), placed(first.named))
			cutover := must(translate.PlanCutover(ctx, second, translate.Cutover{Retain: month}))(t)
			expectText(t, "the cutover", messageOf(cutover, plans.CodeSourceLeftBehind), placed(first.named))
		})
	}
}
