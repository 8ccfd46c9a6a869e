package hudi2iceberg_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/xlate-tables/xlate/fixtures"
	"github.com/xlate-tables/xlate/translate"
	"github.com/xlate-tables/xlate/translate/hudi2iceberg"
)

func Example() {
	ctx := context.Background()
	table, err := os.MkdirTemp("", "table")
	check(err)
	defer func() { check(os.RemoveAll(table)) }()
	check(fixtures.Hudi(table))

	plan, err := hudi2iceberg.Plan(ctx, table, hudi2iceberg.Options{KeepMetaColumns: true})
	check(err)
	fmt.Println("first column:", plan.Columns[0].Name)

	result, err := translate.Apply(ctx, plan)
	check(err)
	fmt.Println(result.Written, "versions written")
	// Output:
	// first column: _hoodie_commit_time
	// 6 versions written
}

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}
