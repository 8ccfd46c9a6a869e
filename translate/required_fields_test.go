package translate_test

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate"
)

func TestAPlanAsksAboutARequiredFieldOnlyIfItsStructIsEverNull(t *testing.T) {
	type point struct {
		X int32 `parquet:"x"`
	}
	type row struct {
		ID int32  `parquet:"id"`
		At *point `parquet:"at,optional"`
	}
	for _, to := range []string{"iceberg", "delta"} {
		for _, second := range []*point{nil, {2}} {
			dir := t.TempDir()
			check(t, parquet.WriteFile(filepath.Join(dir, "a.parquet"), []row{{1, &point{1}}, {2, second}}))
			plan := must(translate.Plan(t.Context(), translate.Request{Source: "parquet:" + dir, To: to}))(t)
			asks := slices.ContainsFunc(plan.OpenDecisions(), func(f plans.Finding) bool {
				return f.Code == plans.CodeReaderMisreads && f.Subject == "required-in-null-structs" && slices.Equal(f.Columns, []string{"at.x"})
			})
			if asks != (second == nil) {
				t.Errorf("to %s, with the struct %v: %+v", to, second, plan.Findings)
			}
		}
	}
}
