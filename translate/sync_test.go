package translate_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/xlate-tables/xlate/internal/catalog/catalogtest"
	"github.com/xlate-tables/xlate/internal/delta"
	"github.com/xlate-tables/xlate/internal/fixture"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/sshsign/signtest"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/internal/storage/storagetest"
	"github.com/xlate-tables/xlate/internal/synth"
	"github.com/xlate-tables/xlate/internal/tables"
	"github.com/xlate-tables/xlate/internal/targets"
	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate"
	"github.com/xlate-tables/xlate/verify"
)

// followed is a generated source, and a sync of it.
type followed struct {
	*testing.T
	ctx     context.Context
	store   *storagetest.Counting
	spec    synth.Spec
	dir     string
	request translate.Request
	options translate.SyncOptions
	syncer  *translate.Syncer
}

func newFollowed(t *testing.T, spec synth.Spec, to string) *followed {
	dir := t.TempDir()
	spec.Partitions = 2
	f := &followed{T: t, store: &storagetest.Counting{Store: storage.New()}, spec: spec}
	f.ctx = storage.With(t.Context(), f.store)
	f.dir = filepath.Join(dir, "table")
	f.request = translate.Request{Source: f.dir, To: to}
	if spec.Format == history.Iceberg {
		f.request.Source = "iceberg:" + f.dir // xlate's own writer generates it, so it looks like a translation
	}
	f.options.Plans = filepath.Join(dir, "plans")
	must(synth.Generate(f.ctx, f.dir, spec))(t)
	return f
}

// followedDelta has its first plan applied.
func followedDelta(t *testing.T) *followed {
	f := newFollowed(t, synth.Spec{Format: history.Delta, Commits: 3, FilesPerCommit: 1}, "iceberg")
	f.applyByHand(f.plan())
	return f
}

func (f *followed) plan() *plans.Plan { return must(translate.Plan(f.ctx, f.request))(f) }

func (f *followed) applyByHand(plan *plans.Plan) {
	f.Helper()
	check(f, plan.Approve(plans.Approval{By: "owner", At: time.Now(), Codes: plans.Codes(plan.OpenDecisions())}))
	must(translate.Apply(f.ctx, plan))(f)
}

func (f *followed) commit(count int) {
	f.spec.Commits += count
	must(synth.Extend(f.ctx, f.dir, f.spec, f.spec.Commits-count))(f)
}

func (f *followed) restart() { f.syncer = must(translate.NewSyncer(f.ctx, f.request, f.options))(f) }

func (f *followed) round(want translate.State, written int) translate.Status {
	f.Helper()
	if f.syncer == nil {
		f.restart()
	}
	status := f.syncer.Round(f.ctx)
	if status.State != want || status.Written != written {
		f.Fatalf("want %s with %d written, got %+v", want, written, status)
	}
	return status
}

func (f *followed) status(want translate.State, behind int) *translate.Status {
	f.Helper()
	before := contents(f, filepath.Dir(f.dir), "")
	status := must(translate.ReadStatus(f.ctx, f.request, f.options.Plans))(f)
	if status.State != want || status.VersionsBehind != behind {
		f.Fatalf("want %s and %d behind, got %+v", want, behind, status)
	}
	expect(f, "files after status", contents(f, filepath.Dir(f.dir), ""), before)
	return status
}

// idle requires rounds that make no plan and few requests.
func (f *followed) idle() {
	f.Helper()
	f.round(translate.Current, 0)
	for range 4 {
		before := f.store.Requests.Load()
		status := f.round(translate.Current, 0)
		if requests := f.store.Requests.Load() - before; requests > 3 || !status.Repeated {
			f.Fatalf("an idle round made %d requests: %+v", requests, status)
		}
	}
}

func (f *followed) approveSaved(file string, codes ...string) {
	plan := must(plans.Load(file))(f)
	check(f, plan.Approve(plans.Approval{By: "owner", At: time.Now(), Codes: codes}))
	check(f, plan.Save(file))
}

func (f *followed) inFolder(pattern string) []string {
	return must(filepath.Glob(filepath.Join(f.options.Plans, pattern)))(f)
}

func TestSyncFollowsEachDirectionAndIdlesCheaply(t *testing.T) {
	for _, from := range []history.Format{history.Delta, history.Iceberg, history.Hudi} {
		for _, to := range targets.Of(from) {
			t.Run(string(from)+"-"+to, func(t *testing.T) {
				f := newFollowed(t, synth.Spec{Format: from, Commits: 2, FilesPerCommit: 2}, to)
				f.options.Keep = 2
				f.status(translate.Absent, 2)
				absent := f.round(translate.Absent, 0)
				f.applyByHand(must(plans.Load(absent.PlanFile))(t))
				f.idle()
				for count := 1; count <= 3; count++ {
					f.commit(count)
					f.status(translate.Behind, count)
					status := f.round(translate.Current, count)
					expect(t, "verified", status.Verified, count)
					expect(t, "verification", status.Verification, verify.Identical)
					f.idle()
				}
				status := f.status(translate.Current, 0)
				expect(t, "synced version", status.SyncedVersion, status.SourceVersion)
				expect(t, "synced just now", time.Since(status.LastSync) < time.Hour, true)
				kept := f.inFolder("earlier/*/*")
				expect(t, "plans kept", len(kept), 2)
				expect(t, "versions of the newest", len(must(plans.Load(kept[1]))(t).Versions), 3)
			})
		}
	}
}

func TestAnIdleRoundIsCheapForEveryFormatWithALog(t *testing.T) {
	for _, format := range tables.Sources {
		info := format.Info()
		if info.Folder == "" {
			continue
		}
		t.Run(string(info.Format), func(t *testing.T) {
			store := &storagetest.Counting{Store: storage.New()}
			f := &followed{T: t, store: store, ctx: storage.With(t.Context(), store), options: translate.SyncOptions{Plans: t.TempDir()}}
			for _, name := range fixture.Names(t, string(info.Format)) {
				table := fixture.Extract(t, name)
				f.request = toIceberg(table)
				f.request.Source, f.request.To = table.Dir, string(info.UsualTarget)
				if plan := f.plan(); len(plan.Blockers()) == 0 && !plan.LeavesHeadOut() {
					f.applyByHand(plan)
					break
				}
			}
			f.idle()
		})
	}
}

func TestAnIdleSyncNoticesAPaimonSnapshot(t *testing.T) {
	table := fixture.Extract(t, "paimon/appends")
	store := &storagetest.Counting{Store: storage.New()}
	f := &followed{T: t, store: store, ctx: storage.With(t.Context(), store), options: translate.SyncOptions{Plans: t.TempDir()}}
	f.request = translate.Request{Source: table.Dir, To: "iceberg"}
	head, held := filepath.Join(table.Dir, "snapshot", "snapshot-"+f.plan().Source.Head), filepath.Join(t.TempDir(), "held")
	check(t, os.Rename(head, held))
	f.applyByHand(f.plan())
	f.idle()
	check(t, os.Rename(held, head))
	expect(t, "verification", f.round(translate.Current, 1).Verification, verify.Identical)
}

func TestSyncFollowsATargetInACatalog(t *testing.T) {
	f := newFollowed(t, synth.Spec{Format: history.Delta, Commits: 2, FilesPerCommit: 1}, "iceberg")
	catalog := catalogtest.NewSQLite(t)
	f.ctx = storage.With(catalogtest.With(t, catalog), f.store)
	f.request.Target = catalogtest.Name
	f.applyByHand(f.plan())
	f.commit(1)
	f.round(translate.Current, 1)
	f.idle()
	catalog.SetEntry("")
	f.noticed(translate.Absent)
}

// noticed requires a state within three rounds.
func (f *followed) noticed(want translate.State) {
	f.Helper()
	var status translate.Status
	for range 3 {
		if status = f.syncer.Round(f.ctx); !status.Repeated {
			break
		}
	}
	if status.State != want || status.Repeated {
		f.Fatalf("want %s, got %+v", want, status)
	}
}

func TestAnIdleSyncNoticesWhatIsNoNewCommit(t *testing.T) {
	head := func(f *followed) string {
		return filepath.Join(f.dir, "_delta_log", fmt.Sprintf("%020d", 2))
	}
	for name, test := range map[string]struct {
		change func(*followed)
		want   translate.State
	}{
		"target deleted": {func(f *followed) { check(f, os.RemoveAll(filepath.Join(f.dir, "_iceberg"))) }, translate.Absent},
		"source deleted": {func(f *followed) { check(f, os.RemoveAll(filepath.Join(f.dir, "_delta_log"))) }, translate.Failed},
		"source rolled back": {func(f *followed) {
			check(f, errors.Join(os.Remove(head(f)+".json"), os.Remove(head(f)+".checkpoint.parquet")))
		}, translate.Blocked},
		"source replaced at the same version": {func(f *followed) {
			check(f, os.RemoveAll(filepath.Join(f.dir, "_delta_log")))
			f.spec.FilesPerCommit = 2
			must(synth.Generate(f.ctx, f.dir+"-new", f.spec))(f)
			check(f, os.Rename(filepath.Join(f.dir+"-new", "_delta_log"), filepath.Join(f.dir, "_delta_log")))
			check(f, os.Chtimes(head(f)+".json", time.Now(), time.Now()))
		}, translate.Blocked},
		"cut over": {func(f *followed) {
			f.applyByHand(must(translate.PlanCutover(f.ctx, f.request, translate.Cutover{Retain: history.Forever}))(f))
		}, translate.CutOver},
	} {
		t.Run(name, func(t *testing.T) {
			f := followedDelta(t)
			f.idle()
			test.change(f)
			f.noticed(test.want)
		})
	}
}

func TestARecheckPlansATableThatSeemsUnchanged(t *testing.T) {
	f := followedDelta(t)
	f.options.Recheck = time.Nanosecond
	f.round(translate.Current, 0)
	expect(t, "repeated", f.round(translate.Current, 0).Repeated, false)
	expect(t, "files of empty plans", len(f.inFolder("*")), 0)
}

func TestStatusCountsWhatASourceGainsAfterACutover(t *testing.T) {
	f := newFollowed(t, synth.Spec{Format: history.Iceberg, Commits: 2, FilesPerCommit: 1}, "delta")
	f.applyByHand(f.plan())
	f.applyByHand(must(translate.PlanCutover(f.ctx, f.request, translate.Cutover{Retain: history.Forever}))(t))
	f.status(translate.CutOver, 0)
	f.commit(2)
	f.status(translate.CutOver, 2)
	f.round(translate.CutOver, 0)
}

func TestStatusSaysWhenRetentionOvertakesATarget(t *testing.T) {
	const week = 7 * 24 * 60 * 60
	f := followedDelta(t)
	expect(t, "time left when current", *f.status(translate.Current, 0).Deadline.SecondsLeft, week)
	f.commit(2)
	status := f.status(translate.Behind, 2)
	oldestMissing := time.Date(2025, time.January, 1, 0, 3, 0, 0, time.UTC)
	later := status.At(oldestMissing.Add(time.Hour))
	expect(t, "lag", later.LagSeconds, 3600)
	expect(t, "time left", *later.Deadline.SecondsLeft, week-3600)
	expect(t, "setting", later.Deadline.Setting, "delta.deletedFileRetentionDuration")
}

func TestADecisionWaitsWithOnePlanUntilItIsApproved(t *testing.T) {
	f := followedDelta(t)
	f.request.Last = 2
	f.request.Accept = []string{plans.CodeHistoryShortened}
	f.commit(1)
	waiting := f.round(translate.NeedsDecision, 0)
	saved := must(plans.Load(waiting.PlanFile))(t)
	f.commit(2)
	f.restart()
	expect(t, "behind", f.round(translate.NeedsDecision, 0).VersionsBehind, 3)
	expect(t, "plan under review", must(plans.Load(waiting.PlanFile))(t).Checksum, saved.Checksum)
	expect(t, "plan in the status", f.status(translate.NeedsDecision, 3).PlanFile, waiting.PlanFile)

	f.approveSaved(waiting.PlanFile, plans.CodeHistoryShortened)
	f.round(translate.Current, 3)
	f.commit(1)
	f.round(translate.Current, 1)
	expect(t, "approved plans kept", len(f.inFolder("earlier/*/*"+saved.ID()+".approved.json")), 1)
}

func TestAPlanThatNoLongerWaitsIsWithdrawn(t *testing.T) {
	f := followedDelta(t)
	f.request.Last = 2
	f.round(translate.NeedsDecision, 0)
	f.request.Last = 0
	f.restart()
	f.round(translate.Current, 0)
	expect(t, "plans", len(f.inFolder("*.json")), 0)
}

func TestSyncAppliesNoPlanOfAnotherTableFromItsFolder(t *testing.T) {
	f, other := followedDelta(t), followedDelta(t)
	f.commit(1)
	file := f.round(translate.Current, 1).PlanFile
	other.commit(1)
	check(t, other.plan().Save(file))
	f.approveSaved(file)
	f.commit(2)
	f.round(translate.Current, 2)
	other.status(translate.Behind, 1)
}

func TestSyncUnderAllowedSignersWaitsForASignature(t *testing.T) {
	f := followedDelta(t)
	owner := signtest.NewPerson(t, "owner")
	client := &translate.Client{AllowedSigners: signtest.File(t, owner.Line()), AppliedBy: "robot"}
	f.ctx = client.Context(t.Context())
	f.commit(1)
	file := f.round(translate.NeedsDecision, 0).PlanFile
	f.status(translate.NeedsDecision, 1)
	f.approveSaved(file)
	f.commit(1)
	f.round(translate.NeedsDecision, 0)

	plan := must(plans.Load(file))(t)
	check(t, plan.Sign(plans.Approval{By: owner.Name, At: time.Now()}, owner))
	check(t, plan.Save(file))
	status := f.round(translate.Current, 2)
	result := must(client.VerifyTables(t.Context(), status.Source, status.Target, verify.Options{From: "3"}))(t)
	expect(t, "verdict", result.Verdict, verify.Identical)
	expect(t, "applier", strings.Join(result.Plans[len(result.Plans)-1].AppliedBy, " "), "robot")
}

// afterPublish acts once the target has a new version.
type afterPublish struct {
	storage.Store
	act func()
}

func (s afterPublish) Publish(ctx context.Context, turn storage.Turn, files ...storage.File) error {
	err := s.Store.Publish(ctx, turn, files...)
	if len(files) > 0 {
		s.act()
	}
	return err
}

// misplace moves the file of a Delta commit to another partition, as far as the log says, and back again.
func (f *followed) misplace(version int) {
	edit(f, filepath.Join(f.dir, "_delta_log", fmt.Sprintf("%020d.json", version)), func(commit []byte) []byte {
		return []byte(strings.NewReplacer(`"region":"r0`, `"region":"x0`, `"region":"x0`, `"region":"r0`).Replace(string(commit)))
	})
}

func TestAFailedVerificationOutlastsRoundsAndRestarts(t *testing.T) {
	f := followedDelta(t)
	f.commit(1)
	plain := f.ctx
	f.ctx = storage.With(plain, afterPublish{f.store, func() { f.misplace(3) }})
	status := f.round(translate.Blocked, 1)
	expect(t, "verification", status.Verification, verify.Different)
	expect(t, "names the version", strings.Contains(status.VerificationDetail, "partition at version 3"), true)

	f.ctx = plain
	expect(t, "next round", f.round(translate.Blocked, 0).Verification, verify.Different)
	f.restart()
	expect(t, "after a restart", f.round(translate.Blocked, 0).Verification, verify.Different)
	expect(t, "status", f.status(translate.Blocked, 0).Verification, verify.Different)
	f.commit(1)
	f.round(translate.Blocked, 0)

	f.misplace(3)
	expect(t, "once mended", f.round(translate.Current, 1).Verification, verify.Identical)
}

func TestVersionsWrittenJustBeforeACrashAreVerifiedLater(t *testing.T) {
	f := followedDelta(t)
	f.commit(2)
	plain := f.ctx
	ended, end := context.WithCancel(plain)
	defer end()
	_, err := translate.Sync(storage.With(ended, afterPublish{f.store, end}), f.request, f.options)
	expect(t, "interrupted", errors.Is(err, context.Canceled), true)
	expect(t, "before", f.status(translate.Current, 0).Verification, verify.NotCompared)
	f.misplace(3)
	expect(t, "after", f.round(translate.Blocked, 0).Verification, verify.Different)
}

func TestAPrunesCheckpointIsVerifiedAlthoughNewVersionsComeWithIt(t *testing.T) {
	for _, how := range []string{"by the sync", "by hand"} {
		t.Run(how, func(t *testing.T) {
			f := newFollowed(t, synth.Spec{Format: history.Iceberg, Commits: 4, FilesPerCommit: 1}, "delta")
			first := f.plan()
			f.applyByHand(first)
			expire := func(version int) {
				lists := must(filepath.Glob(filepath.Join(f.dir, "metadata", "*.avro")))(t)
				at := slices.IndexFunc(lists, func(path string) bool {
					return bytes.Contains(must(os.ReadFile(path))(t), []byte("\x16snapshot-id&"+first.Versions[version].Source))
				})
				check(t, os.Remove(lists[at]))
			}
			expire(0)
			f.request.Prune = true
			f.applyByHand(f.plan())
			f.commit(1)
			f.round(translate.Current, 1)

			// The prune builds its checkpoint from this commit, which was verified before.
			edit(t, delta.CommitLocation(f.dir, 2), func(commit []byte) []byte {
				return bytes.Replace(commit, []byte(`{"region":"r`), []byte(`{"region":"X`), 1)
			})
			check(t, os.Remove(firstMatch(t, f.dir, "_delta_log", "*3.checkpoint.parquet")))
			expire(1)
			f.commit(1)
			if how == "by hand" {
				f.applyByHand(f.plan())
			}
			f.restart()
			expect(t, "verification", f.syncer.Round(f.ctx).Verification, verify.Different)
		})
	}
}

func TestAFailingTableBacksOff(t *testing.T) {
	f := followedDelta(t)
	f.options.Every = time.Hour
	check(t, os.RemoveAll(f.dir))
	expect(t, "first is tried", f.round(translate.Failed, 0).Repeated, false)
	before := f.store.Requests.Load()
	expect(t, "keeps its cause", f.round(translate.Failed, 0).Err != nil, true)
	expect(t, "requests meanwhile", f.store.Requests.Load(), before)
}

func TestSyncsSideBySideWriteEachVersionOnce(t *testing.T) {
	for _, to := range targets.Names() {
		from := history.Delta
		if to == "delta" {
			from = history.Iceberg
		}
		t.Run(to, func(t *testing.T) {
			raceSyncs(t, newFollowed(t, synth.Spec{Format: from, Commits: 3, FilesPerCommit: 1}, to))
		})
	}
}

func raceSyncs(t *testing.T, f *followed) {
	f.applyByHand(f.plan())
	for range 5 {
		f.commit(2)
		var running sync.WaitGroup
		for range 3 {
			running.Go(func() {
				status, err := translate.Sync(t.Context(), f.request, f.options)
				if err != nil || status.State != translate.Current || status.VerificationFailed() {
					t.Errorf("%+v: %v", status, err)
				}
			})
		}
		running.Wait()
	}
	status := f.status(translate.Current, 0)
	result := must(verify.Tables(f.ctx, status.Source, status.Target, verify.Options{Depth: verify.Rows}))(t)
	expect(t, "verdict", result.Verdict, verify.Identical)
	expect(t, "versions", result.Target.Versions, 13)
	expect(t, "plans kept", len(f.inFolder("earlier/*/*")) >= 5, true)
}

// beforeRead acts just before a file is read.
type beforeRead struct {
	storage.Store
	act func(location string)
}

func (s beforeRead) Read(ctx context.Context, location string) ([]byte, error) {
	s.act(location)
	return s.Store.Read(ctx, location)
}

func TestATargetThatAnotherSyncPutsAheadIsNoRewrittenSource(t *testing.T) {
	f := followedDelta(t)
	overtaken := false
	f.ctx = storage.With(f.ctx, beforeRead{f.store, func(location string) {
		if strings.Contains(location, "_iceberg") && !overtaken {
			overtaken = true
			f.commit(1)
			must(translate.Sync(t.Context(), f.request, f.options))(t)
		}
	}})
	expect(t, "version", f.round(translate.Current, 0).SyncedVersion, "3")
}

func TestStatusNamesNoAppliedPlanForReview(t *testing.T) {
	f := followedDelta(t)
	f.commit(1)
	f.round(translate.Current, 1)
	f.request.Last = 1
	expect(t, "plan", f.status(translate.NeedsDecision, 0).PlanFile, "")
}

func TestVerifyingAfterAVersionReadsOnlyWhatChanged(t *testing.T) {
	for from, to := range map[history.Format]string{history.Delta: "iceberg", history.Iceberg: "delta", history.Hudi: "iceberg"} {
		t.Run(string(from), func(t *testing.T) {
			f := newFollowed(t, synth.Spec{Format: from, Commits: 5, FilesPerCommit: 4, Churn: true}, to)
			first := f.plan()
			f.applyByHand(first)
			compare := func(after *verify.Version) *verify.Result {
				options := verify.Options{Depth: verify.Rows, After: after}
				result := must(verify.Tables(f.ctx, first.Source.Table, first.Target.Table, options))(t)
				expect(t, "verdict", result.Verdict, verify.Identical)
				return result
			}
			earlier := compare(nil)
			for range 11 { // one of which gives a Delta target a checkpoint
				f.commit(1)
				plan := f.plan()
				f.applyByHand(plan)
				earlier = compare(&earlier.Versions[len(earlier.Versions)-1])
				expect(t, "compared", earlier.VersionsCompared, 1)
				if changed := plan.Versions[0]; int(earlier.FootersRead) > changed.FilesAdded+changed.FilesRemoved+changed.FilesUpdated {
					t.Errorf("%d footers were read for %+v", earlier.FootersRead, changed)
				}
			}
		})
	}
}
