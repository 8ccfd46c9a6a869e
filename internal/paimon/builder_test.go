package paimon

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/RoaringBitmap/roaring/v2"
	parquetgo "github.com/parquet-go/parquet-go"
	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"
)

// Builder writes a table whose key, if it has one, is id and whose partition column is day.
type Builder struct {
	t     testing.TB
	Dir   string
	keyed bool
	// withData means that the data files exist.
	withData bool
	// describe, if set, changes what the list says of each new manifest.
	describe func(listed object)

	schemas, names int
	// Millis is added to the times of new snapshots.
	Millis int
	builtSnapshot
	// past has every snapshot that was not rolled back.
	past []builtSnapshot
	// originals has a data file of each content, to which the others are links.
	originals map[[3]int]string
}

type builtSnapshot struct {
	manifests       []builtManifest
	vectors         map[string]object
	index, baseList string
}

// BuiltFile has two rows, whose ids start at FirstID. A negative Day stands for null.
type BuiltFile struct {
	name string
	// padding follows the encoding of its partition.
	padding string
	// External, if set, is where the manifest says that it lies.
	External                    string
	Day, Bucket, Level, FirstID int
	snapshot                    int
}

type builtEntry struct {
	BuiltFile
	removes bool
}

type builtManifest struct {
	entries []builtEntry
	listed  object
}

func NewBuilder(t testing.TB, keyed, vectors bool) *Builder {
	b := &Builder{t: t, Dir: t.TempDir(), keyed: keyed, withData: true, originals: map[[3]int]string{}}
	b.alter(object{"deletion-vectors.enabled": vectors})
	return b
}

func (b *Builder) write(name string, data []byte) {
	path := filepath.Join(b.Dir, name)
	check(b.t, os.MkdirAll(filepath.Dir(path), 0o777))
	check(b.t, os.WriteFile(path, data, 0o666))
}

func (b *Builder) newName(kind string) string {
	b.names++
	return fmt.Sprint(kind, "-", b.names)
}

const builtAt = 1_700_000_000_000

// alter writes the next schema, which has one more column.
func (b *Builder) alter(options object) {
	key := []string{}
	if b.keyed {
		key = []string{"day", "id"}
	}
	fields := []object{{"id": 0, "name": "id", "type": "BIGINT"}, {"id": 1, "name": "day", "type": "BIGINT"}}
	for i := range b.schemas {
		fields = append(fields, object{"id": 2 + i, "name": fmt.Sprint("added", i), "type": "BIGINT"})
	}
	b.write(fmt.Sprint("schema/schema-", b.schemas), must(json.Marshal(object{
		"version": 3, "id": b.schemas, "highestFieldId": len(fields) - 1, "partitionKeys": []string{"day"}, "primaryKeys": key,
		"options": options, "fields": fields, "timeMillis": builtAt,
	}))(b.t))
	b.schemas++
}

// NewFile writes a data file for the next snapshot.
func (b *Builder) NewFile(file BuiltFile) BuiltFile {
	file.name = b.newName("data") + ".parquet"
	file.snapshot = len(b.past) + 1
	if !b.withData {
		return file
	}
	path := b.PathOf(file)
	check(b.t, os.MkdirAll(filepath.Dir(path), 0o777))
	content := [3]int{file.Day, file.FirstID, file.snapshot}
	if original, written := b.originals[content]; written {
		check(b.t, os.Link(original, path))
		return file
	}
	type row struct {
		ID     int64 `parquet:"id"`
		Day    int64 `parquet:"day"`
		Number int64 `parquet:"_SEQUENCE_NUMBER"`
		Kind   int32 `parquet:"_VALUE_KIND"`
	}
	id, day, number := int64(file.FirstID), int64(file.Day), int64(file.snapshot)
	check(b.t, parquetgo.WriteFile(path, []row{{id, day, number, 0}, {id + 1, day, number, 0}}))
	b.originals[content] = path
	return file
}

func (b *Builder) PathOf(file BuiltFile) string {
	return filepath.Join(b.Dir, fmt.Sprint("day=", file.Day), fmt.Sprint("bucket-", file.Bucket), file.name)
}

func (b *Builder) sizeOf(file BuiltFile) int64 {
	if !b.withData {
		return int64(100 + file.FirstID)
	}
	return must(os.Stat(b.originals[[3]int{file.Day, file.FirstID, file.snapshot}]))(b.t).Size()
}

// rowOf encodes one number, or null for a negative one.
func rowOf(n int) []byte {
	row := append(binary.BigEndian.AppendUint32(nil, 1), make([]byte, slotSize)...)
	if n < 0 {
		row[5] = 1
	}
	return binary.LittleEndian.AppendUint64(row, uint64(max(n, 0)))
}

// recordType takes the names and types of fields in turn.
func recordType(name string, fields ...any) object {
	var list []object
	for pair := range slices.Chunk(fields, 2) {
		list = append(list, object{"name": pair[0], "type": pair[1]})
	}
	return object{"type": "record", "name": name, "fields": list}
}

var (
	listType = recordType("list", "_VERSION", "long", "_FILE_NAME", "string", "_FILE_SIZE", "long",
		"_NUM_ADDED_FILES", "long", "_NUM_DELETED_FILES", "long", "_MIN_BUCKET", []string{"null", "long"}, "_MAX_BUCKET", "long",
		"_PARTITION_STATS", recordType("stats", "_MIN_VALUES", "bytes", "_MAX_VALUES", "bytes"))
	entryType = recordType("entry", "_VERSION", "long", "_KIND", "long", "_PARTITION", "bytes", "_BUCKET", "long",
		"_FILE", recordType("file", "_FILE_NAME", "string", "_FILE_SIZE", "long", "_ROW_COUNT", "long", "_LEVEL", "long",
			"_SCHEMA_ID", "long", "_MIN_KEY", "bytes", "_MAX_KEY", "bytes", "_DELETE_ROW_COUNT", "long",
			"_MIN_SEQUENCE_NUMBER", "long", "_MAX_SEQUENCE_NUMBER", "long", "_EXTERNAL_PATH", []string{"null", "string"}))
	indexType = recordType("index", "_VERSION", "long", "_KIND", "long", "_PARTITION", "bytes", "_BUCKET", "long",
		"_INDEX_TYPE", "string", "_FILE_NAME", "string", "_DELETIONS_VECTORS_RANGES",
		object{"type": "array", "items": recordType("range", "f0", "string", "f1", "long", "f2", "long", "_CARDINALITY", "long")})
)

func (b *Builder) writeAvro(kind string, recordType object, records []object) (name string, size int) {
	var out bytes.Buffer
	schema := must(avro.Parse(string(must(json.Marshal(recordType))(b.t))))(b.t)
	writer := must(ocf.NewWriter(&out, schema))(b.t)
	for _, record := range records {
		check(b.t, writer.Encode(record))
	}
	check(b.t, writer.Close())
	name = b.newName(kind)
	b.write("manifest/"+name, out.Bytes())
	return name, out.Len()
}

func (b *Builder) writeManifest(entries []builtEntry) []builtManifest {
	if len(entries) == 0 {
		return nil
	}
	var records []object
	var days, buckets []int
	removals := 0
	for _, e := range entries {
		kind := 0
		if e.removes {
			kind = 1
		}
		removals += kind
		buckets = append(buckets, e.Bucket)
		if e.Day >= 0 {
			days = append(days, e.Day)
		}
		partition := append(rowOf(e.Day), e.padding...)
		var external any
		if e.External != "" {
			external = e.External
		}
		records = append(records, object{"_VERSION": 2, "_KIND": kind, "_PARTITION": partition, "_BUCKET": e.Bucket, "_FILE": object{
			"_FILE_NAME": e.name, "_FILE_SIZE": b.sizeOf(e.BuiltFile), "_ROW_COUNT": 2, "_LEVEL": e.Level, "_SCHEMA_ID": 0,
			"_MIN_KEY": rowOf(e.FirstID), "_MAX_KEY": rowOf(e.FirstID + 1), "_DELETE_ROW_COUNT": 0,
			"_MIN_SEQUENCE_NUMBER": e.snapshot, "_MAX_SEQUENCE_NUMBER": e.snapshot, "_EXTERNAL_PATH": external,
		}})
	}
	if days == nil {
		days = []int{-1}
	}
	name, size := b.writeAvro("entries", entryType, records)
	listed := object{
		"_VERSION": 2, "_FILE_NAME": name, "_FILE_SIZE": size, "_NUM_ADDED_FILES": len(entries) - removals, "_NUM_DELETED_FILES": removals,
		"_MIN_BUCKET": slices.Min(buckets), "_MAX_BUCKET": slices.Max(buckets),
		"_PARTITION_STATS": object{"_MIN_VALUES": rowOf(slices.Min(days)), "_MAX_VALUES": rowOf(slices.Max(days))},
	}
	if b.describe != nil {
		b.describe(listed)
	}
	return []builtManifest{{entries, listed}}
}

func (b *Builder) writeList(manifests []builtManifest) string {
	var records []object
	for _, m := range manifests {
		records = append(records, m.listed)
	}
	name, _ := b.writeAvro("list", listType, records)
	return name
}

func (b *Builder) Commit(kind string, removed, added []BuiltFile) {
	var entries []builtEntry
	for i, file := range slices.Concat(removed, added) {
		entries = append(entries, builtEntry{file, i < len(removed)})
	}
	b.baseList = b.writeList(b.manifests)
	delta := b.writeManifest(entries)
	id := len(b.past) + 1
	b.write(fmt.Sprint("snapshot/snapshot-", id), must(json.Marshal(object{
		"version": 3, "id": id, "schemaId": b.schemas - 1, "timeMillis": builtAt + 1000*id + b.Millis, "commitKind": kind,
		"baseManifestList": b.baseList, "deltaManifestList": b.writeList(delta), "indexManifest": b.index,
	}))(b.t))
	b.manifests = slices.Concat(b.manifests, delta)
	b.past = append(b.past, b.builtSnapshot)
}

// BaseList names that of the snapshot of a version.
func (b *Builder) BaseList(version string) string {
	digits, _, _ := strings.Cut(version, schemaInfix)
	return b.past[must(strconv.Atoi(digits))(b.t)-1].baseList
}

// live returns the files that the manifests leave.
func (b *Builder) live() (files []BuiltFile) {
	removed := map[BuiltFile]bool{}
	for _, m := range b.manifests {
		for _, e := range m.entries {
			removed[e.BuiltFile] = removed[e.BuiltFile] || e.removes
			files = append(files, e.BuiltFile)
		}
	}
	return slices.DeleteFunc(files, func(file BuiltFile) bool { return removed[file] })
}

// MergeManifests makes one of the last few for the next snapshot, without the entries that cancel each other.
func (b *Builder) MergeManifests(count int) {
	kept := max(len(b.manifests)-count, 0)
	var merged []builtEntry
	for _, m := range b.manifests[kept:] {
		for _, e := range m.entries {
			at := -1
			if e.removes {
				at = slices.Index(merged, builtEntry{e.BuiltFile, false})
			}
			if at >= 0 {
				merged = slices.Delete(merged, at, at+1)
			} else {
				merged = append(merged, e)
			}
		}
	}
	b.manifests = slices.Concat(b.manifests[:kept], b.writeManifest(merged))
}

// DeleteRow gives a file a new vector for the next snapshot.
func (b *Builder) DeleteRow(file BuiltFile, position uint32) {
	const magic = 1581511376
	body := append(binary.BigEndian.AppendUint32(nil, magic), must(roaring.BitmapOf(position).ToBytes())(b.t)...)
	frame := append(binary.BigEndian.AppendUint32([]byte{1}, uint32(len(body))), body...)
	name := b.newName("index")
	b.write("index/"+name, binary.BigEndian.AppendUint32(frame, crc32.ChecksumIEEE(body)))
	vectors := map[string]object{}
	maps.Copy(vectors, b.vectors)
	vectors[file.name] = object{
		"_VERSION": 1, "_KIND": 0, "_PARTITION": rowOf(file.Day), "_BUCKET": file.Bucket, "_INDEX_TYPE": "DELETION_VECTORS",
		"_FILE_NAME": name, "_DELETIONS_VECTORS_RANGES": []object{{"f0": file.name, "f1": 1, "f2": len(body), "_CARDINALITY": 1}},
	}
	b.writeIndex(vectors)
}

func (b *Builder) writeIndex(vectors map[string]object) {
	b.vectors = vectors
	b.index, _ = b.writeAvro("vectors", indexType, slices.Collect(maps.Values(b.vectors)))
}

// RollBack undoes the last snapshots.
func (b *Builder) RollBack(count int) {
	for range count {
		b.deleteSnapshot(len(b.past))
		b.past = b.past[:len(b.past)-1]
	}
	b.builtSnapshot = b.past[len(b.past)-1]
}

// Expire deletes all but the last snapshots.
func (b *Builder) Expire(kept int) {
	for id := len(b.past) - kept; id > 0; id-- {
		b.deleteSnapshot(id)
	}
}

func (b *Builder) deleteSnapshot(id int) {
	check(b.t, os.RemoveAll(filepath.Join(b.Dir, fmt.Sprint("snapshot/snapshot-", id))))
}
