package iceberg2delta_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/xlate-tables/xlate/fixtures"
	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate"
	"github.com/xlate-tables/xlate/translate/iceberg2delta"
)

func Example() {
	ctx := context.Background()
	table, err := os.MkdirTemp("", "table")
	check(err)
	defer func() { check(os.RemoveAll(table)) }()
	check(fixtures.Iceberg(table))

	plan, err := iceberg2delta.Plan(ctx, table, iceberg2delta.Options{LeastMapping: iceberg2delta.ByID})
	check(err)
	decisions := plans.Codes(plan.OpenDecisions())
	fmt.Println("to decide:", decisions)
	check(plan.Approve(plans.Approval{By: "platform-team", Codes: decisions}))

	result, err := translate.Apply(ctx, plan)
	check(err)
	fmt.Println(result.Written, "versions written")
	// Output:
	// to decide: [protocol-upgrade table-moved]
	// 6 versions written
}

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}
