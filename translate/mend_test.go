package translate_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/xlate-tables/xlate/internal/delta"
	"github.com/xlate-tables/xlate/internal/iceberg"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate"
)

var (
	keptToDelta   = translate.Request{Source: "iceberg:" + keptRoot, To: "delta"}
	keptToIceberg = translate.Request{Source: "delta:" + keptRoot, To: "iceberg"}
)

const keptDelta, keptIceberg = "delta:" + keptRoot, keptRoot + "/_iceberg"

func TestTheNextPlanMendsWhatTheFirstReleaseWrote(t *testing.T) {
	for _, c := range []struct {
		table         string
		request       translate.Request
		target, flaws string
	}{
		{"1/delta-to-iceberg", keptToIceberg, keptIceberg, "stamps delete-files"},
		{"1/iceberg-to-delta", keptToDelta, keptDelta, "paths"},
		{"1/hudi-to-iceberg", translate.Request{Source: "hudi:" + keptRoot, To: "iceberg"}, keptIceberg, ""},
		{"flawed/shared-vectors-cut-over", keptToIceberg, keptIceberg, "stamps shared-vectors"},
		{"flawed/dropped-column-id-cut-over", keptToDelta, keptDelta, "column-ids nested-not-null"},
		{"flawed/dropped-column-none-cut-over", keptToDelta, keptDelta, "hidden-columns nested-not-null"},
	} {
		t.Run(c.table, func(t *testing.T) {
			ctx, _ := released(t, c.table)
			expect(t, "before", differences(ctx, t, c.request.Source, c.target), c.flaws)
			plan := applied(ctx, t, c.request)
			for flaw := range strings.FieldsSeq(c.flaws) {
				expectText(t, "the steps", strings.Join(plan.Writes, "\n"), plans.MendStep+flaw)
			}
			expect(t, "after", differences(ctx, t, c.request.Source, c.target), "")
			expect(t, "written by a rerun", must(translate.Apply(ctx, plan))(t).Written, 0)
			expect(t, "the next plan is empty", must(translate.Plan(ctx, c.request))(t).Empty(), true)
		})
	}
}

func TestAMendNeverKeepsPartOfAFile(t *testing.T) {
	for _, c := range []struct {
		table   string
		request translate.Request
		target  string
	}{
		{"1/iceberg-to-delta", keptToDelta, keptDelta},
		{"1/delta-to-iceberg", keptToIceberg, keptIceberg},
		{"flawed/shared-vectors", keptToIceberg, keptIceberg},
	} {
		t.Run(c.table, func(t *testing.T) {
			t.Parallel()
			ctx, dir := released(t, c.table)
			for _, commit := range must(filepath.Glob(filepath.Join(dir, "_delta_log", "*1.json")))(t) {
				edit(t, commit, func(data []byte) []byte {
					return bytes.ReplaceAll(data, []byte(sourceInfo), []byte(sourceInfoWithNote))
				})
			}
			plan := accepted(t, must(translate.Plan(ctx, c.request))(t))
			before, seen := imageOf(t, dir), map[string]bool{}
			for n := 1; ; n++ {
				before.restore(t, dir)
				f := &fault{failure: silentShortRead, n: n}
				_, err := translate.Apply(storage.With(ctx, mountedStore{newFaultyStore(f), dir, keptRoot}), plan)
				if f.struck == "" {
					break
				}
				state := fmt.Sprint(imageOf(t, dir).digest(), err == nil)
				if seen[state] {
					continue
				}
				seen[state] = true
				if err != nil {
					must(translate.Apply(ctx, plan))(t)
				}
				expect(t, f.String(), differences(ctx, t, c.request.Source, c.target), "")
			}
		})
	}
}

func TestATargetThatOutlivedItsSourceIsMendedAlone(t *testing.T) {
	ctx, dir := released(t, "flawed/dropped-column-id-cut-over")
	check(t, os.RemoveAll(filepath.Join(dir, "metadata")))
	alone := translate.Request{Source: keptRoot, To: "delta"}
	applied(ctx, t, alone)
	_, configuration := lastMetadata(t, dir)
	expect(t, "maxColumnId", configuration[delta.MaxColumnIDProperty], "5")
	expect(t, "the next plan", codesOf(must(translate.Plan(ctx, alone))(t), plans.Blocker), "sync-ended")
}

// Spark's VACUUM keeps what the newest checkpoint and the commits after it spell as it does.
func TestAMendedLogSpellsEveryFileAsSparkDoes(t *testing.T) {
	ctx, dir := released(t, "1/iceberg-to-delta")
	applied(ctx, t, keptToDelta)
	before := len(actionsOf(t, dir))
	cutOver(ctx, t, keptToDelta)
	expect(t, "verify", differences(ctx, t, keptToDelta.Source, keptDelta), "")
	actions, guarded := actionsOf(t, dir), map[string]bool{}
	for _, action := range actions[before:] {
		if remove := action.Remove; remove != nil && remove.DeletionTimestamp == delta.NeverExpires {
			guarded[remove.Path] = true
		}
	}
	misspelled := 0
	for _, action := range actions {
		if action.Add != nil && strings.Contains(action.Add.Path, "%2B") {
			misspelled++
			expect(t, action.Add.Path+" has a tombstone that VACUUM LITE never acts on", guarded[action.Add.Path], true)
		}
	}
	expect(t, "the first release misspelled some", misspelled > 0, true)
}

func TestBlankingKeepsTheRevertsWorking(t *testing.T) {
	ctx, dir := released(t, "1/delta-to-iceberg")
	first := must(plans.Load(filepath.Join("testdata", "released", "1", "delta-to-iceberg.plan.json")))(t)
	target := filepath.Join(dir, "_iceberg")
	expect(t, "files with a predicate before", filesHolding(t, target, "predicate"), 1)
	mend := applied(ctx, t, keptToIceberg)
	expect(t, "files with a predicate after", filesHolding(t, target, "predicate"), 0)
	for _, plan := range []*plans.Plan{mend, first} {
		applyAccepting(ctx, t, must(translate.PlanRevert(ctx, plan))(t))
	}
	expect(t, "files left", filesHolding(t, dir, "xlate."), 0)
}

func TestADeltaTargetsStampsAreBlankedInPlace(t *testing.T) {
	ctx, dir := released(t, "1/iceberg-to-delta")
	commit := filepath.Join(dir, "_delta_log", fmt.Sprintf("%020d.json", 1))
	replaceIn(t, commit, `"xlate.source-info":"{`, `"xlate.source-info":"{\"note\":\"hunter2\",`)
	before := must(os.Stat(commit))(t)
	expect(t, "before", differences(ctx, t, keptToDelta.Source, keptDelta), "stamps paths")
	applied(ctx, t, keptToDelta)
	expect(t, "files with the secret", filesHolding(t, dir, "hunter2"), 0)
	expect(t, "size", must(os.Stat(commit))(t).Size(), before.Size())
	expect(t, "after", differences(ctx, t, keptToDelta.Source, keptDelta), "")
}

func TestAVersionThatOnlyClaimsToMendIsCompared(t *testing.T) {
	ctx, dir := released(t, "1/iceberg-to-delta")
	setAside(t, dir, "metadata/v[6-9].metadata.json", "metadata/version-hint.text")
	expect(t, "new versions", len(applied(ctx, t, keptToDelta).Versions), 0)
	commits := must(filepath.Glob(filepath.Join(dir, "_delta_log", "*.json")))(t)
	edit(t, commits[len(commits)-1], func(data []byte) []byte { return data[:strings.LastIndex(string(data), `{"add"`)] })
	expectText(t, "verify", differences(ctx, t, keptToDelta.Source, keptDelta), "file-missing")
}

func TestEachVectorGetsAFileOfItsOwn(t *testing.T) {
	for _, origin := range []string{"a mend", "a new target"} {
		t.Run(origin, func(t *testing.T) {
			ctx, dir := released(t, "flawed/shared-vectors")
			request := keptToIceberg
			if origin == "a mend" {
				early := must(translate.PlanCutover(ctx, request, translate.Cutover{Retain: month}))(t)
				expect(t, "a cutover before it", codesOf(early, plans.Blocker), "verification-failed")
			} else {
				check(t, os.RemoveAll(filepath.Join(dir, "_iceberg")))
				request.Options.IcebergVersion = 3
			}
			applied(ctx, t, request)
			expect(t, "collection is on", cutOver(ctx, t, request).Cutover.Collect, true)
			setAside(t, filepath.Join(dir, "_iceberg"), "metadata/*.puffin")
			expect(t, "verify", differences(ctx, t, request.Source, keptIceberg), "")
			puffins := must(filepath.Glob(filepath.Join(dir, "_iceberg", "data", "*.puffin")))(t)
			expect(t, "several files", len(puffins) > 1, true)
			for _, puffin := range puffins {
				expect(t, "vectors in "+puffin, strings.Count(string(must(os.ReadFile(puffin))(t)), "deletion-vector-v1"), 1)
			}
		})
	}
}

// Trino's remove_orphan_files deletes whatever in the metadata folder is no metadata.
func TestAMendedTargetNeedsNoDeleteFileInItsMetadataFolder(t *testing.T) {
	ctx, dir := released(t, "1/delta-to-iceberg")
	target := filepath.Join(dir, "_iceberg")
	mend := applied(ctx, t, keptToIceberg)
	applyAccepting(ctx, t, must(translate.PlanRevert(ctx, mend))(t))
	expect(t, "copies after a revert", len(must(filepath.Glob(filepath.Join(target, "data", "*")))(t)), 0)
	expect(t, "verify after a revert", differences(ctx, t, keptToIceberg.Source, keptIceberg), "delete-files")

	applied(ctx, t, keptToIceberg)
	setAside(t, target, "metadata/*.parquet")
	expect(t, "verify", differences(ctx, t, keptToIceberg.Source, keptIceberg), "")
	setAside(t, target, "data/*.parquet")
	expect(t, "the copies are in use", differences(ctx, t, keptToIceberg.Source, keptIceberg) != "", true)
}

// After a cutover, an engine's expiry leaves a snapshot's stamps in the old files alone.
func TestOldMetadataFilesAreBlankedToo(t *testing.T) {
	for _, codec := range []string{"none", "gzip"} {
		t.Run(codec, func(t *testing.T) {
			ctx, dir := released(t, "flawed/shared-vectors-cut-over")
			file := filepath.Join(dir, "_iceberg", "metadata", "v1.metadata.json")
			old := must(os.ReadFile(file))(t)
			applied(ctx, t, keptToIceberg)
			if codec == "gzip" {
				var packed bytes.Buffer
				out := gzip.NewWriter(&packed)
				must(out.Write(old))(t)
				check(t, out.Close())
				old = packed.Bytes()
			}
			check(t, os.WriteFile(file, old, 0o666))
			expect(t, "before", differences(ctx, t, keptToIceberg.Source, keptIceberg), "stamps")
			applied(ctx, t, keptToIceberg)
			text := must(iceberg.Inflate(must(os.ReadFile(file))(t)))(t)
			expect(t, "the predicate is there", bytes.Contains(text, []byte("predicate")), false)
			expect(t, "it is still JSON", json.Valid(text), true)
			expect(t, "after", differences(ctx, t, keptToIceberg.Source, keptIceberg), "")
		})
	}
}

func TestWhatARestoreBringsBackIsMendedAgain(t *testing.T) {
	ctx, dir := released(t, "1/iceberg-to-delta")
	log := filepath.Join(dir, "_delta_log")
	commits := func() []string { return must(filepath.Glob(filepath.Join(log, "*.json")))(t) }
	setAside(t, dir, "metadata/v[6-9].metadata.json", "metadata/version-hint.text")
	var restore []byte
	for _, commit := range commits() {
		for line := range bytes.Lines(must(os.ReadFile(commit))(t)) {
			if bytes.HasPrefix(line, []byte(`{"metaData"`)) {
				restore = line
			}
		}
	}
	applied(ctx, t, keptToDelta)
	// The inverse of the mend, under the first release's metadata.
	for line := range bytes.Lines(must(os.ReadFile(commits()[len(commits())-1]))(t)) {
		var action map[string]map[string]any
		check(t, json.Unmarshal(line, &action))
		if file := action["add"]; file != nil {
			restore = fmt.Appendf(restore, "{\"remove\":%s}\n", must(json.Marshal(file))(t))
			file["path"] = strings.ReplaceAll(file["path"].(string), "+", "%2B")
			restore = fmt.Appendf(restore, "{\"add\":%s}\n", must(json.Marshal(file))(t))
		}
	}
	cutOver(ctx, t, keptToDelta)
	restore = append([]byte(`{"commitInfo":{"operation":"RESTORE","inCommitTimestamp":4000000000000}}`+"\n"), restore...)
	check(t, os.WriteFile(filepath.Join(log, fmt.Sprintf("%020d.json", len(commits()))), restore, 0o666))

	expect(t, "before", differences(ctx, t, keptToDelta.Source, keptDelta), "paths")
	applied(ctx, t, keptToDelta)
	expect(t, "after", differences(ctx, t, keptToDelta.Source, keptDelta), "")
	expect(t, "a sync", codesOf(must(translate.Plan(ctx, keptToDelta))(t), plans.Blocker), "sync-ended")
}

func TestAColumnThatRevivedValuesIsReportedUntilAccepted(t *testing.T) {
	ctx, dir := released(t, "flawed/dropped-column-none-cut-over")
	schema, configuration := lastMetadata(t, dir)
	schema = strings.Replace(schema, `{"fields":[`, `{"fields":[{"name":"ssn","type":"string","nullable":true,"metadata":{}},`, 1)
	commit := fmt.Sprintf(`{"commitInfo":{"inCommitTimestamp":4000000000000}}`+"\n"+`{"metaData":{"id":"t","schemaString":%q,"configuration":{"xlate.cutover":%q}}}`,
		schema, configuration["xlate.cutover"])
	check(t, os.WriteFile(filepath.Join(dir, "_delta_log", fmt.Sprintf("%020d.json", 2)), []byte(commit), 0o666))
	expect(t, "before", differences(ctx, t, keptToDelta.Source, keptDelta), "revived-column nested-not-null")
	expectText(t, "the decision", messageOf(applied(ctx, t, keptToDelta), "flaw-remains"), "ssn")
	expect(t, "after", differences(ctx, t, keptToDelta.Source, keptDelta), "")
}
