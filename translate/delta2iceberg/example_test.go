package delta2iceberg_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/xlate-tables/xlate/fixtures"
	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate"
	"github.com/xlate-tables/xlate/translate/delta2iceberg"
)

func Example() {
	ctx := context.Background()
	table, err := os.MkdirTemp("", "table")
	check(err)
	defer func() { check(os.RemoveAll(table)) }()
	check(fixtures.Delta(table))

	plan, err := delta2iceberg.Plan(ctx, table, delta2iceberg.Options{IcebergVersion: 3})
	check(err)
	decisions := plans.Codes(plan.OpenDecisions())
	fmt.Println("to decide:", decisions)
	check(plan.Approve(plans.Approval{By: "platform-team", Codes: decisions}))

	result, err := translate.Apply(ctx, plan)
	check(err)
	fmt.Println(result.Written, "versions written")
	// Output:
	// to decide: [protocol-upgrade]
	// 7 versions written
}

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}
