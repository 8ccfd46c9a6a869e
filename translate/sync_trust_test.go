package translate_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/xlate-tables/xlate/internal/delta"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/internal/synth"
	"github.com/xlate-tables/xlate/translate"
	"github.com/xlate-tables/xlate/verify"
)

func TestALesserDepthDoesNotClearAFailedVerification(t *testing.T) {
	f := followedDelta(t)
	f.commit(1)
	plain := f.ctx
	f.ctx = storage.With(plain, afterPublish{f.store, func() { f.misplace(3) }})
	expect(t, "found", f.round(translate.Blocked, 1).Verification, verify.Different)

	// What is wrong now shows only in a footer.
	f.misplace(3)
	edit(t, firstMatch(t, f.dir, "region=*", "*.parquet"), func(data []byte) []byte { return append(data[:len(data)-1], '0') })
	f.ctx = plain
	f.options.Depth = verify.Metadata
	f.restart()
	expect(t, "at a depth that reads none", f.round(translate.Failed, 0).Verification, verify.Different)
}

func TestASyncSeesThatItsTargetLostAManifest(t *testing.T) {
	f := followedDelta(t)
	check(t, os.Remove(firstMatch(t, f.dir, "_iceberg", "metadata", "*-1-m*.avro")))
	f.commit(1)
	f.restart()
	if status := f.syncer.Round(f.ctx); status.Verification == verify.Identical || status.State == translate.Current {
		t.Errorf("a head that no engine can open gives %+v", status)
	}
}

func TestARebuiltTargetIsVerifiedAnew(t *testing.T) {
	f := followedDelta(t)
	f.commit(1)
	expect(t, "before", f.round(translate.Current, 1).Verification, verify.Identical)
	check(t, os.RemoveAll(filepath.Join(f.dir, "_iceberg")))
	f.applyByHand(f.plan())
	expect(t, "rebuilt", f.status(translate.Current, 0).Verification, verify.NotCompared)
	f.restart()
	expect(t, "versions verified", f.round(translate.Current, 0).Verified, 4)
}

func TestASourceNamedByAFileThatIsNoLongerItsNewestIsBlocked(t *testing.T) {
	f := newFollowed(t, synth.Spec{Format: history.Iceberg, Commits: 2, FilesPerCommit: 1}, "delta")
	f.request.Source = "iceberg:" + filepath.Join(f.dir, "metadata", "v1.metadata.json")
	f.applyByHand(f.plan())
	f.commit(1)
	expect(t, "names the file", strings.Contains(f.round(translate.Blocked, 0).Detail, "v2.metadata.json"), true)
	f.status(translate.Blocked, 0)
}

func TestOnlyAnExpiryThatSkipsASnapshotStopsASync(t *testing.T) {
	for commits, want := range map[int]translate.State{1: translate.Current, 2: translate.NeedsDecision} {
		f := newFollowed(t, synth.Spec{Format: history.Iceberg, Commits: 2, FilesPerCommit: 1}, "delta")
		f.applyByHand(f.plan())
		f.commit(commits)
		keepOnlyTheHead(t, f.dir)
		if status := f.round(want, 2-commits); want == translate.Current {
			expect(t, "verification", status.Verification, verify.Identical)
		}
	}
}

// That is how a second sync's pruning looks, which puts rewritten lists in place of those that it erases.
func TestASyncPlansAgainWhenAFileGoesFromUnderIt(t *testing.T) {
	f := followedDelta(t)
	f.commit(1)
	list := firstMatch(t, f.dir, "_iceberg", "metadata", "*-3-snap-*.avro")
	var reads atomic.Int32
	f.ctx = storage.With(f.ctx, beforeRead{f.store, func(location string) {
		if location != list {
			return
		}
		switch reads.Add(1) {
		case 1:
			check(t, os.Rename(list, list+".aside"))
		case 2:
			check(t, os.Rename(list+".aside", list))
		}
	}})
	expect(t, "verification", f.round(translate.Current, 1).Verification, verify.Identical)
}

func TestAWaitingTargetWhoseFileWasVacuumedIsNotCalledIdentical(t *testing.T) {
	f := newFollowed(t, synth.Spec{Format: history.Delta, Commits: 2, FilesPerCommit: 1}, "iceberg")
	f.applyByHand(f.plan())
	f.commit(1)
	f.round(translate.Current, 1)
	file := firstMatch(t, f.dir, "region=*", "*.parquet")
	removal := fmt.Sprintf(`{"remove":{"path":%q,"dataChange":true}}`, must(filepath.Rel(f.dir, file))(t))
	check(t, os.WriteFile(delta.CommitLocation(f.dir, 3), []byte(removal), 0o666))
	f.request.Last = 1
	f.restart()
	expect(t, "while it only waits", f.round(translate.NeedsDecision, 0).Verification, verify.Identical)

	check(t, os.Remove(file))
	waiting := f.round(translate.NeedsDecision, 0)
	expect(t, "once vacuumed", waiting.Verification, verify.Inconclusive)
	expect(t, "names the file", strings.Contains(waiting.VerificationDetail, file), true)
	expect(t, "in the status", f.status(translate.NeedsDecision, 1).Verification, verify.Inconclusive)

	f.approveSaved(waiting.PlanFile, waiting.Decisions...)
	expect(t, "once it has caught up", f.round(translate.Current, 1).Verification, verify.Identical)
}

func TestATargetWhoseHeadTheSourceHasExpiredIsNotCalledIdentical(t *testing.T) {
	for _, to := range []string{"delta", "hudi"} {
		f := newFollowed(t, synth.Spec{Format: history.Iceberg, Commits: 2, FilesPerCommit: 2, Churn: true}, to)
		f.request.Options.Repair = to == "hudi"
		f.applyByHand(f.plan())
		f.commit(1)
		expect(t, "before", f.round(translate.Current, 1).Verification, verify.Identical)
		f.commit(8)
		f.vacuum()
		expect(t, "with no sync running", must(translate.ReadStatus(f.ctx, f.request, f.options.Plans))(t).Verification, verify.Inconclusive)
		keepOnlyTheHead(t, f.dir)
		expect(t, "to "+to, f.round(translate.NeedsDecision, 0).Verification, verify.Inconclusive)
	}
}

func TestARoundWithNothingNewSeesThatTheTargetsHeadCannotBeOpened(t *testing.T) {
	for _, pattern := range []string{"*-1-m*.avro", "*-4-snap-*.avro"} {
		f := followedDelta(t)
		f.commit(1)
		f.round(translate.Current, 1)
		restore := setAside(t, f.dir, "_iceberg/metadata/"+pattern)
		f.restart()
		f.round(translate.Failed, 0)
		_, err := translate.ReadStatus(f.ctx, f.request, f.options.Plans)
		expect(t, "status fails", err != nil, true)
		restore()
		expect(t, "once restored", f.round(translate.Current, 0).Verification, verify.Identical)
	}
}

func TestARewrittenSourceIsNotCalledIdentical(t *testing.T) {
	f := followedDelta(t)
	f.commit(1)
	f.round(translate.Current, 1)
	check(t, os.Chtimes(delta.CommitLocation(f.dir, 3), time.Now(), time.Now()))
	f.misplace(3)
	f.restart()
	expect(t, "verification", f.round(translate.Blocked, 0).Verification, "")
}

func TestStatusLooksForTheFilesOfAHeadThatTheSourceHasExpired(t *testing.T) {
	f := newFollowed(t, synth.Spec{Format: history.Iceberg, Commits: 2, FilesPerCommit: 2}, "delta")
	f.applyByHand(f.plan())
	f.commit(1)
	f.round(translate.Current, 1)
	f.spec.Churn = true
	f.commit(8)
	f.vacuum()
	keepOnlyTheHead(t, f.dir)
	expect(t, "verification", must(translate.ReadStatus(f.ctx, f.request, f.options.Plans))(t).Verification, verify.Inconclusive)
}

// looksFor counts how often a store is asked for one file's size.
type looksFor struct {
	storage.Store
	file  string
	looks *atomic.Int32
}

func (s looksFor) Sizes(ctx context.Context, locations []string) ([]int64, error) {
	if slices.Contains(locations, s.file) {
		s.looks.Add(1)
	}
	return s.Store.Sizes(ctx, locations)
}

func TestAWaitingTableLooksOnlyForTheFilesThatItsSourceRemoved(t *testing.T) {
	f := newFollowed(t, synth.Spec{Format: history.Delta, Commits: 2, FilesPerCommit: 2}, "iceberg")
	f.applyByHand(f.plan())
	f.commit(1)
	f.round(translate.Current, 1)
	files := must(filepath.Glob(filepath.Join(f.dir, "region=*", "*.parquet")))(t)
	var looks atomic.Int32
	f.ctx = storage.With(f.ctx, looksFor{f.store, files[0], &looks})
	f.request.Last = 1
	f.restart()
	waits := func(after string) {
		f.plan()
		byAPlan := looks.Swap(0)
		expect(t, "verification after "+after, f.round(translate.NeedsDecision, 0).Verification, verify.Identical)
		expect(t, "looks after "+after, looks.Swap(0), byAPlan)
	}
	f.commit(1)
	waits("an append")
	removal := fmt.Sprintf(`{"remove":{"path":%q,"dataChange":true}}`, must(filepath.Rel(f.dir, files[1]))(t))
	check(t, os.WriteFile(delta.CommitLocation(f.dir, 4), []byte(removal), 0o666))
	waits("a removal")
}

func TestATargetWhoseHeadWasRolledBackIsNotCalledIdentical(t *testing.T) {
	h := newHudiTable(t, "writes_v9")
	next := h.uncommit(5)
	head := h.uncommit(4)
	h.sync()
	head()
	request := translate.Request{Source: h.Dir, To: h.to}
	options := translate.SyncOptions{Plans: t.TempDir()}
	expect(t, "before", must(translate.Sync(t.Context(), request, options))(t).Verification, verify.Identical)

	h.hide("*" + h.Versions[4].ID + "*")
	look := func(when string) {
		expect(t, "status "+when, must(translate.ReadStatus(t.Context(), request, options.Plans))(t).Verification, verify.Inconclusive)
		expect(t, "sync "+when, must(translate.Sync(t.Context(), request, options))(t).Verification, verify.Inconclusive)
	}
	look("with nothing new")
	next()
	look("with a new commit")
}
