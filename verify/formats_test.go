package verify

import (
	"strings"
	"testing"

	"github.com/xlate-tables/xlate/internal/history"
)

func emptyOutline(t *testing.T, format history.Format) (*outline, error) {
	return readOutline(t.Context(), emptyTable{table: history.Table{Ref: "orders", Format: format}}, sourceSide, history.Scan{})
}

func TestATableOfAnUnknownFormatIsRefused(t *testing.T) {
	_, err := emptyOutline(t, "lance")
	if err == nil || !strings.Contains(err.Error(), `orders: `) || !strings.Contains(err.Error(), `"lance"`) {
		t.Errorf("got %v, want an error that names the table and its format", err)
	}
}

func TestQuirksFollowEachSidesOwnFormat(t *testing.T) {
	float := history.Node{Type: history.Type{Kind: history.Float}}
	millis := history.Node{Type: history.Type{Kind: history.Timestamp}, Unit: history.Millis}
	for _, c := range []struct {
		from, to history.Format
		stored   history.Node
		kind     history.Kind
		want     string
	}{
		{history.Hudi, history.Delta, float, history.Double, "Hudi widens it through its decimal digits, and the target's"},
		{history.Delta, history.Hudi, float, history.Double, "Hudi widens it through its decimal digits, and the source's"},
		{history.Hudi, history.Hudi, float, history.Double, ""},
		{history.Iceberg, history.Delta, float, history.Double, ""},
		{history.Hudi, history.Iceberg, millis, history.Timestamp, "in milliseconds"},
		{history.Hudi, history.Delta, millis, history.Timestamp, ""},
	} {
		var tables [2]*outline
		for at, format := range []history.Format{c.from, c.to} {
			var err error
			if tables[at], err = emptyOutline(t, format); err != nil {
				t.Fatal(err)
			}
		}
		field := &history.Field{Type: history.Type{Kind: c.kind}}
		p := &pair{source: tables[sourceSide], target: tables[targetSide]}
		var got string
		for _, q := range quirksOf(p, &column{fields: [2]*history.Field{field, field}}, &c.stored, &history.Layout{}) {
			got += q.detail
		}
		if (got == "") != (c.want == "") || !strings.Contains(got, c.want) {
			t.Errorf("%s to %s, %s as %s: got %q, want %q", c.from, c.to, c.stored.Type, c.kind, got, c.want)
		}
	}
}
