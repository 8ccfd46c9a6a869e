package translate

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/xlate-tables/xlate/internal/compat"
	"github.com/xlate-tables/xlate/internal/connect"
	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/internal/migrate"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/internal/tables"
	"github.com/xlate-tables/xlate/plans"
)

// Request says what to plan.
type Request struct {
	// Source is a table reference: [delta:|iceberg:|hudi:]LOCATION.
	Source string
	// To is "iceberg" or "delta".
	To string
	// Target is where to write. The default is SOURCE/_iceberg for Iceberg,
	// and the table's own root for Delta.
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
func Plan(ctx context.Context, request Request) (*plans.Plan, error) {
	ctx = connect.Ensure(ctx)
	if err := request.normalise(); err != nil {
		return nil, err
	}
	job, state, err := request.open(ctx)
	if err != nil {
		return nil, storage.AdviseIfMissing(err)
	}
	job.Window, job.Readers = migrate.Window{Since: request.Since.UTC(), Last: request.Last, Prune: request.Prune}, request.Readers
	plan, err := migrate.Plan(ctx, job, state)
	if err != nil {
		return nil, storage.AdviseIfMissing(err)
	}
	open := plans.Codes(plan.OpenDecisions())
	if accepted := slices.DeleteFunc(open, func(code string) bool { return !slices.Contains(request.Accept, code) }); len(accepted) > 0 {
		return plan, plan.Approve(plans.Approval{By: request.By, Reason: request.Reason, Codes: accepted})
	}
	return plan, nil
}

// normalise checks the request, and gives equal requests one spelling.
func (r *Request) normalise() error {
	options := &r.Options
	for _, choice := range []struct {
		flag    string
		value   *string
		allowed []string
	}{
		{"--to", &r.To, []string{"iceberg", "delta"}},
		{"--commit-time", &options.CommitTime, []string{"reader", "commit-info", ""}},
		{"--column-mapping", &options.ColumnMapping, []string{"none", "name", "id", ""}},
		{"--catalog-location", &options.CatalogLocation, []string{"own", plans.CatalogLocationSource, ""}},
		{"--merge-on-read", &options.MergeOnRead, []string{"skip", "read-optimized", ""}},
	} {
		if *choice.value = strings.ToLower(*choice.value); !slices.Contains(choice.allowed, *choice.value) {
			return fmt.Errorf("%w: %s is %q; give one of: %s", plans.ErrUsage, choice.flag, *choice.value, strings.TrimSuffix(strings.Join(choice.allowed, ", "), ", "))
		}
	}
	if v := options.IcebergVersion; v != 0 && (v < 2 || v > 3 || r.To != "iceberg") {
		return fmt.Errorf("%w: --iceberg-version is 2 or 3, and goes with --to iceberg", plans.ErrUsage)
	}
	if options.ColumnMapping != "" && r.To != "delta" {
		return fmt.Errorf("%w: --column-mapping goes with --to delta", plans.ErrUsage)
	}
	if _, err := (tables.Options{Options: *options}).Zone(); err != nil {
		return err
	}
	for _, code := range r.Accept {
		if _, err := plans.Explain(code); err != nil {
			return err
		}
		if finding.Code(code).NeedsApprover() {
			return fmt.Errorf("%w: %s is never accepted in advance; save the plan, review it, and run xlate approve --by NAME", plans.ErrUsage, code)
		}
	}
	if r.Last < 0 {
		return fmt.Errorf("%w: --last is %d; give the number of versions to keep", plans.ErrUsage, r.Last)
	}
	r.Readers = slices.Clone(r.Readers)
	for i, name := range r.Readers {
		var err error
		if r.Readers[i], err = compat.Canonical(name); err != nil {
			return fmt.Errorf("%w: --readers: %w", plans.ErrUsage, err)
		}
	}
	options.RewritePrefixes = slices.Clone(options.RewritePrefixes)
	for i, rewrite := range options.RewritePrefixes {
		absolute, err := storage.Absolute(rewrite.New)
		if err != nil || rewrite.Old == "" || rewrite.New == "" {
			return fmt.Errorf("%w: --rewrite-prefix takes OLD=NEW, with neither empty", plans.ErrUsage)
		}
		options.RewritePrefixes[i] = plans.Rewrite{Old: storage.Canonical(rewrite.Old), New: absolute}
	}
	return nil
}
