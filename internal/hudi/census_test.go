package hudi

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/twmb/avro"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/hudi/hudilog"
)

func segmentName(number int) string {
	return fmt.Sprintf(".hoodie/archived/.commits_.archive.%d_1-0-1", number)
}

// archive moves commits to a segment, without their metadata.
func (b *builder) archive(segment int, commits ...int) {
	const schema = `{"type":"record","name":"HoodieArchivedMetaEntry","namespace":"org.apache.hudi.avro.model","fields":[` +
		`{"name":"commitTime","type":["null","string"]},{"name":"actionType","type":["null","string"]}]}`
	order := binary.BigEndian
	content := order.AppendUint32(order.AppendUint32(nil, 3), uint32(len(commits)))
	for _, n := range commits {
		record, err := avro.MustParse(schema).Encode(map[string]any{"commitTime": at(n), "actionType": actionCommit})
		if err != nil {
			b.t.Fatal(err)
		}
		content = append(order.AppendUint32(content, uint32(len(record))), record...)
		b.forget(n)
	}
	b.put(segmentName(segment), framed(hudilog.AvroData, map[uint32]string{hudilog.HeaderSchema: schema}, content))
}

// backdate leaves nothing in the time of a commit's file to show when it completed.
func (b *builder) backdate(n int) {
	if err := os.Chtimes(filepath.Join(b.root, metaFolder, at(n)+".commit"), time.Time{}, time.Unix(1, 0)); err != nil {
		b.t.Fatal(err)
	}
}

// syncLarge scans as for a large table. It returns the scan that follows, and whether this one was partial.
func syncLarge(t testing.TB, root string, options Options, scan history.Scan) (next history.Scan, partial bool) {
	t.Helper()
	source := open(t, root, options)
	source.largeAbove = 0
	for v, err := range source.Versions(t.Context(), scan) {
		if err != nil {
			t.Fatal(err)
		}
		partial = partial || v.Partial
		next = history.Scan{From: v.Mark, Stamps: v.Carry, Partial: true}
		next.Stamps[history.StampSourceTally] = "large"
	}
	return next, partial
}

func TestAPartialScanStartsOnlyFromTheCommitsThatWereTranslated(t *testing.T) {
	for name, c := range map[string]struct {
		late, lost int
		// archived holds the commits that each segment is written with.
		archived map[int][]int
		partial  bool
	}{
		"nothing":               {partial: true},
		"archiving":             {archived: map[int][]int{10: {20, 30, 40}}, partial: true},
		"archiving twice":       {archived: map[int][]int{10: {20}, 11: {30}}, partial: true},
		"a late commit":         {late: 25},
		"one before all":        {late: 15},
		"one that is archived":  {late: 25, archived: map[int][]int{10: {20, 25}}},
		"one archived alone":    {late: 15, archived: map[int][]int{10: {15}}},
		"one in an old segment": {late: 15, archived: map[int][]int{9: {10, 15}}},
		"one for another":       {late: 25, lost: 30},
	} {
		b := newBuilder(t)
		for _, n := range []int{5, 10, 20, 30, 40, 50} {
			b.commit(n, fmt.Sprint("x/", n))
		}
		b.archive(8, 5)
		b.archive(9, 10)
		scan, _ := syncLarge(t, b.root, Options{}, history.Scan{})
		if c.late > 0 {
			b.commit(c.late, "x/late")
			b.backdate(c.late)
		}
		b.forget(c.lost)
		for segment, commits := range c.archived {
			b.archive(segment, commits...)
		}
		b.remove(segmentName(8)) // as an owner may
		b.commit(60, "x/new")
		for _, options := range []Options{{}, {FromListing: true}} {
			next, partial := syncLarge(t, b.root, options, scan)
			if partial != c.partial {
				t.Errorf("after %s, with %+v, partial is %t", name, options, partial)
			}
			if _, partial := syncLarge(t, b.root, options, next); !partial {
				t.Errorf("after %s, with %+v, the next scan is whole", name, options)
			}
		}
	}
}

func TestALargeTablesVersionWithoutACensusIsReadWhole(t *testing.T) {
	b := newBuilder(t)
	b.commit(1, "x/a")
	scan, _ := syncLarge(t, b.root, Options{}, history.Scan{})
	delete(scan.Stamps, stampCensus)
	if _, partial := syncLarge(t, b.root, Options{}, scan); partial {
		t.Error("the scan is partial")
	}
}

func TestAPartialScanMissesNoCommitThatIsArchivedPastItsOrigin(t *testing.T) {
	b := newBuilder(t)
	b.commit(1, "x/a")
	b.put(".hoodie/"+at(1)+".savepoint", "")
	b.commit(2, "x/b")
	b.commit(3, "x/c")
	b.archive(1, 2)
	states := statesOf(t, open(t, b.root, Options{}), history.Scan{From: history.Mark{ID: at(1)}, Partial: true})
	if head := states[len(states)-1]; len(head.paths()) != 3 {
		t.Errorf("the head has %v", head.paths())
	}
}
