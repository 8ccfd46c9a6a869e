package translate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/xlate-tables/xlate/internal/approval"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate/internal/planfolder"
	"github.com/xlate-tables/xlate/verify"
)

// syncFiles are one table's files in a sync's folder, as docs/sync.md lists them.
type syncFiles struct {
	planfolder.Folder
	name   string
	record syncRecord
	// failure is nil unless a verification has failed.
	failure *failedVerification
}

// syncRecord may be overwritten by an older one from a second process. Some versions are then verified twice.
type syncRecord struct {
	// Verified is the newest version that was verified, or that the target had before its first sync.
	Verified *verify.Version `json:"verified"`
	// Plan wrote that version. It is empty where a second process had gone further.
	Plan string `json:"plan,omitempty"`
	// Start is the target's at that time. A prune gives it another, whose checkpoint nothing has verified.
	Start    string    `json:"start,omitempty"`
	SyncedAt time.Time `json:"synced_at,omitzero"`
}

// covers reports whether the record is of the target's head, and not of a version that stood there before a rebuild.
func (r syncRecord) covers(s *Status) bool {
	return r.Verified.Source == s.SyncedVersion && (r.Plan == "" || r.Plan == s.headPlan)
}

// failedVerification has a file of its own, so that no record overwrites it.
type failedVerification struct {
	Verdict verify.Verdict `json:"verdict"`
	Depth   verify.Depth   `json:"depth"`
	At      time.Time      `json:"at"`
	Detail  string         `json:"detail"`
}

// stops reports whether later versions would be built on wrong ones.
func (f *failedVerification) stops() bool { return f != nil && f.Verdict != verify.Inconclusive }

// worsens reports whether a failure says more than the one on record, if any.
func (f *failedVerification) worsens(recorded *failedVerification) bool {
	return f != nil && (recorded == nil || f.stops() && !recorded.stops())
}

// depthToClear is never less than the depth that found the failure, which a lesser one might not see.
func (f *failedVerification) depthToClear(asked verify.Depth) verify.Depth {
	if f != nil && (f.Depth == verify.Rows || asked == verify.Metadata) {
		return f.Depth
	}
	return asked
}

func openSyncFiles(ctx context.Context, dir, name string) (*syncFiles, error) {
	folder, err := planfolder.Open(ctx, dir)
	if err != nil {
		return nil, err
	}
	f := &syncFiles{Folder: folder, name: name}
	return f, errors.Join(f.readState(ctx, f.recordLocation(), &f.record), f.readState(ctx, f.failureLocation(), &f.failure))
}

func (f *syncFiles) planLocation() string {
	return storage.Join(f.Location, f.name+planfolder.SyncSuffix)
}

func (f *syncFiles) recordLocation() string {
	return storage.Join(f.Location, "state", f.name+".verified")
}

func (f *syncFiles) failureLocation() string {
	return storage.Join(f.Location, "state", f.name+".failed")
}

func (f *syncFiles) readState(ctx context.Context, location string, value any) error {
	data, err := f.Store.Read(ctx, location)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if err := json.Unmarshal(data, value); err != nil {
		return fmt.Errorf("%s is damaged (%w); run xlate verify on the table, and then delete the file", location, err)
	}
	return nil
}

// trust records where verifying is to start, before anything is written, so that a crash hides no version from it.
func (f *syncFiles) trust(ctx context.Context, target *history.TargetState) error {
	head, _ := history.SourceMark(target.Head.Stamps)
	// A record that is ahead of the target is from before a revert.
	if verified := f.record.Verified; verified != nil && !verified.SourceTime.After(head.Time) {
		return nil
	}
	f.record.Verified = &verify.Version{
		Source: head.ID, SourceTime: head.Time, Target: target.Head.ID, TargetTime: target.Head.Time, Status: verify.NotCompared,
	}
	f.record.Start = target.Start
	f.record.Plan = target.Head.Stamps[history.StampPlan]
	return f.Write(ctx, f.recordLocation(), f.record)
}

// readPlan returns nil if there is none, or if it was edited, which voids its approvals.
func (f *syncFiles) readPlan(ctx context.Context) (*plans.Plan, error) {
	data, err := f.Store.Read(ctx, f.planLocation())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	plan, _ := plans.Parse(data)
	return plan, nil
}

// savePlan returns the plan that the folder holds afterwards: the saved one if it stays, and else the fresh one.
func (f *syncFiles) savePlan(
	ctx context.Context, fresh *plans.Plan, headPlan string, limit int, stays func(saved *plans.Plan) bool,
) (held *plans.Plan, err error) {
	err = f.WithLock(ctx, f.planLocation(), func() error {
		held, err = f.readPlan(ctx)
		if err != nil || held != nil && stays(held) {
			return err
		}
		if err := f.keepIfWanted(ctx, held, headPlan, limit); err != nil {
			return err
		}
		held = fresh
		return f.Write(ctx, f.planLocation(), fresh)
	})
	return held, err
}

// withdrawPlan takes away a plan that waits for a person, once there is nothing to decide.
func (f *syncFiles) withdrawPlan(ctx context.Context, headPlan string, limit int) error {
	waits := func(saved *plans.Plan) bool { return saved != nil && (!isReady(saved) || saved.Empty()) }
	if saved, err := f.readPlan(ctx); !waits(saved) {
		return err
	}
	return f.WithLock(ctx, f.planLocation(), func() error {
		saved, err := f.readPlan(ctx)
		if !waits(saved) {
			return err
		}
		if err := f.keepIfWanted(ctx, saved, headPlan, limit); err != nil {
			return err
		}
		return f.Store.Delete(ctx, f.planLocation())
	})
}

// keepIfWanted saves people's approvals, and a plan that was applied by a person or just before a crash.
func (f *syncFiles) keepIfWanted(ctx context.Context, plan *plans.Plan, headPlan string, limit int) error {
	if plan == nil || !approval.Given(plan) && plan.ID() != headPlan {
		return nil
	}
	return f.Keep(ctx, f.name, plan, limit)
}
