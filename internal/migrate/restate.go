package migrate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"maps"
	"strings"

	"github.com/xlate-tables/xlate/internal/harmless"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/parallel"
	"github.com/xlate-tables/xlate/plans"
)

// restater turns source versions into what a writer takes.
type restater struct {
	*application
	translator Translator
	options    string
	approvals  string
	// omitted holds the stamp for each version that follows a gap, by its index in the plan.
	omitted map[int]string
}

func (a *application) newRestater() (*restater, error) {
	translator, err := a.job.Direction.Translator(a.plan.Rules, history.Protocol(a.plan.Target.Protocol))
	if err != nil {
		return nil, err
	}
	options, err := json.Marshal(a.plan.Options)
	if err != nil {
		return nil, err
	}
	r := &restater{application: a, translator: translator, options: string(options), omitted: map[int]string{}}
	if r.approvals, err = approvalsStamp(a.plan, a.applied.State); err != nil {
		return nil, err
	}
	gaps := map[int][]history.Omission{}
	for _, run := range a.plan.Omitted {
		gaps[run.Before] = append(gaps[run.Before], history.Omission{First: run.First, Last: run.Last, Count: run.Count, Code: run.Code})
	}
	for at, runs := range gaps {
		text, err := json.Marshal(runs)
		if err != nil {
			return nil, err
		}
		r.omitted[at] = string(text)
	}
	return r, nil
}

// versions yields the plan's last versions, which have these marks, in batches.
func (r *restater) versions(ctx context.Context, marks []history.Mark) iter.Seq2[[]*history.Version, error] {
	steps := func(ctx context.Context) iter.Seq2[step, error] {
		return cursor{source: r.job.Source, origin: r.start}.chosen(ctx, marks)
	}
	return parallel.Ahead(ctx, func(ctx context.Context) iter.Seq2[[]*history.Version, error] {
		return func(yield func([]*history.Version, error) bool) {
			first := len(r.plan.Versions) - len(marks)
			for batch, err := range batches(ctx, 0, steps) {
				var versions []*history.Version
				if err == nil {
					versions, err = r.restate(ctx, batch, first)
				}
				if first += len(batch); !yield(versions, err) || err != nil {
					return
				}
			}
		}
	})
}

// restate handles the plan's versions from index first on.
func (r *restater) restate(ctx context.Context, batch []step, first int) ([]*history.Version, error) {
	versions := make([]*history.Version, len(batch))
	probes, owners := make([]probe, 0, addedIn(batch)), make([]*history.Version, 0, addedIn(batch))
	for i, s := range batch {
		planned := r.plan.Versions[first+i]
		if !sameLine(s.line, planned) {
			return nil, fmt.Errorf("version %s: %w", s.ID, errDiverged)
		}
		schema, err := r.translator.Schema(s.Mark, s.Schema)
		if err != nil {
			return nil, err
		}
		v := *s.Version
		v.Schema, v.Stamps = schema, r.stamps(s, first+i)
		versions[i] = &v
		for _, file := range s.Added {
			probes = append(probes, probe{file: file, schema: s.Schema, wantFooter: r.plan.Footers.Overrule || lacksMetadata(file)})
			owners = append(owners, &v)
		}
	}
	files := make([]*history.File, len(probes))
	err := r.examine(ctx, probes, func(i int) (err error) {
		files[i], err = r.complete(&probes[i], owners[i])
		probes[i].footer = nil
		return err
	})
	for _, v := range versions {
		v.Added, files = files[:len(v.Added):len(v.Added)], files[len(v.Added):]
	}
	return versions, err
}

func sameLine(a, b plans.Version) bool {
	sameTime := a.SourceTime.Equal(b.SourceTime)
	a.SourceTime = b.SourceTime
	return sameTime && a == b
}

// complete gives a file its true size and rows, statistics, and loaded deletes.
func (r *restater) complete(p *probe, v *history.Version) (*history.File, error) {
	if errors.Is(p.fault, fs.ErrNotExist) {
		return nil, stale("%s, which version %s needs, is gone", missingPath(p.fault, p.file.Path), v.ID)
	} else if p.fault != nil {
		return nil, p.fault
	}
	file := *p.file
	file.Size, file.Rows, file.Deletes = p.size, p.rows(), nil
	if p.deleted != nil && !p.deleted.IsEmpty() {
		file.Deletes = history.LoadedDeletes{Name: p.file.Deletes.ID(), Bitmap: p.deleted}
	}
	if p.footer != nil {
		buffer := statsBuffers.Get().(*statsBuffer)
		defer statsBuffers.Put(buffer)
		if err := r.readStored(p, buffer); err != nil {
			return nil, err
		}
		stats := make(history.StatsList, len(buffer.stored))
		for i, column := range buffer.stored {
			stats[i] = column.ColumnStats
		}
		file.Stats = stats
	}
	if translator, ok := r.translator.(FileTranslator); ok {
		return translator.File(p.schema, v.Schema, &file, p.footer)
	}
	return &file, nil
}

func (r *restater) stamps(s step, index int) map[string]string {
	info, _ := harmless.Info(s.Info)
	stamps := map[string]string{
		history.StampSourceFormat:    r.plan.Source.Format,
		history.StampSourceTable:     r.plan.Source.ID,
		history.StampSourceLocation:  r.plan.Source.Location,
		history.StampSourceVersion:   s.ID,
		history.StampSourceTime:      s.Time.Format(history.TimeLayout),
		history.StampSourceDigest:    s.line.Digest,
		history.StampSourceOperation: s.line.SourceOperation,
		history.StampSourceInfo:      info,
		history.StampAuthor:          s.line.Author,
		history.StampPlan:            r.plan.ID(),
		history.StampOptions:         r.options,
		history.StampOmitted:         r.omitted[index],
		history.StampApprovals:       r.approvals,
	}
	if index == len(r.plan.Versions)-1 {
		stamps[history.StampUses] = strings.Join(r.plan.Target.Uses, ",")
		if r.plan.Target.Audited {
			stamps[history.StampAudited] = "true"
		}
	}
	maps.Copy(stamps, s.Carry)
	maps.DeleteFunc(stamps, func(_, value string) bool { return value == "" })
	return stamps
}
