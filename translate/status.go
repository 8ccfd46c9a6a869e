package translate

import (
	"context"
	"errors"
	"time"

	"github.com/xlate-tables/xlate/internal/config"
	"github.com/xlate-tables/xlate/internal/connect"
	"github.com/xlate-tables/xlate/internal/migrate"
	"github.com/xlate-tables/xlate/internal/option"
	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate/internal/job"
	"github.com/xlate-tables/xlate/verify"
)

// State says whether a target follows its source.
type State string

// The states.
const (
	// Failed means that the tables could not be read or written. Status.Err says why.
	Failed State = "failed"
	// Blocked means that a plan has a blocker, or that a version was found different.
	Blocked State = "blocked"
	// NeedsDecision means that the next plan lacks an acceptance or a signature.
	NeedsDecision State = "needs-decision"
	// Absent means that there is no target. A person applies its first plan.
	Absent State = "absent"
	// CutOver means that syncing has ended: the target owns the data files, or a way back has returned them.
	CutOver State = "cut-over"
	// Behind means that a sync has something to write, or that plans leave the source's head out.
	Behind  State = "behind"
	Current State = "current"
)

// States lists them all, the gravest first.
var States = []State{Failed, Blocked, NeedsDecision, Absent, CutOver, Behind, Current}

// Status is where one table stands, after a round of a sync or as ReadStatus found it.
type Status struct {
	FormatVersion string `json:"format_version,omitempty"`
	// Name starts the names of the table's files in a folder of plans.
	Name   string `json:"name"`
	Source string `json:"source"`
	To     string `json:"to"`
	Target string `json:"target"`
	State  State  `json:"state"`
	// Detail says what stands in the way.
	Detail string `json:"detail,omitempty"`
	// SourceVersion is the source's newest, and SyncedVersion the newest of them that the target has.
	SourceVersion  string `json:"source_version,omitempty"`
	SyncedVersion  string `json:"synced_version,omitempty"`
	VersionsBehind int    `json:"versions_behind"`
	// BehindSince is the time of the oldest version that the target lacks, and LagSeconds its age.
	BehindSince time.Time `json:"behind_since,omitzero"`
	LagSeconds  int64     `json:"lag_seconds"`
	// LastSync is when the target last gained a version, where its files or the folder of plans tell.
	LastSync time.Time `json:"last_sync,omitzero"`
	// Deadline is nil unless the target follows a source that has a setting for retention.
	Deadline *Deadline `json:"retention,omitempty"`
	// Decisions and Blockers are the codes that stop the next plan.
	Decisions []string `json:"decisions,omitempty"`
	Blockers  []string `json:"blockers,omitempty"`
	// Verification is a verdict, or verify.NotCompared while new versions await one.
	// It is empty unless a folder of plans records a sync of the table.
	Verification verify.Verdict `json:"verification,omitempty"`
	// VerificationDetail says what a failed one found.
	VerificationDetail string `json:"verification_detail,omitempty"`
	// PlanFile holds the plan that the round applied, or that waits.
	PlanFile string `json:"plan_file,omitempty"`
	// Written and Dropped count the versions that the round wrote and took out, and Verified those that it compared.
	Written  int `json:"written,omitempty"`
	Dropped  int `json:"dropped,omitempty"`
	Verified int `json:"verified,omitempty"`

	// Returned means that the state is CutOver because a way back has made the original the owner again.
	Returned bool `json:"-"`
	// VerifyTime is the part of the round that verifying took.
	VerifyTime time.Duration `json:"-"`
	// Err is the cause of the state Failed.
	Err error `json:"-"`
	// Repeated means that the round made no plan, and repeats what an earlier one found.
	Repeated bool `json:"-"`

	// headPlan wrote SyncedVersion.
	headPlan string
	// lostAtHead is a file that is gone, and that the head of a lagging target needs.
	lostAtHead string
}

// Deadline is the source's setting that would first end a version before the target has it.
type Deadline struct {
	Setting string `json:"setting"`
	Value   string `json:"value"`
	// SecondsLeft is how long that takes at the least, and negative once it may have happened.
	// It is nil where the setting is no length of time.
	SecondsLeft *int64 `json:"seconds_left,omitempty"`

	period time.Duration
}

// VerificationFailed reports whether a sync found versions different, or could not compare them, and nothing has cleared that.
func (s *Status) VerificationFailed() bool {
	return s.Verification == verify.Different || s.Verification == verify.Inconclusive
}

// At returns the status with its lag and deadline as they are at a time.
func (s Status) At(now time.Time) Status {
	s.LagSeconds = 0
	if !s.BehindSince.IsZero() {
		s.LagSeconds = max(int64(now.Sub(s.BehindSince).Seconds()), 0)
	}
	if s.Deadline != nil && s.Deadline.SecondsLeft != nil {
		deadline := *s.Deadline
		deadline.SecondsLeft = new(int64(deadline.period.Seconds()) - s.LagSeconds)
		s.Deadline = &deadline
	}
	return s
}

func newStatus(table config.Table) Status {
	return Status{FormatVersion: plans.FormatVersion, Name: table.Name(), Source: table.Source, To: table.To, Target: table.Destination}
}

func (s *Status) fail(ctx context.Context, err error) {
	s.State = Failed
	s.Err = job.Public(ctx, err)
	s.Detail = s.Err.Error()
}

// ReadStatus plans as a sync would, and writes nothing. If plansDir is not empty, it is the
// folder of the table's sync, which alone knows of a failed verification.
// With an error, the status is Failed, or nil if the request is wrong.
func ReadStatus(ctx context.Context, request Request, plansDir string) (*Status, error) {
	ctx = connect.Ensure(ctx)
	table, err := followed(request)
	if err != nil {
		return nil, job.Public(ctx, err)
	}
	status := newStatus(table)
	if err := untilSettled(func() error { return status.read(ctx, table, plansDir) }); err != nil {
		status.fail(ctx, err)
	}
	return new(status.At(time.Now())), status.Err
}

// followed returns the table of a request, which accepts nothing: that is for a person's plan.
func followed(request Request) (config.Table, error) {
	request.Accept, request.By, request.Reason = nil, "", ""
	return config.Single(option.Request(request))
}

// untilSettled repeats work that another writer has overtaken.
func untilSettled(work func() error) (err error) {
	const attempts = 4
	for range attempts {
		err = work()
		if !migrate.MayBeRace(err) {
			break
		}
	}
	return err
}

func (s *Status) read(ctx context.Context, table config.Table, plansDir string) error {
	var files *syncFiles
	if plansDir != "" {
		var err error
		files, err = openSyncFiles(ctx, plansDir, s.Name)
		if err != nil {
			return err
		}
		s.takeVerification(files)
	}
	tables, err := openTables(ctx, table.Values)
	if err != nil {
		return err
	}
	var plan *plans.Plan
	if tables.state != nil && !tables.state.IsCutOver() {
		plan, err = tables.plan(ctx)
		if err != nil {
			return err
		}
	}
	if err := s.describe(ctx, tables, plan); err != nil {
		return err
	}
	if s.State == Behind {
		if _, err := underSigners(ctx, plan); errors.Is(err, plans.ErrBlocked) {
			s.awaitSignature(ctx, err)
		} else if err != nil {
			return err
		}
	}
	if files == nil {
		return nil
	}
	if err := s.checkHead(ctx, tables, plan); err != nil {
		return err
	}
	s.takeVerification(files)
	return s.nameWaitingPlan(ctx, files, plan)
}

func (s *Status) awaitSignature(ctx context.Context, refusal error) {
	s.State = NeedsDecision
	s.Detail = job.Public(ctx, refusal).Error()
}

// nameWaitingPlan names the saved plan if it is the one to review. An absent target has no fresh plan.
func (s *Status) nameWaitingPlan(ctx context.Context, files *syncFiles, fresh *plans.Plan) error {
	if s.State != NeedsDecision && s.State != Blocked && s.State != Absent {
		return nil
	}
	saved, err := files.readPlan(ctx)
	if saved != nil && (fresh == nil && saved.Target.Base == nil || fresh != nil && standsFor(saved, fresh)) {
		s.PlanFile = files.planLocation()
	}
	return err
}
