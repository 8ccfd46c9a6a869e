package hudi

import (
	"testing"

	"github.com/xlate-tables/xlate/internal/finding"
)

func TestLaterLogsDoNotHideACleanedBaseFile(t *testing.T) {
	for name, supersede := range map[string]func(*builder){
		"rewritten": func(b *builder) { b.commit(4, "x/a") },
		"replaced":  func(b *builder) { b.replace(4, "x/a") },
		"compacted without naming the slice": func(b *builder) {
			b.put(baseName("x/a", 4), "")
			b.complete(
				4,
				actionCommit,
				commitRecord{Operation: "COMPACT", Writes: map[string][]writeStat{"x": {{FileID: "a", Path: baseName("x/a", 4)}}}},
			)
		},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBuilder(t)
			b.commit(1, "x/a", "x/b")
			b.commit(2, "x/c")
			b.log(3, "x/a", 1)
			supersede(b)
			b.forget(1)
			b.remove(baseName("x/a", 1))
			b.remove(logName("x/a", 1, 3))
			b.put(".hoodie/"+at(5)+".clean", "")
			for _, s := range read(t, b.root, Options{ReadOptimized: true}) {
				if withheld := s.issue(finding.HistoryVacuumed) != nil; withheld != (s.ID < at(4)) {
					t.Errorf("version %s: withheld %t", s.ID, withheld)
				}
			}
		})
	}
}

func TestAGroupThatOnlyEverHadLogsIsNoHole(t *testing.T) {
	b := newBuilder(t)
	b.commit(1, "x/b")
	b.commit(2, "x/c")
	b.log(3, "x/a", 3)
	b.replace(4, "x/a")
	b.forget(1)
	b.put(".hoodie/"+at(5)+".clean", "")
	expect(t, read(t, b.root, Options{}), "2: b@1 c@2 !history-truncated", "3: b@1 c@2 !log-files-skipped", "4: b@1 c@2")
}
