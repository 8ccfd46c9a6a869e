package audit

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/xlate-tables/xlate/internal/delta"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/storage"
)

// identifyingFeatures give each add, or each commit, more than a mend can supply.
var identifyingFeatures = []string{"rowTracking", "catalogManaged", "icebergCompatV1", "icebergCompatV2", "icebergCompatV3"}

// paths gathers what is awkward about the paths of a Delta target's files.
type paths struct {
	hasSpellings bool
	// contested and leadingColon are examples.
	contested, leadingColon string
}

func (p *paths) see(root string, v *history.Version) {
	for _, file := range v.Added {
		path, inside := storage.Relative(root, file.Path)
		if !inside {
			_, path = storage.SplitScheme(file.Path)
		}
		if !delta.HasSpellings(path) {
			continue
		}
		p.hasSpellings = true
		if strings.ContainsFunc(path, func(r rune) bool { return r == '*' || r >= utf8.RuneSelf }) {
			p.contested = cmp.Or(p.contested, path)
		}
		if inside && delta.StartsLikeScheme(path) {
			p.leadingColon = cmp.Or(p.leadingColon, path)
		}
	}
}

// ContestedPathHarm says what delta-rs does to a table with a Report.ContestedPath.
func ContestedPathHarm(path string) string {
	return fmt.Sprintf(
		"delta-rs 1.7 spells paths such as %q otherwise than Spark when it removes them, so its delete, update, "+
			"merge and optimize leave the old rows in place too.",
		path,
	)
}

// checkPaths reads a Delta log again, as text, if any path has several spellings.
func (a *Audit) checkPaths(ctx context.Context, store storage.Store, r *Report, scope Scope) error {
	if !a.paths.hasSpellings {
		return nil
	}
	if a.paths.leadingColon != "" && scope.Owner {
		r.add(
			LeadingColon,
			"",
			"%q has a colon in its first name, which no spelling gets past every engine: "+
				"Trino's vacuum deletes such a file, and Spark's VACUUM fails.",
			a.paths.leadingColon,
		)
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
		return action.Misspelled() && action.Deleted != delta.NeverExpires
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
			r.add(
				Paths,
				"",
				detail+" xlate cannot list them again in a table with the feature %s; rewrite them with Spark before the next VACUUM.",
				actions[at].Path,
				feature,
			)
			return nil
		}
	}
	r.Mends.Paths = true
	step := "Lists the misspelled files again under Spark's spelling, in one commit that changes no rows. " +
		"A RESTORE to an earlier version undoes that, until another plan."
	if a.paths.contested != "" {
		step += " " + ContestedPathHarm(a.paths.contested)
	}
	r.add(Paths, step, detail, actions[at].Path)
	return nil
}
