package planfolder

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/xlate-tables/xlate/internal/approval"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/plans"
)

// Earlier is the subfolder that holds a folder of applied plans for each table.
const Earlier = "earlier"

const approvedEnding = ".approved.json"

// keptName matches the names that Keep gives, so that it deletes nobody else's file.
var keptName = regexp.MustCompile(`^\d{8}T\d{6}\.\d{6}Z-[0-9a-f]{16}(\.approved)?\.json$`)

// Kept lists a table's earlier plans, oldest first.
func (f Folder) Kept(ctx context.Context, table string) ([]string, error) {
	objects, err := f.Store.List(ctx, storage.Join(f.Location, Earlier, table), storage.Names)
	var kept []string
	for _, object := range objects {
		if keptName.MatchString(storage.Base(object.Location)) {
			kept = append(kept, object.Location)
		}
	}
	return kept, err
}

// Keep adds a plan to a table's earlier ones, of which only the newest stay, and those that people approved.
func (f Folder) Keep(ctx context.Context, table string, plan *plans.Plan, limit int) error {
	ending := "-" + plan.ID() + ".json"
	if approval.Given(plan) {
		ending = "-" + plan.ID() + approvedEnding
	}
	kept, err := f.Kept(ctx, table)
	if err != nil || slices.ContainsFunc(kept, func(file string) bool { return strings.HasSuffix(file, ending) }) {
		return err
	}
	added := storage.Join(f.Location, Earlier, table, time.Now().UTC().Format("20060102T150405.000000Z")+ending)
	if err := f.Write(ctx, added, plan); err != nil {
		return err
	}
	kept = slices.DeleteFunc(append(kept, added), func(file string) bool { return strings.HasSuffix(file, approvedEnding) })
	for _, file := range kept[:max(len(kept)-limit, 0)] {
		if err := f.Store.Delete(ctx, file); err != nil {
			return err
		}
	}
	return nil
}
