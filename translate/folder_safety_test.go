package translate_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/xlate-tables/xlate/internal/fixture"
	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate"
	"github.com/xlate-tables/xlate/translate/batch"
	rowsapi "github.com/xlate-tables/xlate/translate/contents"
	"github.com/xlate-tables/xlate/translate/timeline"
	"github.com/xlate-tables/xlate/verify"
)

func folderTo(t *testing.T, to string) *plainFolder {
	dir := t.TempDir()
	return &plainFolder{t, dir, time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC), translate.Request{Source: "parquet:" + dir, To: to}}
}

func TestATranslationCannotHandOverItsOriginalsFiles(t *testing.T) {
	for via, to := range map[string]string{"hudi": "delta", "delta": "iceberg", "iceberg": "delta"} {
		f := folderTo(t, via)
		f.put("a.parquet", cells{"id": 1})
		chained := translate.Request{Source: f.sync().Target.Table, To: to}
		f.put("b.parquet", cells{"id": 2})
		plan, _ := synced(t, chained)
		expectMention(t, messageOf(plan, "source-is-translation"), "translation of parquet:"+f.dir)
		cutover := must(translate.PlanCutover(t.Context(), chained, translate.Cutover{Retain: translate.Forever}))(t)
		expectMention(t, messageOf(cutover, "source-not-owner"), "translation of parquet:"+f.dir)
	}
}

func TestAFoldersPathDoesNotStandForItsTranslations(t *testing.T) {
	f := folderTo(t, "")
	f.put("a.parquet", cells{"id": 1})
	for _, f.request.To = range []string{"hudi", "delta"} {
		f.sync()
		_, err := translate.Plan(t.Context(), translate.Request{Source: f.dir, To: "iceberg"})
		expectMention(t, fmt.Sprint(err), "name the files as parquet:"+f.dir, f.request.To+":"+f.dir)
		found := must(batch.Discover(t.Context(), []string{f.dir}, ""))(t)
		expect(t, "discovered", fmt.Sprint(found.Tables), "[{parquet:"+f.dir+" iceberg}]")
	}
}

func TestAPartOfATableIsNotPlainParquet(t *testing.T) {
	for name, part := range map[string]string{"iceberg/plain": "data", "delta/restore": "p=1", "paimon/appends": "part"} {
		f := folderTo(t, "delta")
		f.dir = fixture.Extract(t, name).Dir
		f.put(part+"/deeper/a.parquet", cells{"id": 1})
		format, _, _ := strings.Cut(name, "/")
		for _, folder := range []string{part, part + "/deeper"} {
			_, err := translate.Plan(t.Context(), translate.Request{Source: "parquet:" + f.dir + "/" + folder, To: "iceberg"})
			expect(t, name+" gives a usage error", errors.Is(err, plans.ErrUsage), true)
			expectMention(t, fmt.Sprint(err), "name that as "+format+":"+f.dir)
			_, err = batch.Discover(t.Context(), []string{f.dir + "/" + folder}, "")
			expectMention(t, fmt.Sprint(err), "no table to translate", "name that as")
		}
	}
	f := folderTo(t, "delta")
	f.put("p=1/a", cells{"id": 1})
	f.sync()
	part := planned(t, translate.Request{Source: f.request.Source + "/p=1", To: "iceberg"})
	expect(t, "files in a part of a plain folder", part.Data.Files, 1)
}

func TestParquetFilesOfATargetInTheFolderAreADecision(t *testing.T) {
	for to, want := range map[string]string{"delta": "checkpoints copies", "iceberg": "copies", "hudi": "copies"} {
		f := folderTo(t, to)
		f.put("a.parquet", cells{"id": 1})
		asked := func() string {
			var subjects []string
			for _, finding := range planned(t, f.request).OpenDecisions() {
				if finding.Code == "folder-readers-misled" {
					subjects = append(subjects, finding.Subject)
				}
			}
			return strings.Join(subjects, " ")
		}
		expect(t, to+" without copies", asked(), strings.TrimSpace(strings.TrimSuffix(want, "copies")))
		expect(t, to+" has the note", messageOf(planned(t, f.request), "target-in-folder") != "", to != "delta")
		f.request.Options = plans.Options{Repair: true, ColumnTypes: map[string]string{"id": "string"}}
		expect(t, to+" with copies", asked(), want)
		f.request.Target = t.TempDir()
		expect(t, to+" elsewhere", asked(), "")
	}
}

func TestATargetMustBeHiddenFromTheFoldersReaders(t *testing.T) {
	eachFolderTarget(t, func(f *plainFolder) {
		f.put("p=1/a", cells{"id": 1})
		for place, want := range map[string]string{"out": "placement-unsafe", "_p=2": "placement-unsafe", "_out": "", "x/_y/out": ""} {
			f.request.Target = filepath.Join(f.dir, place)
			expect(f, "blockers at "+place, codesOf(planned(f, f.request), plans.Blocker), want)
		}
	})
}

func TestAPartitionColumnStoredInAnotherTypeAdvisesThatType(t *testing.T) {
	f := folderTo(t, "iceberg")
	f.put("year=2024/a", cells{"id": 1, "year": 2024})
	expectMention(t, messageOf(planned(t, f.request), "partition-value-differs"), "is int", "PyIceberg fails", "--column-type")
	f.request.Options.ColumnTypes = map[string]string{"year": "bigint"}
	expect(t, "decisions with the stored type", codesOf(f.sync(), plans.Decision), "")
}

func TestARemovalDoesNotHideAnOverwriteWithAnOldTime(t *testing.T) {
	for name, c := range map[string]struct {
		removed             int
		overwrite, repaired bool
		want                bool
	}{
		"one removed":             {removed: 1},
		"one removed, of copies":  {removed: 1, repaired: true},
		"the most that is proved": {removed: 63},
		"too many to tell":        {removed: 64, want: true},
		"overwritten":             {removed: 1, overwrite: true, want: true},
		"overwritten among many":  {removed: 63, overwrite: true, want: true},
		"overwritten, of copies":  {removed: 1, overwrite: true, repaired: true, want: true},
	} {
		t.Run(name, func(t *testing.T) {
			f := folderTo(t, "iceberg")
			if c.repaired {
				f.request.Options = plans.Options{Repair: true, ColumnTypes: map[string]string{"id": "string"}}
			}
			f.put("p=1/a", cells{"id": 1})
			for i := range c.removed {
				f.put(fmt.Sprint("p=2/", i), cells{"id": 2})
			}
			f.sync()
			f.remove("p=2")
			id := "1"
			if c.overwrite {
				f.clock = f.clock.Add(-24 * time.Hour)
				f.put("p=1/a", cells{"id": 7})
				id = "7"
			}
			expect(t, "asked", messageOf(f.sync(), "file-overwritten") != "", c.want)
			f.expectRows("id,p "+id+",1", "id="+id)
		})
	}
}

func TestNanosecondsInAFolderAdviseAConversion(t *testing.T) {
	type row struct {
		At int64 `parquet:"at,timestamp(nanosecond:local)"`
	}
	var data bytes.Buffer
	check(t, parquet.Write(&data, []row{{1000}}))
	f := folderTo(t, "delta")
	f.putBytes("a", data.Bytes())
	expectMention(t, planned(t, f.request).Blockers()[0].Advice, "--column-type COLUMN=timestamp_ntz --repair")
	f.request.Options = plans.Options{Repair: true, ColumnTypes: map[string]string{"at": "timestamp_ntz"}}
	expect(t, "copies", f.sync().Repair.Files, 1)
}

func TestVerifySeesHarmToAHudiTargetsOwnFiles(t *testing.T) {
	f := folderTo(t, "hudi")
	f.put("a.parquet", cells{"id": 1})
	plan := f.sync()
	outcome := func() string {
		result, err := verify.Plan(t.Context(), plan, verify.Options{})
		if err != nil {
			return err.Error()
		}
		return fmt.Sprint(result.Verdict, result.Differences)
	}
	properties := f.dir + "/.hoodie/hoodie.properties"
	sound := must(os.ReadFile(properties))(t)
	for _, key := range []string{"hoodie.write.concurrency.mode", "hoodie.table.keygenerator.class"} {
		edit(t, properties, func([]byte) []byte { return bytes.Replace(sound, []byte(key), []byte("#"), 1) })
		expectMention(t, outcome(), "different", verify.FlawWritable, key)
	}
	check(t, os.WriteFile(properties, sound, 0o666))

	commit := firstMatch(t, f.dir, ".hoodie", "*commit")
	whole := must(os.ReadFile(commit))(t)
	check(t, os.WriteFile(commit, whole[:len(whole)/2], 0o666))
	expectMention(t, outcome(), commit, "delete the folder "+f.dir+"/.hoodie and plan again")
	check(t, os.WriteFile(commit, whole, 0o666))

	f.remove(".hoodie/metadata/.hoodie/hoodie.properties")
	expectMention(t, outcome(), "metadata/.hoodie/hoodie.properties", "plan again")
}

func TestATargetsVersionWhoseFileWasOverwrittenGivesNoRows(t *testing.T) {
	eachFolderTarget(t, func(f *plainFolder) {
		f.put("a", cells{"id": "old"})
		f.sync()
		f.put("a", cells{"id": "new and longer"})
		f.sync()
		versions := must(timeline.Read(f.Context(), timeline.Request{Table: f.target()}))(f).Versions
		expect(f, "the states", fmt.Sprint(versions[0].State, " ", versions[1].State), "vacuumed readable")
		_, err := f.rows(f.target(), versions[0].Version)
		expectMention(f, fmt.Sprint(err), "a has been overwritten")
		request := rowsapi.DiffRequest{Table: f.target(), From: rowsapi.Point{Version: versions[0].Version}}
		err = must(rowsapi.Compare(f.Context(), request))(f).Write(f.Context(), io.Discard, rowsapi.Text)
		expectMention(f, fmt.Sprint(err), "a has been overwritten")
		expectMention(f, must(f.rows(f.target(), ""))(f), "longer")
	})
}
