package translate

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/xlate-tables/xlate/internal/approval"
	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/verify"
)

// takeVerification adds what a sync's folder knows.
func (s *Status) takeVerification(files *syncFiles) {
	if files.record.SyncedAt.After(s.LastSync) {
		s.LastSync = files.record.SyncedAt
	}
	s.VerificationDetail = ""
	switch failure, verified := files.failure, files.record.Verified; {
	case failure != nil:
		s.Verification, s.VerificationDetail = failure.Verdict, failure.Detail
	case s.lostAtHead != "":
		s.Verification = verify.Inconclusive
		s.VerificationDetail = fmt.Sprintf("%s at version %s: The target needs %s, which is gone, so queries on it fail. "+
			"Bring the target up to date.", verify.ReasonFilesMissing, s.SyncedVersion, s.lostAtHead)
	case verified == nil || s.SyncedVersion == "":
		s.Verification = ""
	case slices.Contains(s.Blockers, plans.CodeRebuildRequired):
		s.Verification = "" // the source may no longer be the one that was compared
	case !files.record.covers(s):
		s.Verification = verify.NotCompared
	case verified.Status == verify.Identical:
		s.Verification = verify.Identical
	default:
		s.Verification = ""
	}
	if files.failure.stops() && s.State != CutOver && s.State != Absent {
		s.State = Blocked
		s.Detail = "Syncing has stopped until the whole history verifies. " + files.failure.Detail
	}
}

// verifyNew verifies the versions that the target has gained since the record, whoever wrote them.
// The plan only names the tables.
func (r *round) verifyNew(ctx context.Context, plan *plans.Plan) error {
	if plan.Target.Base == nil {
		return nil
	}
	if r.files.failure != nil {
		if err := r.reverify(ctx, plan); err != nil {
			return err
		}
	}
	switch record := r.files.record; {
	case record.Verified == nil:
		return nil
	case record.Start != r.tables.state.Start:
		return r.compare(ctx, plan, nil)
	case record.covers(r.status) && !r.wroteUnverified:
		return nil
	case record.Verified.Source == r.status.SyncedVersion:
		return r.compare(ctx, plan, nil) // it was rebuilt, pruned or rolled back
	default:
		return r.compare(ctx, plan, record.Verified)
	}
}

// reverify compares the whole history, which alone clears a failure.
func (r *round) reverify(ctx context.Context, plan *plans.Plan) error {
	began := time.Now()
	if began.Before(r.reverifyAt) || plan.Target.Base == nil {
		return nil
	}
	defer func() { r.reverifyAt = r.restAfter(began) }()
	return r.compare(ctx, plan, nil)
}

// compare verifies the versions after one, or all of them, and records the outcome.
func (r *round) compare(ctx context.Context, plan *plans.Plan, after *verify.Version) error {
	result, failure, err := r.lookUntilSure(ctx, plan, after)
	if err != nil {
		return fmt.Errorf("the target's versions cannot be verified: %w", err)
	}
	r.status.Verified += result.VersionsCompared
	r.wroteUnverified = false
	switch {
	case failure.worsens(r.files.failure):
		r.files.failure = failure
		err = r.files.Write(ctx, r.files.failureLocation(), failure)
	case failure == nil && result.VersionsCompared == 0:
		return nil // the source has vacuumed them, and the next version is compared with what they added
	case failure == nil && after == nil:
		r.files.failure = nil
		err = r.files.Store.Delete(ctx, r.files.failureLocation())
	}
	if err != nil || r.files.failure.stops() {
		return err
	}
	r.files.record.Start = r.tables.state.Start
	for _, line := range slices.Backward(result.Versions) {
		if line.Source != "" && line.Target != "" {
			r.files.record.Verified = &verify.Version{
				Source: line.Source, SourceTime: line.SourceTime, Target: line.Target, TargetTime: line.TargetTime, Status: line.Status,
			}
			r.files.record.Plan = ""
			if line.Source == r.status.SyncedVersion {
				r.files.record.Plan = r.status.headPlan
			}
			break
		}
	}
	return r.files.Write(ctx, r.files.recordLocation(), r.files.record)
}

// lookUntilSure believes a new failure once two comparisons in a row have found it. Another
// process that prunes the target deletes files under a comparison, which then takes them for lost.
func (r *round) lookUntilSure(ctx context.Context, plan *plans.Plan, after *verify.Version) (*verify.Result, *failedVerification, error) {
	const mostLooks = 4
	names := withoutEffects(plan)
	if err := names.Seal(); err != nil {
		return nil, nil, err
	}
	// Apply has held each plan to the allowed signers, and the target may have begun before there were any.
	unsigned := approval.With(ctx, approval.Settings{})
	options := verify.Options{Depth: r.files.failure.depthToClear(r.options.Depth), After: after}
	began := time.Now()
	defer func() { r.status.VerifyTime += time.Since(began) }()
	found := ""
	for looks := 1; ; looks++ {
		result, err := verify.Plan(unsigned, names, options)
		if err != nil {
			return nil, nil, err
		}
		failure := failureOf(result)
		if !failure.worsens(r.files.failure) || failure.Detail == found {
			return result, failure, nil
		}
		if looks == mostLooks {
			failure.Verdict = verify.Inconclusive
			failure.Detail = "The tables kept changing while they were compared. The last comparison found " + failure.Detail
			return result, failure, nil
		}
		found = failure.Detail
	}
}

// failureOf passes over lag, which a status shows by itself.
func failureOf(result *verify.Result) *failedVerification {
	now := time.Now().UTC().Truncate(time.Second)
	for _, d := range result.Differences {
		if d.Kind != verify.KindLag {
			return &failedVerification{verify.Different, result.Depth, now, fmt.Sprintf("%s at version %s: %s", d.Kind, d.Source, d.Detail)}
		}
	}
	for _, u := range result.Uncompared {
		if !u.Excused {
			return &failedVerification{verify.Inconclusive, result.Depth, now, fmt.Sprintf("%s at version %s: %s", u.Reason, u.Source, u.Detail)}
		}
	}
	return nil
}
