package translate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/plans"
)

// describe says where tables stand before a plan is applied. The plan is nil where no target follows the source.
func (s *Status) describe(ctx context.Context, tables openedTables, plan *plans.Plan) error {
	source := tables.job.Source.Table()
	s.Source, s.Target, s.SourceVersion = source.Ref, tables.job.Target.Ref(), source.Head.ID
	s.SyncedVersion, s.Deadline = "", nil
	stamps, err := newestStamps(ctx, tables)
	if err != nil {
		return err
	}
	s.SyncedVersion = stamps[history.StampSourceVersion]
	s.headPlan = stamps[history.StampPlan]
	owner := returnedTo(tables, stamps)
	s.Returned = owner != ""
	if s.Returned {
		s.State, s.Blockers, s.Decisions = CutOver, nil, nil
		s.Detail = fmt.Sprintf("A way back has returned the data files to %s, so there is nothing to sync.", owner)
		s.countPlanned(nil, nil)
		return nil
	}
	s.judge(tables.state, plan)
	if tables.state != nil && !tables.state.IsCutOver() {
		if source.Successor != "" {
			s.State = Blocked
			s.Detail = source.Successor + " follows the metadata file by which the source is named, so no sync would see its commits. " +
				"Name the source by its catalog or its folder."
		}
		s.Deadline = deadlineOf(tables.job.From.Info(), source)
		if s.LastSync.IsZero() {
			s.LastSync = writtenAt(ctx, tables.state)
		}
	}
	if plan != nil && len(plan.Blockers()) == 0 {
		s.countPlanned(plan.Versions, plan.Omitted)
		return nil
	}
	return s.countUnplanned(ctx, tables.job, stamps)
}

// returnedTo names the one of the two tables that has taken the data files back from the other, or returns "".
// An original that lacks what was written to the other table since is still behind.
func returnedTo(tables openedTables, newest map[string]string) string {
	source, way := tables.job.Source.Table(), tables.job.WayBack
	if tables.state.IsCutOver() && source.TookBack(tables.state.Properties[history.PropertyCutover]) {
		return source.Ref
	}
	if !way.IsDone() {
		return ""
	}
	last, stamped := history.SourceMark(newest)
	if stamped && newest[history.StampWayBack] == way.Heritage.Cutover && !last.Same(source.Head) {
		return ""
	}
	return way.Original.Table().Ref
}

// judge sets the state, and says what stands in the way.
func (s *Status) judge(target *history.TargetState, plan *plans.Plan) {
	if s.Returned {
		return
	}
	var blockers, decisions []plans.Finding
	if plan != nil {
		blockers, decisions = plan.Blockers(), plan.OpenDecisions()
	}
	s.Blockers, s.Decisions, s.Detail = plans.Codes(blockers), plans.Codes(decisions), ""
	if open := slices.Concat(blockers, decisions); len(open) > 0 {
		s.Detail = open[0].Code + ": " + open[0].Message
	}
	switch {
	case target == nil:
		s.State = Absent
		s.Detail = cmp.Or(s.Detail, "There is no target. A person reviews and applies its first plan.")
	case target.IsCutOver():
		s.State = CutOver
		s.Detail = fmt.Sprintf("The plan %s cut the target over, so it needs no more syncs.", target.Properties[history.PropertyCutover])
	case len(blockers) > 0:
		s.State = Blocked
	case len(decisions) > 0:
		s.State = NeedsDecision
	case plan.Empty():
		s.settle(plan)
	default:
		s.State = Behind
	}
}

// settle describes a table whose plan has nothing left to write.
func (s *Status) settle(plan *plans.Plan) {
	s.State, s.Detail, s.Blockers, s.Decisions = Current, "", nil, nil
	s.countPlanned(nil, nil)
	if n := len(plan.Versions); n > 0 {
		s.SyncedVersion = plan.Versions[n-1].Source
	} else if len(plan.Target.Drop) > 0 {
		s.SyncedVersion = plan.Target.Base.Source
	}
	if plan.LeavesHeadOut() {
		atHead := slices.DeleteFunc(slices.Clone(plan.Omitted), func(run plans.Omission) bool { return run.Before < len(plan.Versions) })
		last := atHead[len(atHead)-1]
		s.countPlanned(nil, atHead)
		s.State = Behind
		s.Detail = fmt.Sprintf("%s: the target lacks the source's newest version, %s.", last.Code, last.Last)
	}
}

// newestStamps returns those of the target's newest version that stands for one of a source.
func newestStamps(ctx context.Context, tables openedTables) (map[string]string, error) {
	state := tables.state
	if state == nil {
		return nil, nil
	}
	if !state.IsCutOver() && !tables.job.WayBack.IsDone() || state.Head.Stamps[history.StampSourceVersion] != "" {
		return state.Head.Stamps, nil
	}
	versions, err := tables.job.Target.History(ctx)
	for _, v := range slices.Backward(versions) {
		if v.Stamps[history.StampSourceVersion] != "" {
			return v.Stamps, err
		}
	}
	// The target has expired them all, and a cutover takes a target that is current.
	source := tables.job.Source.Table()
	return map[string]string{
		history.StampSourceTable: source.ID, history.StampSourceVersion: source.Head.ID,
		history.StampSourceTime: source.Head.Time.Format(history.TimeLayout),
	}, err
}

// writtenAt is zero for a target without a metadata file: its commits bear the source's times.
func writtenAt(ctx context.Context, target *history.TargetState) time.Time {
	if target.MetadataLocation == "" {
		return time.Time{}
	}
	file, _ := storage.From(ctx).Stat(ctx, target.MetadataLocation) // a later commit may have deleted it
	return file.Modified.UTC().Truncate(time.Second)
}
