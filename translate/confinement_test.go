package translate_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/xlate-tables/xlate/internal/delta/deltawrite"
	"github.com/xlate-tables/xlate/internal/fixture"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/internal/tables"
	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate"
	"github.com/xlate-tables/xlate/translate/report"
)

// untouched fails the test if the folder differs when the test ends.
func untouched(t *testing.T, dir string) string {
	before := contents(t, dir, "")
	t.Cleanup(func() { expect(t, "the folder that must not change", contents(t, dir, ""), before) })
	return dir
}

func replaceIn(t *testing.T, path, old, replacement string) {
	t.Helper()
	edit(t, path, func(data []byte) []byte {
		if !bytes.Contains(data, []byte(old)) {
			t.Fatalf("%s lacks %s", path, old)
		}
		return bytes.ReplaceAll(data, []byte(old), []byte(replacement))
	})
}

func refused(t *testing.T, what string, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("%s: got %v, want %v", what, err, want)
	}
}

// forged applies a plan after a change, with its checksum made afresh and nothing left to approve.
func forged(t *testing.T, plan *plans.Plan, change func(*plans.Plan)) error {
	plan = must(plans.Parse(must(plan.Marshal())(t)))(t)
	plan.Findings = nil
	change(plan)
	check(t, plan.Seal())
	_, err := translate.Apply(t.Context(), plan)
	return err
}

// icebergClaiming returns a table whose metadata gives it another root.
func icebergClaiming(t *testing.T, root string) translate.Request {
	table := fixture.Extract(t, "iceberg/plain")
	for _, file := range must(filepath.Glob(table.Dir + "/metadata/*.metadata.json"))(t) {
		edit(t, file, func(data []byte) []byte {
			return bytes.Replace(data, []byte(table.RecordedDir+`"`), []byte(root+`"`), 1)
		})
	}
	return translate.Request{Source: table.Dir, To: "delta", Options: plans.Options{RewritePrefixes: []plans.Rewrite{{Old: table.RecordedDir, New: table.Dir}}}}
}

func TestConfinementOfAClaimedRoot(t *testing.T) {
	request := icebergClaiming(t, untouched(t, t.TempDir()))
	_, err := translate.Plan(t.Context(), request)
	refused(t, "the default target", err, plans.ErrUsage)
	request.Target = t.TempDir()
	synced(t, request)
}

func TestConfinementOfLinkedFolders(t *testing.T) {
	for _, c := range []struct{ table, to, link string }{
		{"delta/plain", "iceberg", "_iceberg"},
		{"delta/plain", "iceberg", "_iceberg/metadata"},
		{"iceberg/position_deletes", "delta", "_delta_log"},
		{"iceberg/position_deletes", "delta", "_deletion_vectors"},
	} {
		t.Run(c.link, func(t *testing.T) {
			table := fixture.Extract(t, c.table)
			request := translate.Request{Source: table.Dir, To: c.to}
			plan, link := planned(t, request), filepath.Join(table.Dir, c.link)
			check(t, os.MkdirAll(filepath.Dir(link), 0o777))
			check(t, os.Symlink(untouched(t, t.TempDir()), link))
			_, err := translate.Plan(t.Context(), request)
			refused(t, "plan", err, storage.ErrOutside)
			refused(t, "apply", forged(t, plan, func(*plans.Plan) {}), storage.ErrOutside)
			_, err = translate.PlanRevert(t.Context(), plan)
			refused(t, "revert", err, storage.ErrOutside)
		})
	}
}

func TestConfinementAllowsLinksThatTheUserNames(t *testing.T) {
	links := t.TempDir()
	check(t, os.Symlink(fixture.Extract(t, "delta/plain").Dir, links+"/source"))
	check(t, os.Symlink(t.TempDir(), links+"/target"))
	synced(t, translate.Request{Source: links + "/source", To: "iceberg"})
	synced(t, translate.Request{Source: links + "/source", To: "iceberg", Target: links + "/target"})
}

func TestConfinementOfPathsAndValuesInALog(t *testing.T) {
	table, outside, target := fixture.Extract(t, "delta/plain"), t.TempDir(), t.TempDir()
	data := must(os.ReadFile(firstMatch(t, table.Dir, "*.parquet")))(t)
	source := t.TempDir()
	climb := must(filepath.Rel(source, outside))(t)
	log := `{"protocol":{"minReaderVersion":1,"minWriterVersion":2}}` + "\n" + fmt.Sprintf(
		`{"metaData":{"id":"../../id","name":"../../name","format":{"provider":"parquet"},"partitionColumns":["../p"],"configuration":{"write.metadata.path":%q,"write.data.path":%[1]q},"schemaString":%q}}`+"\n",
		outside, `{"type":"struct","fields":[{"name":"../p","type":"string","nullable":true,"metadata":{}},{"name":"absent","type":"long","nullable":true,"metadata":{}}]}`)
	for i, folder := range []string{climb, outside} {
		check(t, os.WriteFile(fmt.Sprintf("%s/%d.parquet", outside, i), data, 0o666))
		log += fmt.Sprintf(`{"add":{"path":"%s/%d.parquet","size":%d,"partitionValues":{"../p":"../%[1]s"},"dataChange":true}}`+"\n", folder, i, len(data))
	}
	check(t, os.Mkdir(source+"/_delta_log", 0o777))
	check(t, os.WriteFile(commitPath(fixture.Table{Dir: source}, 0), []byte(log), 0o666))
	before := contents(t, filepath.Dir(source), target)

	plan := planned(t, translate.Request{Source: source, To: "iceberg", Target: target})
	expect(t, "the files are reported", strings.Contains(codesOf(plan, plans.Decision), "files-outside-root"), true)
	written := metadataOf(t, approveAndApply(t, plan))
	expect(t, "the metadata path", written.Properties["write.metadata.path"], "")
	expect(t, "all but the target", contents(t, filepath.Dir(source), target), before)
	approveAndApply(t, reverted(t, plan))
	expect(t, "all but the target, after a revert", contents(t, filepath.Dir(source), target), before)
}

func TestConfinementOfATargetsOwnMetadata(t *testing.T) {
	table, outside := fixture.Extract(t, "delta/orders"), t.TempDir()
	advance := rewindLog(t, table, 3)
	file := approveAndApply(t, planned(t, toIceberg(table))).MetadataLocation
	check(t, os.WriteFile(outside+"/v1.metadata.json", must(os.ReadFile(file))(t), 0o666))
	replaceIn(t, file, `"properties":{`, fmt.Sprintf(`"properties":{"write.metadata.path":%q,`, untouched(t, outside)))
	advance(6)
	second := planned(t, toIceberg(table))
	replaceIn(t, approveAndApply(t, second).MetadataLocation, file, outside+"/v1.metadata.json")
	expect(t, "the revert removes files", approveAndApply(t, reverted(t, second)).Removed > 0, true)
}

func TestConfinementOfForgedReverts(t *testing.T) {
	for _, r := range routes {
		t.Run(r.String(), func(t *testing.T) {
			table := fixture.Extract(t, r.table)
			request := translate.Request{Source: r.from + ":" + table.Dir, To: r.to}
			applied := planned(t, request)
			approveAndApply(t, applied)
			undo, head := reverted(t, applied), planned(t, request).Target.Base.Token
			untouched(t, table.Root)

			// Each of these may be refused or do nothing.
			_ = forged(t, undo, func(p *plans.Plan) { p.Revert.Before = head })
			_ = forged(t, undo, func(p *plans.Plan) { p.Revert.Plan = "0123456789abcdef" })
			for _, id := range []string{"", ".*", "../metadata/0000"} {
				refused(t, "the id "+id, forged(t, undo, func(p *plans.Plan) { p.Revert.Plan = id }), plans.ErrEdited)
			}
			other := fixture.Extract(t, map[string]string{"delta": "delta/orders", "iceberg": "iceberg/plain"}[r.to]).Dir
			untouched(t, other)
			refused(t, "another's table", forged(t, undo, func(p *plans.Plan) { p.Target.Table = r.to + ":" + other }), plans.ErrStale)

			empty := t.TempDir()
			check(t, os.MkdirAll(empty+"/a/b", 0o777))
			untouched(t, empty)
			check(t, forged(t, undo, func(p *plans.Plan) { p.Target.Table, p.Target.NewFolders = r.to+":"+empty+"/a/b/absent", 3 }))
		})
	}
}

func TestConfinementSparesOtherEnginesDeltaFiles(t *testing.T) {
	table, native := fixture.Extract(t, "iceberg/plain"), fixture.Extract(t, "delta/plain")
	applied := planned(t, translate.Request{Source: table.Dir, To: "delta"})
	approveAndApply(t, applied)
	undo := reverted(t, applied)

	check(t, os.WriteFile(native.Dir+"/_delta_log/_last_checkpoint", []byte(`{"version":0}`), 0o666))
	untouched(t, native.Dir)
	ref := must(tables.ParseRef("delta:" + native.Dir))(t)
	head := must(deltawrite.New(storage.New(), ref.Location).State(t.Context()))(t).Token
	check(t, forged(t, undo, func(p *plans.Plan) { p.Target.Table, p.Revert.Before = ref.String(), head }))

	theirs := must(os.ReadFile(firstMatch(t, native.Dir, "*.parquet")))(t)
	check(t, os.WriteFile(table.Dir+"/_delta_log/00000000000000000000.checkpoint.parquet", theirs, 0o666))
	untouched(t, table.Dir)
	expect(t, "blockers", codesOf(reverted(t, applied), plans.Blocker), "target-built-on")
	refused(t, "with room for one more file", forged(t, undo, func(p *plans.Plan) { p.Revert.Files++ }), plans.ErrStale)
}

func TestConfinementSparesATargetThatACatalogContinued(t *testing.T) {
	table := fixture.Extract(t, "delta/plain")
	applied := planned(t, translate.Request{Source: table.Dir, To: "iceberg"})
	approveAndApply(t, applied)
	undo := reverted(t, applied)

	// A catalog's commit lists the same manifests, and leaves the hint alone.
	folder := table.Dir + "/_iceberg/metadata/"
	theirs := must(os.ReadFile(folder + "v1.metadata.json"))(t)
	check(t, os.WriteFile(folder+"00000-6f1c1d0e-1111-4222-8333-444455556666.metadata.json", theirs, 0o666))
	untouched(t, table.Dir)
	expect(t, "blockers", codesOf(reverted(t, applied), plans.Blocker), "target-built-on")
	refused(t, "a revert planned earlier", forged(t, undo, func(*plans.Plan) {}), plans.ErrStale)
}

func TestConfinementShowsEveryPlaceThatAPlanNames(t *testing.T) {
	plan := &plans.Plan{
		Source: plans.Source{Table: "catalog://c/db.a", Location: "gs://root/a"}, Target: plans.Target{Table: "catalog://c/db.b"},
		Options: plans.Options{RewritePrefixes: []plans.Rewrite{{Old: "/old", New: "s3://new"}}},
	}
	var shown strings.Builder
	check(t, report.PlanSummary(&shown, plan, "plan.json", report.Text))
	for _, place := range []string{"gs://root/a", "s3://new"} {
		expect(t, place+" is shown", strings.Contains(shown.String(), place), true)
	}
}
