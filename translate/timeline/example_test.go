package timeline_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/xlate-tables/xlate/fixtures"
	"github.com/xlate-tables/xlate/translate/timeline"
)

func Example() {
	orders, err := os.MkdirTemp("", "orders")
	if err != nil {
		log.Panic(err)
	}
	defer func() { _ = os.RemoveAll(orders) }()
	if err := fixtures.Delta(orders); err != nil {
		log.Panic(err)
	}

	result, err := timeline.Read(context.Background(), timeline.Request{Table: orders})
	if err != nil {
		log.Panic(err)
	}
	head := result.Versions[len(result.Versions)-1]
	fmt.Println("version", head.Version, "is", head.State)
	// Output: version 6 is readable
}
