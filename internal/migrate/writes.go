package migrate

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/plans"
)

// localFolder returns the target's folder, if it is one on this machine.
func localFolder(target plans.Target) (string, bool) {
	location, prefixed := strings.CutPrefix(target.Table, target.Format+":")
	return location, prefixed && storage.IsLocal(location)
}

// describeWrites says what a sync plan writes, and notes the folders it will create.
func (p *planner) describeWrites(ctx context.Context) error {
	plan := p.plan
	if !p.blocked() && !cutOver(p.survey.Base) && (p.survey.Base != nil || !plan.Empty()) {
		defer func() { plan.Writes = append(plan.Writes, p.job.Target.Steps()...) }()
	}
	if plan.Empty() {
		return nil
	}
	place := strings.TrimPrefix(plan.Target.Table, plan.Target.Format+":")
	say := func(text string, args ...any) { plan.Writes = append(plan.Writes, fmt.Sprintf(text, args...)) }
	if count := len(plan.Versions); count == 0 {
		say("One commit, with no new version of the source, to %s.", place)
	} else if p.job.To == history.Delta {
		say("%s, with checkpoints and any deletion vectors, in the Delta log at %s.", english.Plural(count, "commit", ""), place)
	} else {
		say("%s, with manifests and any delete files, and one metadata file, in the Iceberg table at %s.", english.Plural(count, "snapshot", ""), place)
	}
	if p.job.To == history.Iceberg && p.survey.Base == nil {
		say("Sets gc.enabled=false, so that Iceberg's maintenance deletes none of the source's files, and the name mapping in schema.name-mapping.default.")
	}
	if count := len(plan.Target.Drop) + len(plan.Target.Retire); plan.Target.Erase {
		say("The target loses %s, and the files that xlate wrote for those and for any that it lost before. No data file is deleted.", english.Plural(count, "earlier version", ""))
	} else if count > 0 {
		say("The new metadata leaves out %s. No file is deleted.", english.Plural(count, "earlier snapshot", ""))
	}
	folder, local := localFolder(plan.Target)
	for ; local && p.survey.Base == nil && folder != storage.Dir(folder); folder = storage.Dir(folder) {
		if _, err := p.job.Everywhere.Stat(ctx, folder); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		plan.Target.NewFolders++
	}
	return nil
}
