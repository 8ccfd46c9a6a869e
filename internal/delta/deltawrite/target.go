// Package deltawrite writes a translated history as a Delta log.
package deltawrite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/xlate-tables/xlate/internal/delta"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/parallel"
	"github.com/xlate-tables/xlate/internal/storage"
)

// ownPrefix starts the names of xlate's stamps and table properties.
const ownPrefix = "xlate."

// Target is the Delta table in a folder, which need not exist yet.
type Target struct {
	store       storage.Store
	root        string
	partSize    int // of a checkpoint, in files
	statsBudget int
}

// New returns the target whose log is in root/_delta_log.
func New(store storage.Store, root string) *Target {
	return &Target{store, root, filesPerPart, statsInMemory}
}

// Abilities implements history.Target. A log's versions are numbered without gaps, and none is taken back.
func (t *Target) Abilities() history.Abilities { return history.Abilities{RelativePaths: true} }

// Steps implements history.Target.
func (t *Target) Steps() []string { return nil }

// Ref implements history.Target.
func (t *Target) Ref() string { return string(history.Delta) + ":" + t.root }

// Folder implements history.Target.
func (t *Target) Folder() string { return t.root }

// State implements history.Target.
func (t *Target) State(ctx context.Context) (*history.TargetState, error) {
	log, head, err := t.readHead(ctx)
	if log != nil && (head != nil || errors.Is(err, history.ErrDamaged)) {
		if remnant, err := t.remnant(ctx, log, head); remnant != nil || err != nil {
			return remnant, err
		}
	}
	if head == nil {
		return nil, err
	}
	schema, err := head.Metadata.Schema()
	if err != nil {
		return nil, &delta.DamageError{Location: storage.Join(t.root, delta.LogFolder), Cause: err}
	}
	state := &history.TargetState{
		Token: token(log.Head(), head.Info), Properties: head.Metadata.Configuration, Head: written(log.Head(), head.Info), Schema: schema,
		Protocol: history.Protocol{
			DeltaReader: head.Protocol.MinReaderVersion, DeltaWriter: head.Protocol.MinWriterVersion,
			Features: slices.Sorted(slices.Values(head.Protocol.WriterFeatures)),
		},
	}
	if first := log.UnbrokenFrom(); first > 0 {
		state.Start = strconv.FormatInt(first, 10)
	}
	if history.WrittenByXTable(state.Properties) {
		state.Issues = append(state.Issues, history.XTableIssue(t.Ref(), storage.Join(t.root, "_delta")))
	}
	state.Issues = append(state.Issues, t.movedVectors(state.Properties)...)
	return state, t.recallCutover(ctx, state)
}

// recallCutover finds a cutover whose property a RESTORE has taken back.
func (t *Target) recallCutover(ctx context.Context, state *history.TargetState) error {
	recorded := state.IsCutOver()
	if recorded || len(state.Head.Stamps) > 0 || state.Properties[logRetentionProperty] != Retention {
		return nil
	}
	versions, err := t.History(ctx)
	for _, v := range versions {
		if plan := v.Stamps[history.PropertyCutover]; plan != "" {
			state.Properties[history.PropertyCutover] = plan
		}
	}
	return err
}

// readHead returns no actions where there is no table.
func (t *Target) readHead(ctx context.Context) (*delta.Log, *delta.Actions, error) {
	log, err := delta.ListLog(ctx, t.store, t.root)
	if err != nil || log.Head() < 0 {
		return log, nil, err
	}
	head, err := log.ReadHead(ctx)
	return log, head, err
}

// readHeadAt fails unless the table still stands where a state found it.
func (t *Target) readHeadAt(ctx context.Context, state *history.TargetState) (*delta.Log, *delta.Actions, error) {
	log, head, err := t.readHead(ctx)
	if err == nil && (head == nil || token(log.Head(), head.Info) != state.Token) {
		err = fmt.Errorf("%s: another writer has committed: %w", t.root, fs.ErrExist)
	}
	return log, head, err
}

func token(version int64, info *delta.CommitInfo) string {
	var text string
	if info != nil {
		text = info.JSON
	}
	return fmt.Sprintf("%d-%016x", version, xxh3.HashString(text))
}

func written(version int64, info *delta.CommitInfo) history.Written {
	w := history.Written{Mark: history.Mark{ID: strconv.FormatInt(version, 10)}, Stamps: map[string]string{}}
	if info == nil {
		return w
	}
	if millis, err := strconv.ParseInt(cmp.Or(info.Text["inCommitTimestamp"], info.Text["timestamp"]), 10, 64); err == nil {
		w.Time = time.UnixMilli(millis).UTC()
	}
	for key, value := range info.Text {
		if strings.HasPrefix(key, ownPrefix) {
			w.Stamps[key] = value
		}
	}
	return w
}

// History implements history.Target.
func (t *Target) History(ctx context.Context) ([]history.Written, error) {
	log, err := delta.ListLog(ctx, t.store, t.root)
	if err != nil {
		return nil, err
	}
	versions := make([]history.Written, len(log.Commits))
	return versions, parallel.Each(ctx, t.store.Parallelism(t.root), len(versions), func(ctx context.Context, i int) error {
		commit, err := log.ReadCommit(ctx, log.Commits[i].Version, delta.NoFiles)
		if err == nil {
			versions[i] = written(log.Commits[i].Version, commit.Info)
		}
		return err
	})
}

// Sweep removes the temporary files of runs that died.
func (t *Target) Sweep(ctx context.Context) {
	for _, folder := range Folders(t.root) {
		storage.Sweep(ctx, t.store, folder, nil)
	}
}

// Begin implements history.Target.
func (t *Target) Begin(ctx context.Context, commit history.Commit) (history.Writer, error) {
	if len(commit.Drop) > 0 {
		return nil, errors.New("a Delta log cannot take back its newest versions")
	}
	commit, err := t.prepare(ctx, commit)
	if err != nil {
		return nil, err
	}
	w := t.newWriter(commit)
	if commit.Base == nil {
		return w, nil
	}
	log, head, err := t.readHeadAt(ctx, commit.Base)
	if err != nil {
		return nil, err
	}
	w.resume(log, head)
	// Once engines write to the table, our checkpoints would lack their tombstones.
	w.ownsHead = commit.Base.Head.Stamps[history.StampPlan] == commit.Plan && !commit.Base.IsCutOver()
	return w, nil
}

// prepare does what comes before a commit's versions, and returns it with the base that they then have.
func (t *Target) prepare(ctx context.Context, commit history.Commit) (history.Commit, error) {
	if commit.Base != nil && commit.Base.Remnant {
		commit.Base = nil
		return commit, t.clearRemnant(ctx)
	}
	if commit.Mends == nil && len(commit.Retire) == 0 {
		return commit, nil
	}
	err := t.mend(ctx, commit)
	if err == nil {
		commit.Base, err = t.State(ctx)
	}
	if err == nil && !endsInMend(commit.Base, commit.Plan) {
		err = fmt.Errorf("%s: another writer has committed: %w", t.root, fs.ErrExist)
	}
	return commit, err
}

func (t *Target) newWriter(commit history.Commit) *writer {
	files := &liveSet{records: map[string]*record{}, stats: newStatsStore(t.statsBudget)}
	return &writer{Target: t, commit: commit, outbox: outbox{spare: make(chan []byte, 8)}, files: files}
}

func endsInMend(state *history.TargetState, plan string) bool {
	return state != nil && state.Head.Stamps[history.StampPlan] == plan && state.Head.Stamps[history.StampMend] != ""
}

// resume puts the writer at the head of a log.
func (w *writer) resume(log *delta.Log, head *delta.Actions) {
	w.version = log.Head() + 1
	w.time = w.commit.Base.Head.Time
	w.protocol, w.metadata = head.Protocol, head.Metadata
	w.partitionedBy = partitionNames(w.commit.Base.Schema)
	w.encoder = newAddEncoder(w.commit.Base.Schema)
	w.files.base = log
	w.files.removed = map[string]bool{}
	w.commitsSinceCheckpoint = int(w.version)
	w.checkpointed = len(log.Checkpoints) > 0
	if w.checkpointed {
		w.commitsSinceCheckpoint = int(log.Head() - log.Checkpoints[len(log.Checkpoints)-1].Version)
	}
}
