package config

import (
	"fmt"
	"path/filepath"
	"testing"
)

func withTarget(target string, sources ...string) string {
	text := fmt.Sprintf("defaults: {to: iceberg, target: %q}\ntables:\n", target)
	for _, source := range sources {
		text += fmt.Sprintf("  - %q\n", source)
	}
	return text
}

func TestPlaceholders(t *testing.T) {
	const named, plain, folder = "catalog://p/{namespace}.{name}", "catalog://p/{namespace:plain}.{name:plain}", "/ice/{namespace}/{name}"
	for _, c := range []struct{ source, target, want string }{
		{"/lake/sales/orders/", named, "catalog://p/sales.orders"},
		{"delta:s3a://b/wh/sales.db/orders", named, "catalog://p/sales.orders"},
		{"s3://b/sales.db/orders/metadata/v2.metadata.json", folder, "/ice/sales/orders"},
		{"s3://sales/orders", named, "catalog://p/sales.orders"},
		{"abfss://sales@account.dfs.core.windows.net/orders", named, "catalog://p/sales.orders"},
		{"/lake/sales.eu/100%", named, "catalog://p/sales%2Eeu.100%25"},
		{"/lake/{name}/{namespace}", folder, "/ice/{name}/{namespace}"},
		{"catalog://old/eu.sales.orders", named, "catalog://p/eu.sales.orders"},
		{"catalog://old/eu.sales.orders", folder, "/ice/eu/sales/orders"},
		{"catalog://old/a%2Eb.c%2Fd", named, "catalog://p/a%2Eb.c%2Fd"},
		{"catalog://old/a%2F%2E%2E.t", folder, "/ice/a%2F%2E%2E/t"},
		{"catalog://old/EU.sales.web%2Eorders", plain, "catalog://p/eu_sales.web_orders"},
		{"/lake/Café-Data.db/Web Events", plain, "catalog://p/cafe_data.web_events"},
		{"/lake/销售/订单", plain, "catalog://p/u9500u552e.u8ba2u5355"},
		{"/lake/Юг/한-1", plain, "catalog://p/u044eu0433.ud55c_1"},
		{"/lake/sales/orders", "CATALOG://p/ice_{namespace}.{name}", "catalog://p/ice_sales.orders"},
	} {
		if got := load(t, withTarget(c.target, c.source), Overrides{})[0].Target; got != c.want {
			t.Errorf("%s at %s: got %s, want %s", c.source, c.target, got, c.want)
		}
	}
}

func TestANameInARelativeTargetStaysAName(t *testing.T) {
	for _, name := range []string{"~", "delta:", "s3:"} {
		path := save(t, withTarget("{namespace}/{name}", "/lake/"+name+"/orders"))
		tables, err := Load(path, Overrides{})
		if want := filepath.Join(filepath.Dir(path), name, "orders"); err != nil || tables[0].Target != want {
			t.Errorf("got %+v, %v; want %s", tables, err, want)
		}
	}
}

func TestACollisionNamesItsCure(t *testing.T) {
	sources := []string{"/lake/sales/orders", "/lake/hr.db/orders"}
	for target, cure := range map[string]string{
		"catalog://prod/all.{name}":          "catalog://prod/{namespace}.{name}",
		"catalog://prod/a.b.x_{name:plain}":  "catalog://prod/{namespace}.x_{name:plain}",
		"iceberg:s3://b/iceberg/{name}/copy": "iceberg:s3://b/iceberg/{namespace}/{name}/copy",
	} {
		_, err := Load(save(t, withTarget(target, sources...)), Overrides{})
		wantProblem(t, err, "put that in the target, as in "+cure)
		load(t, withTarget(cure, sources...), Overrides{})
	}
	for text, want := range map[string]string{
		withTarget("/ice/{name}", "/eu/sales/t", "/us/sales/t"):             "give /eu/sales/t or /us/sales/t a target of its own",
		withTarget("/ice/{namespace:plain}/{name}", "/l/a-b/t", "/l/a_b/t"): "a target of its own",
		withTarget("/ice/{namspace}/{name}", "/l/a/t"):                      "{namspace}; the nearest is {namespace}",
		withTarget("/ice/{namespace}", "/t"):                                "lies in no folder",
		withTarget("/ice/{namespace}/{name}", "/lake/...db/t"):              "would lead out",
	} {
		_, err := Load(save(t, text), Overrides{})
		wantProblem(t, err, want)
	}
}
