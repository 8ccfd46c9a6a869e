package paimon

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/xlate-tables/xlate/internal/fixture"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/source"
)

// openAsLarge stamps the versions of a table of any size.
func openAsLarge(t *testing.T, dir string, options source.Options) *Source {
	table := open(t, dir, options)
	table.largeAbove = 0
	return table
}

func scanned(t *testing.T, table *Source, scan history.Scan) (versions []*history.Version, _ error) {
	scan.Visit = func(*history.File) {}
	for v, err := range table.Versions(t.Context(), scan) {
		if err != nil {
			return versions, err
		}
		versions = append(versions, v)
	}
	return versions, nil
}

func inPartFrom(v *history.Version) history.Scan {
	return history.Scan{From: v.Mark, Stamps: v.Carry, Partial: true}
}

// spelledOut gives all that versions say, but for whether they are partial.
func spelledOut(versions []*history.Version) string {
	var text strings.Builder
	for _, v := range versions {
		fmt.Fprintln(&text, v.Mark, v.Operation, v.Whole, v.AfterGap, v.Anchor, v.Schema.Fingerprint(), v.Carry, v.Issues)
		for i, file := range slices.Concat(v.Removed, v.Added) {
			fmt.Fprintln(&text, i < len(v.Removed), file.Path, file.Size, file.Rows, file.Partition, history.DeletesID(file.Deletes))
		}
	}
	return text.String()
}

// comparePartialScans starts one from each version, and counts the later versions that they gave.
func comparePartialScans(t *testing.T, table *Source) (compared int) {
	t.Helper()
	for _, from := range must(scanned(t, table, history.Scan{}))(t) {
		whole := must(scanned(t, table, history.Scan{From: from.Mark}))(t)
		partial, err := scanned(t, table, inPartFrom(from))
		if errors.Is(err, errNeedsWhole) {
			expect(t, "it gives up at a new schema", whole[len(partial)].Schema != from.Schema, true)
			whole = whole[:len(partial)]
		} else {
			check(t, err)
		}
		expect(t, "from "+from.ID, spelledOut(partial), spelledOut(whole))
		expect(t, "the stamps of "+from.ID, fmt.Sprint(whole[0].Carry), fmt.Sprint(from.Carry))
		expect(t, "read in part from "+from.ID, partial[0].Partial, from.Carry != nil)
		if partial[0].Partial {
			compared += len(partial) - 1
		}
	}
	return compared
}

func TestPartialScansOfRealTablesGiveWhatWholeOnesDo(t *testing.T) {
	compared := 0
	unstamped := map[string]bool{}
	for _, name := range fixture.Names(t, "paimon") {
		dir := fixture.Extract(t, name).Dir
		for _, independent := range []bool{false, true} {
			table := openAsLarge(t, dir, source.Options{Independent: independent})
			compared += comparePartialScans(t, table)
			files := 0
			for _, v := range must(scanned(t, table, history.Scan{}))(t) {
				files += len(v.Added) - len(v.Removed)
				if files > 0 && !slices.ContainsFunc(v.Issues, history.Issue.Blocks) && v.Carry == nil {
					unstamped[name] = true
				}
			}
		}
	}
	expect(t, fmt.Sprint("enough versions among ", compared), compared > 100, true)
	// The engines' bounds hold, so only a search keeps a sound version from being stamped.
	expect(t, "tables that are read whole", fmt.Sprint(slices.Sorted(maps.Keys(unstamped))), "[paimon/typed_partitions]")
}

// newUnrulyWriter now and then gives a manifest wrong bounds, or none.
func newUnrulyWriter(t *testing.T, random *rand.Rand) *RandomWriter {
	w := &RandomWriter{Random: random, Vectors: random.IntN(2) == 0, firstDay: -1}
	w.Builder = NewBuilder(t, random.IntN(2) == 0, w.Vectors)
	w.withData = false
	w.describe = func(listed object) {
		switch random.IntN(60) {
		case 0:
			listed["_MAX_BUCKET"] = 0
		case 1:
			listed["_PARTITION_STATS"].(object)["_MIN_VALUES"] = rowOf(3)
		case 2, 3:
			listed["_PARTITION_STATS"].(object)["_MAX_VALUES"] = []byte{}
			listed["_MIN_BUCKET"] = nil
		}
	}
	return w
}

// writeUnruly makes a snapshot, now and then such as no writer should.
func (w *RandomWriter) writeUnruly() {
	if len(w.manifests) == 0 {
		w.Write()
		return
	}
	some := w.manifests[w.Random.IntN(len(w.manifests))]
	switch w.Random.IntN(50) {
	case 0, 1:
		w.Commit("APPEND", nil, []BuiltFile{some.entries[0].BuiltFile}) // live already, or taken away
		return
	case 2:
		w.manifests = w.manifests[1:] // with no entry that says so
	case 3:
		w.manifests = append(slices.Clip(w.manifests), some)
	case 4:
		w.builtSnapshot = w.past[w.Random.IntN(len(w.past))] // its manifests come back
	case 5:
		w.Vectors = !w.Vectors
		w.AddColumn()
	}
	w.Write()
}

func TestPartialScansOfRandomHistoriesGiveWhatWholeOnesDo(t *testing.T) {
	t.Parallel()
	const seeds, snapshots = 40, 16
	compared := 0
	for seed := range uint64(seeds) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			w := newUnrulyWriter(t, rand.New(rand.NewPCG(seed, 0)))
			options := source.Options{Independent: seed%3 == 0}
			for range snapshots {
				w.writeUnruly()
			}

			// Other snapshots take the ids and times of the last few.
			undone := must(scanned(t, openAsLarge(t, w.Dir, options), history.Scan{}))(t)[snapshots-1-w.Random.IntN(3):]
			w.RollBack(len(undone))
			for range undone {
				w.writeUnruly()
			}
			for _, v := range undone {
				versions := must(scanned(t, openAsLarge(t, w.Dir, options), inPartFrom(v)))(t)
				expect(t, "read in part from the undone "+v.ID, versions[0].Partial, false)
			}

			w.deleteSnapshot(1 + w.Random.IntN(snapshots-1))
			compared += comparePartialScans(t, openAsLarge(t, w.Dir, options))
		})
	}
	expect(t, fmt.Sprint("enough versions among ", compared), compared > 40*seeds, true)
}

func TestAScanIsWholeUnlessTheStampIsItsOrigins(t *testing.T) {
	dir := fixture.Extract(t, "paimon/rollback").Dir
	origin := must(scanned(t, openAsLarge(t, dir, source.Options{}), history.Scan{}))(t)[1]
	first := func(scan history.Scan) *history.Version {
		return must(scanned(t, openAsLarge(t, dir, source.Options{}), scan))(t)[0]
	}
	expect(t, "with its own stamp", first(inPartFrom(origin)).Partial, true)
	for _, stamp := range []string{"", "x", "7" + origin.Carry[stampTotals]} {
		scan := inPartFrom(origin)
		scan.Stamps = map[string]string{stampTotals: stamp}
		expect(t, "with the stamp "+stamp, first(scan).Partial, false)
	}

	copyJSON(t, dir, "branch/branch-side/snapshot/snapshot-2", "snapshot/snapshot-2", func(s object) {
		s["timeMillis"] = origin.Time.UnixMilli()
	})
	other := first(inPartFrom(origin))
	expect(t, "once another snapshot has its id and time", other.Partial, false)
	expect(t, "the anchor is the same", other.Anchor == origin.Anchor, false)
}

func TestAPartialScanFailsWithoutAManifestThatItNeeds(t *testing.T) {
	b := NewBuilder(t, false, false)
	b.Commit("APPEND", nil, []BuiltFile{b.NewFile(BuiltFile{Day: 1})})
	b.Commit("APPEND", nil, []BuiltFile{b.NewFile(BuiltFile{Day: 2})})
	origin := must(scanned(t, openAsLarge(t, b.Dir, source.Options{}), history.Scan{}))(t)[0]
	check(t, os.Remove(filepath.Join(b.Dir, "manifest", b.manifests[0].listed["_FILE_NAME"].(string))))
	fails := func(options source.Options) bool {
		_, err := scanned(t, openAsLarge(t, b.Dir, options), inPartFrom(origin))
		return err != nil
	}
	expect(t, "for another partition", fails(source.Options{}), false)
	expect(t, "for the verifier", fails(source.Options{Independent: true}), true)
	b.Commit("APPEND", nil, []BuiltFile{b.NewFile(BuiltFile{Day: 1})})
	expect(t, "for its partition", fails(source.Options{}), true)
}

func TestAPartialScanNeverRemovesAFileUnderAnotherPathThanItHad(t *testing.T) {
	// Paimon's two libraries give a partition column with this name different folders.
	const column, java, python = "d#y", "d%23y=1", "d#y=1"
	for _, test := range []struct{ before, after string }{{python, "gone"}, {python, java}, {java, python}} {
		b := NewBuilder(t, false, false)
		copyJSON(t, b.Dir, "schema/schema-0", "schema/schema-0", func(schema object) {
			schema["fields"].([]any)[1].(object)["name"] = column
			schema["partitionKeys"] = []string{column}
		})
		files := []BuiltFile{b.NewFile(BuiltFile{Day: 1})}
		b.Commit("APPEND", nil, files)
		b.Commit("OVERWRITE", files, nil)
		check(t, os.Rename(filepath.Join(b.Dir, "day=1"), filepath.Join(b.Dir, test.before)))
		origin := must(scanned(t, openAsLarge(t, b.Dir, source.Options{}), history.Scan{}))(t)[0]
		expect(t, "the folder", filepath.Base(filepath.Dir(filepath.Dir(origin.Added[0].Path))), test.before)

		check(t, os.Rename(filepath.Join(b.Dir, test.before), filepath.Join(b.Dir, test.after)))
		versions, err := scanned(t, openAsLarge(t, b.Dir, source.Options{}), inPartFrom(origin))
		expect(t, fmt.Sprint("read in part to the end, for ", test), versions[0].Partial && !errors.Is(err, errNeedsWhole), false)
	}
}

func TestAPartialScanNeverMissesAPathInTwoBuckets(t *testing.T) {
	readsInPart := func(b *Builder, first, second BuiltFile) bool {
		b.Commit("APPEND", nil, []BuiltFile{first})
		b.Commit("APPEND", nil, []BuiltFile{second})
		origin := must(scanned(t, openAsLarge(t, b.Dir, source.Options{}), history.Scan{}))(t)[0]
		versions, err := scanned(t, openAsLarge(t, b.Dir, source.Options{}), inPartFrom(origin))
		return versions[0].Partial && !errors.Is(err, errNeedsWhole)
	}
	for _, other := range []BuiltFile{{Day: 1, Bucket: 1}, {Day: 2}} {
		for _, strayFirst := range []bool{false, true} {
			b := NewBuilder(t, false, false)
			b.withData = false
			files := []BuiltFile{b.NewFile(BuiltFile{Day: 1}), b.NewFile(other)}
			files[1].External = b.PathOf(files[0])
			if strayFirst {
				slices.Reverse(files)
			}
			expect(t, fmt.Sprint("read in part, for ", files), readsInPart(b, files[0], files[1]), false)
		}
	}

	b := NewBuilder(t, false, false)
	plain := b.NewFile(BuiltFile{Day: 1})
	padded := plain
	padded.padding = string(make([]byte, slotSize))
	expect(t, "read in part, with two encodings of a partition", readsInPart(b, plain, padded), false)

	b = NewBuilder(t, false, false)
	files := []BuiltFile{b.NewFile(BuiltFile{Day: 1}), b.NewFile(BuiltFile{Day: 2})}
	for i, file := range files {
		files[i].External = strings.Replace(b.PathOf(file), b.Dir, "/elsewhere", 1)
	}
	files[1].External = strings.Replace(files[1].External, "/bucket-0/", "/bucket-0/0110/1001/0000/10110100/", 1)
	expect(t, "read in part, with external paths as Paimon gives them", readsInPart(b, files[0], files[1]), true)
}

func TestABucketInTheFolderOfNullIsSoughtInEveryManifestAndNeedsNoWholeScan(t *testing.T) {
	field := &history.Field{Name: "p", Type: history.Type{Kind: history.String}}
	schema := &tableSchema{
		partition: []*history.Field{field},
		declared:  map[string]sqlType{field.Key: {name: "VARCHAR"}},
		options:   options{"partition.default-name": "none"},
	}
	inline := func(text string) string {
		row := rowOf(0)
		copy(row[len(row)-slotSize:], text)
		row[len(row)-1] = 0x80 | byte(len(text))
		return string(row)
	}
	for text, want := range map[string]int{"a": 0, "": 1, " ": 1, "none": 1} {
		buckets := bucketSet{}
		buckets.add(bucketID{partition: inline(text)}, schema)
		allowed := buckets.within(bounds{minPartition: inline("x"), maxPartition: inline("y")}, schema)
		expect(t, fmt.Sprintf("buckets allowed, for %q", text), len(allowed), want)
		file := &dataFile{schema: schema, partition: []history.PartitionValue{{Value: history.BytesValue(text)}}}
		expect(t, fmt.Sprintf("astray, for %q", text), file.isAstray(false), false)
	}
}
