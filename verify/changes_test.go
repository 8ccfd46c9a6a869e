package verify_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/translate"
	"github.com/xlate-tables/xlate/verify"
)

// withOneFileRemoved translates a table that gains two files, and then loses one.
func withOneFileRemoved(t *testing.T) *migration {
	m := &migration{TB: t, dir: t.TempDir()}
	writeNames(m.dir, "a")
	for i, name := range []string{"kept.parquet", "removed.parquet"} {
		path := filepath.Join(m.dir, name)
		check(os.Link(filepath.Join(m.dir, "names.parquet"), path))
		add := fmt.Sprintf(`{"add":{"path":%q,"partitionValues":{},"size":%d,"dataChange":true}}`, name, must(os.Stat(path)).Size())
		check(os.WriteFile(m.deltaCommit(1+i), []byte(add), 0o666))
	}
	check(os.WriteFile(m.deltaCommit(3), []byte(`{"remove":{"path":"removed.parquet","dataChange":true}}`), 0o666))
	m = planTable(t, "delta", m.dir, translate.Request{})
	m.apply()
	return m
}

func TestARemovalFromOneTableAloneShowsAmongTheChanges(t *testing.T) {
	for kind, edit := range map[string]func(dir string, before, head map[string]*history.File){
		"file-extra": func(dir string, before, head map[string]*history.File) {
			path := filepath.Join(dir, "removed.parquet")
			head[path] = before[path]
		},
		"file-missing": func(dir string, _, head map[string]*history.File) { delete(head, filepath.Join(dir, "kept.parquet")) },
	} {
		t.Run(kind, func(t *testing.T) {
			m := withOneFileRemoved(t)
			expect(t, m.verify(verify.Options{After: m.beforeHead()}), verify.Identical, 1)
			m.rewrite(func(states []*state) []*state {
				edit(m.dir, states[2].files, states[3].files)
				return states
			})
			expectFirst(t, m.verify(verify.Options{}), "3", kind)
			expectFirst(t, m.verify(verify.Options{After: m.beforeHead()}), "3", kind)
		})
	}
}

func TestAFileThatTheSourceRemovesLaterMustStayInALaggingTarget(t *testing.T) {
	m := withOneFileRemoved(t)
	after := m.beforeHead()
	check(os.WriteFile(m.deltaCommit(4), []byte(`{"remove":{"path":"kept.parquet","dataChange":true}}`), 0o666))
	sound := m.verify(verify.Options{After: after})
	expect(t, sound, verify.Identical, 1, "lag")
	if sound.FootersRead > 0 {
		t.Errorf("%d footers were read for a removal", sound.FootersRead)
	}
	m.rewrite(func(states []*state) []*state {
		delete(states[3].files, filepath.Join(m.dir, "kept.parquet"))
		return states
	})
	expectFirst(t, m.verify(verify.Options{After: after}), "3", "file-missing")
}

func TestALaggingTargetWhoseOlderFileWasVacuumedIsNotIdentical(t *testing.T) {
	m := withOneFileRemoved(t)
	after := m.beforeHead()
	check(os.WriteFile(m.deltaCommit(4), []byte(`{"remove":{"path":"kept.parquet","dataChange":true}}`), 0o666))
	check(os.Remove(filepath.Join(m.dir, "kept.parquet")))
	for _, options := range []verify.Options{{}, {After: after}} {
		if result := m.verify(options); result.Verdict != verify.Inconclusive {
			t.Errorf("after %v, the verdict is %s", options.After, result.Verdict)
		}
	}
}
