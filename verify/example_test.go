package verify_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/xlate-tables/xlate/fixtures"
	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate"
	"github.com/xlate-tables/xlate/verify"
)

// translatedOrders gives a small Delta table Iceberg metadata, in a temporary folder.
func translatedOrders() (plan *plans.Plan, dir string, remove func()) {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "orders")
	if err == nil {
		err = fixtures.Delta(dir)
	}
	if err == nil {
		plan, err = translate.Plan(ctx, translate.Request{Source: dir, To: plans.FormatIceberg})
	}
	if err == nil {
		_, err = translate.Apply(ctx, plan)
	}
	if err != nil {
		log.Fatal(err)
	}
	return plan, dir, func() { _ = os.RemoveAll(dir) }
}

func ExamplePlan() {
	plan, _, remove := translatedOrders()
	result, err := verify.Plan(context.Background(), plan, verify.Options{})
	remove()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Verdict, "in", result.VersionsCompared, "versions at depth", result.Depth)
	// Output: identical in 7 versions at depth files
}

func ExampleTables() {
	_, dir, remove := translatedOrders()
	options := verify.Options{Depth: verify.Rows, From: "1", To: "3"}
	result, err := verify.Tables(context.Background(), "delta:"+dir, "iceberg:"+dir+"/_iceberg", options)
	remove()
	if err != nil {
		log.Fatal(err)
	}
	for _, v := range result.Versions {
		fmt.Printf("version %s (%s): %s, %d rows\n", v.Source, v.SourceOperation, v.Status, v.TargetRows.Count)
	}
	// Output:
	// version 1 (append): identical, 10 rows
	// version 2 (append): identical, 10 rows
	// version 3 (delete): identical, 8 rows
}
