package translate

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/xlate-tables/xlate/internal/catalog"
	"github.com/xlate-tables/xlate/internal/config"
	"github.com/xlate-tables/xlate/internal/connect"
	"github.com/xlate-tables/xlate/internal/parallel"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/internal/terminal"
	"github.com/xlate-tables/xlate/internal/warm"
	"github.com/xlate-tables/xlate/internal/watch"
	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate/internal/job"
	"github.com/xlate-tables/xlate/translate/internal/planfolder"
	"github.com/xlate-tables/xlate/verify"
)

// SyncOptions say how a table is kept in step.
type SyncOptions struct {
	// Plans is the folder, on a disk or in a bucket, for plans and for the record of what was verified.
	Plans string
	// Keep is how many of a table's applied plans stay there, beside those that people approved. The default is DefaultKeep.
	Keep int
	// Depth is that to which new versions are verified. The default is verify.Files.
	Depth verify.Depth
	// Every is how often the caller starts a round. If it is set, a table that fails or waits sits some rounds out.
	Every time.Duration
	// Recheck is the longest time for which a table that seems unchanged goes without a plan, and one with
	// Request.Prune without pruning. The default is 10 minutes, or 60 times Every if that is longer.
	Recheck time.Duration
	// Logger, if set, is told what each round changed.
	Logger *slog.Logger
}

// DefaultKeep is the default of SyncOptions.Keep.
const DefaultKeep = 10

const (
	leastRecheck   = 10 * time.Minute
	recheckRounds  = 60
	longestBackoff = 5 * time.Minute
	// restFactor keeps work that is likely to end as before to about a tenth of the time.
	restFactor = 10
)

// Validate refuses options that no table could be synced with.
func (o SyncOptions) Validate(ctx context.Context) error {
	switch {
	case o.Plans == "":
		return fmt.Errorf("%w: a sync saves its plans; give it a folder for them", plans.ErrUsage)
	case o.Keep < 0 || o.Every < 0 || o.Recheck < 0:
		return fmt.Errorf("%w: Keep, Every and Recheck cannot be negative; leave them zero for the defaults", plans.ErrUsage)
	case o.Depth != "" && o.Depth != verify.Metadata && o.Depth != verify.Files && o.Depth != verify.Rows:
		return fmt.Errorf("%w: there is no depth %q; choose metadata, files or rows", plans.ErrUsage, o.Depth)
	}
	folder, err := planfolder.Open(ctx, o.Plans)
	if err != nil {
		return err
	}
	// A folder that cannot be reached is left to the rounds, which try again.
	if _, err := folder.Store.Stat(ctx, storage.Join(folder.Location, planfolder.BatchIndex)); err == nil {
		return fmt.Errorf("%w: %s is a batch's folder, where nobody would see a sync's plans; give the sync a folder of its own",
			plans.ErrUsage, o.Plans)
	}
	return nil
}

// Sync is one round of a new [Syncer]. A table that waits for a person is a State, not an error.
// With an error, the status is Failed, or nil if the request is wrong.
func Sync(ctx context.Context, request Request, options SyncOptions) (*Status, error) {
	syncer, err := NewSyncer(ctx, request, options)
	if err != nil {
		return nil, err
	}
	status := syncer.Round(ctx)
	return &status, status.Err
}

// Syncer keeps a target that exists in step with its source. It accepts no decision, so
// Request.Accept has no effect. Several may share a table, but one runs one round at a time.
type Syncer struct {
	table    config.Table
	options  SyncOptions
	store    storage.Store
	catalogs *catalog.Set

	last   Status
	memory *warm.Memory
	// marker is nil unless the last round found nothing to do.
	marker *watch.Marker
	faults *backoff.ExponentialBackOff
	// No round starts before restUntil, and no failed verification is repeated before reverifyAt.
	restUntil, reverifyAt time.Time
	recheckAt             time.Time
}

// betweenRounds is shared by a process's syncers, so that its size does not grow with their number.
var betweenRounds = warm.New(64 << 20)

// NewSyncer reads no table. Its rounds share the context's clients, such as those of [Client.Context].
func NewSyncer(ctx context.Context, request Request, options SyncOptions) (*Syncer, error) {
	ctx = connect.Ensure(ctx)
	table, err := followed(request)
	if err = cmp.Or(err, options.Validate(ctx)); err != nil {
		return nil, job.Public(ctx, err)
	}
	options.Keep = cmp.Or(options.Keep, DefaultKeep)
	options.Recheck = cmp.Or(options.Recheck, max(leastRecheck, recheckRounds*options.Every))
	options.Logger = cmp.Or(options.Logger, slog.New(slog.DiscardHandler))
	return &Syncer{
		table: table, options: options, store: storage.From(ctx), catalogs: catalog.SetFrom(ctx), last: newStatus(table),
		faults: &backoff.ExponentialBackOff{
			InitialInterval: options.Every, Multiplier: 2, RandomizationFactor: 0.2, MaxInterval: longestBackoff,
		},
	}, nil
}

// Round plans, saves the plan, applies it and verifies the new versions. Ending the context is safe at any point.
func (s *Syncer) Round(ctx context.Context) Status {
	if !storage.In(ctx) {
		ctx = catalog.WithSet(storage.With(ctx, s.store), s.catalogs)
	}
	began := time.Now()
	status := s.last
	status.Written, status.Dropped, status.Verified, status.VerifyTime = 0, 0, 0, 0
	recheck := !began.Before(s.recheckAt)
	if began.Before(s.restUntil) || !recheck && s.marker.Holds(ctx) {
		status.Repeated = true
		return status.At(began)
	}
	s.marker = nil
	status.Err, status.PlanFile, status.lostAtHead = nil, "", ""
	r := &round{Syncer: s, status: &status, prunes: s.table.Prune && recheck}
	if err := parallel.Guard(func() error { return untilSettled(func() error { return r.run(ctx) }) }); err != nil {
		status.fail(ctx, err)
	}
	status = status.At(time.Now())
	if ctx.Err() == nil {
		s.schedule(status.State, began, recheck)
		s.log(ctx, status, time.Since(began))
	}
	s.last = status
	return status
}

// schedule decides when the table is next looked at.
func (s *Syncer) schedule(state State, began time.Time, rechecked bool) {
	now := time.Now()
	if state == Failed {
		s.restUntil = now.Add(min(s.faults.NextBackOff(), longestBackoff))
		return
	}
	s.faults.Reset()
	waits := state == Blocked || state == NeedsDecision || state == Absent
	if waits {
		s.restUntil = s.restAfter(began)
	}
	// A plan to prune that waits must come out the same next time.
	if rechecked && (!waits || state == Absent) {
		s.recheckAt = now.Add(s.options.Recheck - rand.N(s.options.Recheck/2+1)) // so that tables do not all fall due at once
	}
}

func (s *Syncer) restAfter(began time.Time) time.Time {
	if s.options.Every == 0 {
		return time.Time{}
	}
	return time.Now().Add(min(restFactor*time.Since(began), longestBackoff))
}

// log tells of work and of changes, so that a table which stands still fills no log.
func (s *Syncer) log(ctx context.Context, status Status, took time.Duration) {
	level, message := slog.LevelInfo, string(status.State)
	unchanged := status.State == s.last.State && status.Detail == s.last.Detail && status.Verification == s.last.Verification
	switch {
	case status.State == Failed:
		level = slog.LevelError
	case unchanged && status.Written+status.Dropped+status.Verified == 0:
		return
	case status.VerificationFailed():
		level, message = slog.LevelError, "verification failed"
	case status.State != Current && status.State != Behind:
		level = slog.LevelWarn
	case status.Written+status.Dropped > 0:
		message = "synced"
	}
	attributes := []slog.Attr{slog.String("table", status.Name)}
	for _, text := range [][2]string{
		{"source", status.Source}, {"state", string(status.State)}, {"version", status.SyncedVersion}, {"plan", status.PlanFile},
		{"verification", string(status.Verification)}, {"detail", cmp.Or(status.Detail, status.VerificationDetail)},
	} {
		if text[1] != "" {
			attributes = append(attributes, slog.String(text[0], terminal.Plain(text[1])))
		}
	}
	s.options.Logger.LogAttrs(ctx, level, message, append(attributes,
		slog.Int("written", status.Written), slog.Int("dropped", status.Dropped), slog.Int("versions_behind", status.VersionsBehind),
		slog.Float64("seconds", took.Round(time.Millisecond).Seconds()),
		slog.Float64("verify_seconds", status.VerifyTime.Round(time.Millisecond).Seconds()))...)
}
