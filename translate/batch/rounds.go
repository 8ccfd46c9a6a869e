package batch

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/xlate-tables/xlate/internal/parallel"
	"github.com/xlate-tables/xlate/internal/storage"
)

// A round is one planning of every table. Each shard notes in a file of its own which round it last ran in, and
// only the newest round's plans count. A folder without such notes is in round 0, which holds all that it has.
const (
	roundsFolder = "rounds"
	appliedRound = "applied"
)

// rerunWithin is how soon a shard must follow its last run to pass for a rerun. Nothing else
// tells one from a scheduled round in which the other shards never start.
const rerunWithin = time.Hour

// shardRun is status/rounds/I-of-N.json.
type shardRun struct {
	Round int `json:"round"`
	// Name is the round's, if the caller gave it one.
	Name     string `json:"name,omitempty"`
	Finished bool   `json:"finished"`
	// Failed counts its tables that are failed, stale or blocked.
	Failed int `json:"failed,omitempty"`

	shard Shard
}

// rounds is the last run of each shard.
type rounds []shardRun

func (f *Folder) roundsLocation() string { return storage.Join(f.location, statusFolder, roundsFolder) }

func (f *Folder) runLocation(shard Shard) string {
	return storage.Join(f.roundsLocation(), fmt.Sprintf("%d-of-%d.json", shard.Index, shard.Count))
}

func (f *Folder) readRounds(ctx context.Context) (rounds, error) {
	if f.loose {
		return nil, nil
	}
	objects, err := f.store.List(ctx, f.roundsLocation(), storage.Names)
	if err != nil {
		return nil, err
	}
	var runs rounds
	for _, object := range objects {
		name := storage.Base(object.Location)
		shard, err := ParseShard(strings.Replace(strings.TrimSuffix(name, ".json"), "-of-", "/", 1))
		if err == nil && name == storage.Base(f.runLocation(shard)) {
			runs = append(runs, shardRun{shard: shard})
		}
	}
	err = parallel.Each(ctx, f.store.Parallelism(f.location), len(runs), func(ctx context.Context, i int) error {
		data, err := f.store.Read(ctx, f.runLocation(runs[i].shard))
		if errors.Is(err, fs.ErrNotExist) || err == nil && json.Unmarshal(data, &runs[i]) != nil {
			runs[i] = shardRun{shard: runs[i].shard} // as if cut short, so that planning it again mends the note
			return nil
		}
		return err
	})
	return runs, err
}

// newest returns the newest round, and the runs in it.
func (r rounds) newest() (round int, runs rounds) {
	for _, run := range r {
		round = max(round, run.Round)
	}
	return round, slices.DeleteFunc(slices.Clone(r), func(run shardRun) bool { return run.Round != round })
}

// lack says why a table has no plan of the newest round, or is empty.
func (r rounds) lack(name string) string {
	round, runs := r.newest()
	own := slices.DeleteFunc(slices.Clone(runs), func(run shardRun) bool { return !run.shard.has(name) })
	switch {
	case len(own) == 0 && round == 0, slices.ContainsFunc(own, func(run shardRun) bool { return run.Finished }):
		return ""
	case len(own) == 0:
		missing := shardOf(name, runs[0].shard.Count)
		return fmt.Sprintf("it has not been planned in this round: shard %s did not run; plan that shard", missing)
	case own[0].shard == whole:
		return "its planning is still running, or was cut short; " + planAgain
	default:
		return fmt.Sprintf("the planning of shard %s is still running, or was cut short; plan that shard again", own[0].shard)
	}
}

// planning is one shard's run, from beginRun to finishRun.
type planning struct {
	shardRun
	// named means that the caller has said which round this is.
	named bool
	// failedBefore is set if the shard has run in this round, and that many tables failed. This run is then a rerun,
	// unless it mends none and the batch has moved on. Otherwise a table that stays broken would hold up the rounds.
	failedBefore int
	// movedOn means that the round has been applied, or that this run has replaced one of its plans with another.
	movedOn atomic.Bool
}

// beginRun notes that a shard's earlier plans no longer count, and settles which round it is in.
func (f *Folder) beginRun(ctx context.Context, options Options) (*planning, error) {
	all, err := f.readRounds(ctx)
	if err != nil {
		return nil, err
	}
	round, runs := all.newest()
	p := &planning{shardRun: shardRun{Round: round, shard: options.Shard.normal()}, named: options.Round != ""}
	if at := slices.IndexFunc(runs, func(run shardRun) bool { return run.Name != "" }); at >= 0 {
		p.Name = runs[at].Name
	}
	splitAlike := len(runs) == 0 || slices.ContainsFunc(runs, func(run shardRun) bool { return run.shard.Count == p.shard.Count })
	var opens bool
	switch {
	case p.shard == whole:
		// Its note waits until it replaces a plan, so that a rerun which changes nothing disturbs nobody.
		p.Round++
		return p, nil
	case p.named:
		opens = !slices.ContainsFunc(runs, func(run shardRun) bool { return run.Name == options.Round })
	case !splitAlike:
		opens = true
	default:
		last := f.lastRun(ctx, p.shard, round, runs)
		opens = last.Finished && (last.Failed == 0 || !f.ranLately(ctx, p.shard))
		if !opens {
			p.failedBefore = last.Failed
			p.movedOn.Store(last.Failed > 0 && f.wasRoundApplied(ctx, round))
		}
	}
	if opens {
		p.Round++
	}
	if opens || p.named {
		p.Name = options.Round
	}
	return p, f.noteRun(ctx, p)
}

func (f *Folder) noteRun(ctx context.Context, p *planning) error {
	return f.write(ctx, f.runLocation(p.shard), p.shardRun)
}

// lastRun returns a shard's run in the newest round, or zero if it had none. In round 0, its tables' statuses tell.
func (f *Folder) lastRun(ctx context.Context, shard Shard, round int, runs rounds) (last shardRun) {
	if at := slices.IndexFunc(runs, func(run shardRun) bool { return run.shard == shard }); at >= 0 {
		return runs[at]
	}
	if round > 0 {
		return last
	}
	report, entries := f.newReport("plan", shard)
	each(ctx, "Reading the folder", report.Tables, Options{}, func(ctx context.Context, i int) error {
		report.Tables[i].Status = f.readRecord(ctx, entries[i]).Status
		return nil
	})
	return shardRun{Finished: len(entries) > 0, Failed: countFailed(report.Tables)}
}

// ranLately goes by the shard's note, which each run writes twice. In round 0 it may have none, and the statuses tell.
func (f *Folder) ranLately(ctx context.Context, shard Shard) bool {
	isRecent := func(object storage.Object) bool { return !object.IsDir && time.Since(object.Modified) < rerunWithin }
	if note, err := f.store.Stat(ctx, f.runLocation(shard)); err == nil {
		return isRecent(note)
	}
	statuses, _ := f.store.List(ctx, storage.Join(f.location, statusFolder), storage.SizesAndTimes) // in doubt, a new round is safe
	return slices.ContainsFunc(statuses, func(object storage.Object) bool {
		name, isRecord := strings.CutSuffix(storage.Base(object.Location), ".json")
		return isRecord && shard.has(name) && isRecent(object)
	})
}

func countFailed(tables []Table) (failed int) {
	for _, table := range tables {
		if table.Status == Failed || table.Status == Stale || table.Status == Blocked {
			failed++
		}
	}
	return failed
}

// planInRun plans a table, and notes whether that replaced a plan with another.
func (f *Folder) planInRun(ctx context.Context, p *planning, e entry, plan planner, table *Table) error {
	var before record
	if p.failedBefore > 0 || p.shard == whole {
		before = f.readRecord(ctx, e)
	}
	err := f.planTable(ctx, e, plan, table)
	replaced := before.Plan != "" && !strings.HasPrefix(before.Plan, table.Plan)
	if replaced && !p.movedOn.Swap(true) && p.shard == whole {
		return errors.Join(err, f.noteRun(ctx, p))
	}
	return err
}

// finishRun makes a shard's plans count, unless it was interrupted.
func (f *Folder) finishRun(ctx context.Context, p *planning, tables []Table) error {
	if ctx.Err() != nil {
		const grace = 5 * time.Second
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), grace)
		defer cancel()
		return f.noteRun(ctx, p)
	}
	all, err := f.readRounds(ctx)
	if err != nil || len(all) == 0 && p.shard == whole {
		return err
	}
	if p.shard == whole {
		return f.forgetRounds(ctx, all)
	}
	p.Finished = true
	p.Failed = countFailed(tables)
	round, _ := all.newest()
	if p.failedBefore > 0 && p.Failed >= p.failedBefore && p.movedOn.Load() {
		round = max(round, p.Round+1)
	}
	// A round that another shard opened meanwhile is this one's too, whichever of them started first.
	if !p.named && round > p.Round {
		p.Round = round
		p.Name = ""
	}
	return f.noteRun(ctx, p)
}

// forgetRounds returns to round 0 once every table has been planned. The note of the run that did so goes last.
func (f *Folder) forgetRounds(ctx context.Context, all rounds) error {
	notes := []string{storage.Join(f.roundsLocation(), appliedRound)}
	for _, run := range all {
		if run.shard != whole {
			notes = append(notes, f.runLocation(run.shard))
		}
	}
	for _, note := range append(notes, f.runLocation(whole)) {
		if err := f.store.Delete(ctx, note); err != nil {
			return err
		}
	}
	return nil
}

// noteRoundApplied may fail unseen, as noteApplied may.
func (f *Folder) noteRoundApplied(ctx context.Context) {
	if all, err := f.readRounds(ctx); err == nil && len(all) > 0 {
		round, _ := all.newest()
		_ = f.write(ctx, storage.Join(f.roundsLocation(), appliedRound), round)
	}
}

func (f *Folder) wasRoundApplied(ctx context.Context, round int) bool {
	var noted int
	return f.readJSON(ctx, storage.Join(f.roundsLocation(), appliedRound), &noted) == nil && noted == round
}
