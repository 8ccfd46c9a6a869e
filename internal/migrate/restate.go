package migrate

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/xlate-tables/xlate/internal/harmless"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/measurecache"
	"github.com/xlate-tables/xlate/internal/parallel"
	"github.com/xlate-tables/xlate/internal/parquetfile"
	"github.com/xlate-tables/xlate/internal/survey"
	"github.com/xlate-tables/xlate/plans"
)

// restater turns source versions into what a writer takes.
type restater struct {
	*application
	translator survey.Translator
	completer  *survey.Completer
	// copyCompleter reaches the target's own files.
	copyCompleter *survey.Completer
	options       string
	// cured is the stamp of a target that lists copies.
	cured string
	// omitted holds the stamp for each version that follows a gap, by its index in the plan.
	omitted map[int]string
	// gapSizes counts the versions in each of those gaps.
	gapSizes map[int]int
}

func (a *application) newRestater(measured *measurecache.Reader) (*restater, error) {
	translator, err := a.job.rules().Translator(a.plan.Rules, history.Protocol(a.plan.Target.Protocol))
	if err != nil {
		return nil, err
	}
	options, err := json.Marshal(a.plan.Options)
	if err != nil {
		return nil, err
	}
	r := &restater{application: a, translator: translator, options: string(options), omitted: map[int]string{}, gapSizes: map[int]int{}}
	footers := a.plan.Footers
	sizes := a.job.Target.Abilities().ColumnSizes
	// Whoever had the plan sample the footers does not want them all read now.
	use := survey.FooterUse{Overrule: footers.Overrule, Sizes: sizes, ReadAll: sizes && footers.Read == footers.Files}
	if a.copier != nil {
		r.copyCompleter = survey.NewCompleter(a.job.Everywhere, a.job.Source, use)
		r.cured = strings.Join(a.plan.Repair.Features, ",")
	}
	use.Measured = measured
	r.completer = survey.NewCompleter(a.job.Store, a.job.Source, use)
	gaps := map[int][]history.Omission{}
	for _, run := range a.plan.Omitted {
		gaps[run.Before] = append(gaps[run.Before], history.Omission{First: run.First, Last: run.Last, Count: run.Count, Code: run.Code})
		r.gapSizes[run.Before] += run.Count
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

// versions yields the plan's last versions, in batches.
func (r *restater) versions(ctx context.Context, last []plans.Version) iter.Seq2[[]*history.Version, error] {
	steps := func(ctx context.Context) iter.Seq2[survey.Step, error] {
		if r.copier != nil {
			return r.copier.steps(ctx, last)
		}
		return survey.Cursor{Source: r.job.Source, Origin: r.start}.Chosen(ctx, marksOf(last))
	}
	return parallel.Ahead(ctx, func(ctx context.Context) iter.Seq2[[]*history.Version, error] {
		return func(yield func([]*history.Version, error) bool) {
			first := len(r.plan.Versions) - len(last)
			for batch, err := range survey.Batches(ctx, 0, steps) {
				var versions []*history.Version
				if err == nil {
					versions, err = r.restate(ctx, batch, first)
				}
				first += len(batch)
				if !yield(versions, err) || err != nil {
					return
				}
			}
		}
	})
}

// restate handles the plan's versions from index first on.
func (r *restater) restate(ctx context.Context, batch []survey.Step, first int) ([]*history.Version, error) {
	versions := make([]*history.Version, len(batch))
	var copies []survey.Step
	for i, s := range batch {
		planned := r.plan.Versions[first+i]
		if !sameLine(s.Line, planned) {
			return nil, fmt.Errorf("version %s: %w", s.ID, survey.ErrDiverged)
		}
		// The line need not show a write that completed late: it may change no file, or only ones that were left unread.
		if s.Skipped > r.gapSizes[first+i] {
			return nil, survey.Stale("the source %s has gained a version before %s since the plan was made", r.plan.Source.Location, s.ID)
		}
		schema, err := r.translator.Schema(s.Mark, s.Schema)
		if err != nil {
			return nil, err
		}
		if r.copier != nil {
			var copied survey.Step
			batch[i], copied, err = r.copier.substitute(ctx, s, schema)
			if err != nil {
				return nil, err
			}
			copies = append(copies, copied)
		}
		v := *batch[i].Version
		v.Schema = schema
		v.Stamps = r.stamps(s, first+i)
		versions[i] = &v
	}
	translate := func(i int, file *history.File, footer *parquetfile.Footer) *history.File {
		return r.translator.File(batch[i].Schema, versions[i].Schema, file, footer)
	}
	files, err := r.completer.Complete(ctx, batch, translate)
	if err != nil {
		return nil, err
	}
	for _, v := range versions {
		count := len(v.Added)
		v.Added = files[:count:count]
		files = files[count:]
	}
	if r.copier == nil {
		return versions, nil
	}
	files, err = r.copyCompleter.Complete(ctx, copies, translate)
	for i := 0; err == nil && i < len(copies); i++ {
		count := len(copies[i].Added)
		versions[i].Added = append(versions[i].Added, files[:count]...)
		files = files[count:]
	}
	return versions, err
}

func sameLine(a, b plans.Version) bool {
	sameTime := a.SourceTime.Equal(b.SourceTime)
	a.SourceTime = b.SourceTime
	return sameTime && a == b
}

func (r *restater) stamps(s survey.Step, index int) map[string]string {
	info, _ := harmless.Info(s.Info)
	stamps := map[string]string{
		history.StampSourceFormat:    r.plan.Source.Format,
		history.StampSourceTable:     r.plan.Source.ID,
		history.StampSourceLocation:  r.plan.Source.Location,
		history.StampSourceVersion:   s.ID,
		history.StampSourceTime:      s.Time.Format(history.TimeLayout),
		history.StampSourceDigest:    s.Line.Digest,
		history.StampSourceOperation: s.Line.SourceOperation,
		history.StampSourceInfo:      info,
		history.StampAuthor:          s.Line.Author,
		history.StampPlan:            r.plan.ID(),
		history.StampRepaired:        r.cured,
		history.StampOptions:         r.options,
		history.StampOmitted:         r.omitted[index],
		history.StampApprovals:       r.approvals.Acceptances,
		history.StampAppliedBy:       r.caller.AppliedBy,
	}
	truncated := s.Whole && slices.ContainsFunc(slices.Concat(r.job.Source.Table().Issues, s.Issues), history.Issue.IsTruncation)
	if s.AfterGap || s.Undated || truncated {
		stamps[history.StampAfterGap] = "true"
	}
	if r.caller.AllowedSigners != "" {
		stamps[history.StampChecked] = r.plan.Checksum
	}
	if index == 0 || index == len(r.plan.Versions)-1 {
		stamps[history.StampRecords] = r.approvals.Records
	}
	if index == len(r.plan.Versions)-1 {
		stamps[history.StampSourceTally] = s.Stamp()
		stamps[history.StampUses] = strings.Join(r.plan.Target.Uses, ",")
		stamps[history.StampUsesPast] = strings.Join(r.plan.Target.UsesPast, ",")
		if r.plan.Target.Audited {
			stamps[history.StampAudited] = "true"
		}
	}
	maps.Copy(stamps, s.Carry)
	maps.DeleteFunc(stamps, func(_, value string) bool { return value == "" })
	return stamps
}
