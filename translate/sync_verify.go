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
	case verified == nil || s.SyncedVersion == "":
		s.Verification = ""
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
	names := withoutEffects(plan)
	if err := names.Seal(); err != nil {
		return err
	}
	// Apply has held each plan to the allowed signers, and the target may have begun before there were any.
	unsigned := approval.With(ctx, approval.Settings{})
	began := time.Now()
	depth := r.files.failure.depthToClear(r.options.Depth)
	result, err := verify.Plan(unsigned, names, verify.Options{Depth: depth, After: after})
	r.status.VerifyTime += time.Since(began)
	if err != nil {
		return fmt.Errorf("the target's versions cannot be verified: %w", err)
	}
	r.status.Verified += result.VersionsCompared
	r.wroteUnverified = false
	switch failure := failureOf(result); {
	case failure != nil && (r.files.failure == nil || failure.stops() && !r.files.failure.stops()):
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
