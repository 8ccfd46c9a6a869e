package migrate

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/plans"
)

// checkChanges blocks a plan whose writes or deletes the target's store is known to refuse.
func (p *planner) checkChanges(ctx context.Context) error {
	switch {
	case p.plan.Empty():
		return nil
	case p.plan.Target.Erase || p.plan.Target.Rebuild:
		return p.checkStore(ctx, p.job.Target, storage.Writing, storage.Deleting)
	default:
		return p.checkStore(ctx, p.job.Target, storage.Writing)
	}
}

func (p *planner) checkStore(ctx context.Context, target history.Target, changes ...storage.Change) error {
	own := ownFolder(target)
	for _, change := range changes {
		obstacle, err := storage.From(ctx).Obstacle(ctx, own, change)
		if obstacle != "" {
			p.survey.Report(finding.StoreRefuses, "%s: %s", storage.Redact(target.Folder()), obstacle)
		}
		if obstacle != "" || err != nil {
			return err
		}
	}
	if !slices.Contains(changes, storage.Writing) {
		return nil
	}
	var err error
	p.plan.Target.Encryption, err = storage.From(ctx).Encryption(ctx, own)
	return err
}

// ownFolder has the target's settings. Its root may be the source's too, whose credentials are others.
func ownFolder(target history.Target) string { return cmp.Or(target.CopyFolder(), target.Folder()) }

// CheckEncryption refuses a run that lacks the settings under which its plan was to encrypt.
func CheckEncryption(ctx context.Context, target history.Target, plan *plans.Plan) error {
	if plan.Target.Encryption == "" {
		return nil
	}
	// A catalog may serve the settings only with the table.
	if _, err := target.State(ctx); err != nil {
		return err
	}
	kind, err := storage.From(ctx).Encryption(ctx, ownFolder(target))
	if err != nil || kind != "" {
		return err
	}
	return fmt.Errorf("%w: the plan is to write %s with the encryption %q, and this run's settings ask for none; "+
		"give it the catalog file or the variables that the plan was made with, or plan again",
		plans.ErrUsage, storage.Redact(target.Folder()), plan.Target.Encryption)
}
