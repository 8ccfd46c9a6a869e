package verify_test

import (
	"encoding/json"
	"path/filepath"
	"testing"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/synth"
	"github.com/xlate-tables/xlate/translate"
	"github.com/xlate-tables/xlate/verify"
)

// loggedAs writes Iceberg snapshots, and then logs some of them again. It returns a function that edits the metadata.
func loggedAs(t *testing.T, dir string, commits int, again ...int) (edit func(func(metadata object))) {
	must(synth.Generate(t.Context(), dir, synth.Spec{Format: history.Iceberg, Commits: commits, FilesPerCommit: 1}))
	edit = func(change func(object)) { editJSONFile(filepath.Join(dir, "metadata", "v1.metadata.json"), change) }
	edit(func(metadata object) {
		millis := must(metadata["last-updated-ms"].(json.Number).Int64())
		for _, at := range again {
			id := objects(metadata["snapshots"])[at]["snapshot-id"]
			millis += 1000
			metadata["snapshot-log"] = append(metadata["snapshot-log"].([]any), object{"snapshot-id": id, "timestamp-ms": millis})
			metadata["current-snapshot-id"], metadata["refs"].(object)["main"].(object)["snapshot-id"], metadata["last-updated-ms"] = id, id, millis
		}
	})
	return edit
}

func cutLog(entries int) func(object) {
	return func(metadata object) { metadata["snapshot-log"] = metadata["snapshot-log"].([]any)[entries:] }
}

func TestARollbackWhoseFirstEntryHasLeftTheLog(t *testing.T) {
	for _, last := range []int{0, 3} { // the target has the first entry, or left it out
		dir := t.TempDir()
		edit := loggedAs(t, dir, 3, 0, 1)
		m := planTable(t, "iceberg", dir, translate.Request{Last: last})
		m.apply()
		edit(cutLog(3))
		if result := m.verify(verify.Options{}); result.Verdict != verify.Identical || result.VersionsCompared != 2 {
			t.Errorf("with --last %d: %s over %d versions, with %+v", last, result.Verdict, result.VersionsCompared, result.Differences)
		}
	}
}

func TestACommitDoesNotPassAsARollback(t *testing.T) {
	dir := t.TempDir()
	edit := loggedAs(t, dir, 4)
	m := migrateTable(t, "iceberg", dir)
	m.editDeltaActions(3, "commitInfo", func(info object) { info["operation"] = "rollback" })
	edit(func(metadata object) { cutLog(1)(metadata); metadata["snapshots"] = metadata["snapshots"].([]any)[1:] })
	expectFirst(t, m.verify(verify.Options{}), m.plan.Versions[3].Source, "operation")
}
