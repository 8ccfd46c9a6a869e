package plans_test

import (
	"testing"

	"github.com/xlate-tables/xlate/plans"
)

func FuzzParse(f *testing.F) {
	seed := &plans.Plan{
		Source:   plans.Source{Table: "delta:/orders"},
		Findings: []plans.Finding{{Code: "table-moved", Severity: plans.Decision}},
		Versions: []plans.Version{{Source: "0", FilesAdded: 2}},
	}
	if err := seed.Seal(); err != nil {
		f.Fatal(err)
	}
	data, err := seed.Marshal()
	if err != nil {
		f.Fatal(err)
	}
	for _, text := range []string{
		string(data),
		"\ufeff" + string(data),
		"\xff\xfe{\x00}\x00",
		`{"format_version":"1","checksum":"x","rules":[]}`,
		"}",
	} {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		plan, err := plans.Parse(data)
		if err != nil {
			return
		}
		saved, err := plan.Marshal()
		if err != nil {
			t.Fatal(err)
		}
		if again, err := plans.Parse(saved); err != nil || again.ID() != plan.ID() {
			t.Fatalf("a saved plan comes back as %+v, %v", again, err)
		}
	})
}
