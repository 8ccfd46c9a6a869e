package batch_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/xlate-tables/xlate/fixtures"
	"github.com/xlate-tables/xlate/translate"
	"github.com/xlate-tables/xlate/translate/batch"
	"github.com/xlate-tables/xlate/verify"
)

func Example() {
	dir, err := os.MkdirTemp("", "lake")
	check(err)
	defer func() { check(os.RemoveAll(dir)) }()
	check(fixtures.Delta(filepath.Join(dir, "orders")))
	check(fixtures.Hudi(filepath.Join(dir, "trips")))

	client := translate.Client{Requests: 32}
	ctx := client.Context(context.Background())
	found, err := batch.Discover(ctx, []string{dir}, "iceberg")
	check(err)
	text, err := found.YAML()
	check(err)
	config, plans := filepath.Join(dir, "tables.yaml"), filepath.Join(dir, "plans")
	check(os.WriteFile(config, text, 0o666))

	report, err := batch.Plan(ctx, batch.Config{File: config}, plans, batch.Options{})
	check(err)
	fmt.Println(report.Counts)

	folder, err := batch.Open(ctx, plans)
	check(err)
	report, err = folder.Apply(ctx, batch.Options{})
	check(err)
	fmt.Println(report.Counts)

	report, err = folder.Verify(ctx, verify.Options{}, batch.Options{})
	check(err)
	fmt.Println(report.Counts)
	// Output:
	// map[ready:2]
	// map[applied:2]
	// map[identical:2]
}

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}
