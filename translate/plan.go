package translate

import (
	"context"
	"time"

	"github.com/xlate-tables/xlate/internal/option"
	"github.com/xlate-tables/xlate/internal/survey"
	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate/delta2iceberg"
	"github.com/xlate-tables/xlate/translate/iceberg2delta"
	"github.com/xlate-tables/xlate/translate/internal/job"
)

// Request says what to plan.
type Request struct {
	// Source is a table reference: [delta:|iceberg:|hudi:|paimon:|parquet:]LOCATION.
	Source string
	// To is "iceberg", "delta" or "hudi".
	To string
	// Target is where to write. The default is SOURCE/_iceberg for Iceberg,
	// and the table's own root for Delta and Hudi.
	Target  string
	Options plans.Options
	// SampleFooters reads only some footers of a table of more than 10,000
	// files, as a decision. By default every new file's is read.
	SampleFooters bool
	// AllFooters overrides that, and also looks for every file that the target
	// has already, which by default is done up to 10,000.
	AllFooters bool
	// Since and Last shorten the target's history, as a decision: to the
	// version that was current at that time and later ones, or to that many.
	Since time.Time
	Last  int
	// Prune takes the versions that the source can no longer read out of an
	// existing target, and deletes xlate's own files for them. It reads the
	// source's whole history.
	Prune bool
	// Readers names engines, such as "trino". A target that one of them is
	// known not to read blocks the plan.
	Readers []string
	// Accept lists decisions to accept if the plan has them. By and Reason
	// say who accepts them and why.
	Accept     []string
	By, Reason string
}

// Plan reads the source and the target, and returns what it would take to
// bring the target up to date. A plan that has blockers is no error.
// A large plan for an Iceberg target may leave its files' column sizes below os.UserCacheDir, for Apply.
func Plan(ctx context.Context, request Request) (*plans.Plan, error) {
	return job.Plan(ctx, option.Request(request), pairNotes()...)
}

func pairNotes() []survey.Notes { return []survey.Notes{delta2iceberg.Notes(), iceberg2delta.Notes()} }
