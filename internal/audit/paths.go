package audit

import (
	"context"
	"slices"

	"github.com/xlate-tables/xlate/internal/delta"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/storage"
)

// identifyingFeatures give each add, or each commit, more than a mend can supply.
var identifyingFeatures = []string{"rowTracking", "catalogManaged", "icebergCompatV1", "icebergCompatV2", "icebergCompatV3"}

func (a *Audit) needsCare(file *history.File) bool {
	path, inside := storage.Relative(a.table.Location, file.Path)
	if !inside {
		_, path = storage.SplitScheme(file.Path)
	}
	return delta.HasSpellings(path)
}

// checkPaths reads a Delta log again, as text, if any path has several spellings.
func (a *Audit) checkPaths(ctx context.Context, store storage.Store, r *Report) error {
	if !a.hasSpellings {
		return nil
	}
	log, err := delta.ListLog(ctx, store, a.table.Location)
	if err != nil {
		return err
	}
	actions, err := log.LastActions(ctx)
	if err != nil {
		return err
	}
	at := slices.IndexFunc(actions, func(action delta.FileAction) bool {
		return action.Misspelled(log.Root) && action.Deleted != delta.NeverExpires
	})
	if at < 0 {
		return nil
	}
	head, err := log.ReadHead(ctx)
	if err != nil {
		return err
	}
	const detail = "The log spells paths such as %q as Spark does not, so Spark's VACUUM takes those files for strays and deletes them."
	for _, feature := range head.Protocol.WriterFeatures {
		if slices.Contains(identifyingFeatures, feature) {
			r.add(Paths, "", detail+" xlate cannot list them again in a table with the feature %s; rewrite them with Spark before the next VACUUM.", actions[at].Path, feature)
			return nil
		}
	}
	r.Mends.Paths = true
	r.add(Paths, "Lists the misspelled files again under Spark's spelling, in one commit that changes no rows.", detail, actions[at].Path)
	return nil
}
