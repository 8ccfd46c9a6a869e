package batch

import (
	"strings"
	"testing"
)

func TestPatternsPickTables(t *testing.T) {
	var tables []Table
	for i, source := range []string{
		"delta:/lake/sales/orders", "s3://lake/hr/orders", "catalog://prod/web.clicks", "/lake/odd/a*b[1]", "/lake/odd/axb1",
		"iceberg:/lake/web/events/metadata/v3.metadata.json", "/lake/odd/new\nline", "/lake/odd/[open", "delta:/lake/sales/orders",
	} {
		name := string(rune('a' + i))
		tables = append(tables, Table{Name: name, PlanFile: name + planSuffix, Source: source})
	}
	for pattern, want := range map[string]string{
		"sales/orders": "ai", "./lake/sales/orders/": "ai", "/lake/sales/orders": "ai", "delta:/lake/sales/orders": "ai",
		"s3://lake/hr/orders": "b", "*/orders": "abi", "hr/*": "b", "*": "abcdefghi", "i": "i", "b.plan.json": "b",
		"clicks": "c", "web.clicks": "c", "web.*": "c", "catalog://prod/web.clicks": "c", "web/events": "f", "web/*": "f",
		"a*b[1]": "d", "a?b*": "de", "[open": "h", "new\nline": "g", `new\nline`: "g",
		"orders": "names 3 tables", "rders": "no table matches", "Sales/orders": "no table matches", "lake": "no table matches",
		"?": "no table matches", "*.json": "no table matches", "[x": "nor is that a glob", "": "names no table", "/": "names no table",
	} {
		matches, err := matching(tables, pattern)
		got := ""
		for _, table := range matches {
			got += table.Name
		}
		if isError := strings.Contains(want, " "); isError != (err != nil) || isError && !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %q and the error %v, want %q", pattern, got, err, want)
		} else if !isError && got != want {
			t.Errorf("%q picks %q, want %q", pattern, got, want)
		}
	}
}
