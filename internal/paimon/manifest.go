package paimon

import (
	"fmt"

	"github.com/zeebo/xxh3"

	"github.com/xlate-tables/xlate/internal/history"
)

const manifestVersion = 2

// manifestRef is an entry of a manifest list.
type manifestRef struct {
	name          string
	size, entries int64
	// growth is how many more files it adds than it takes away.
	growth int64
	bounds bounds
	// repeat counts the earlier mentions of the manifest in one snapshot.
	repeat int
}

func parseManifestList(data []byte) (refs []manifestRef, _ error) {
	err := eachRecord(data, manifestVersion, func(r avroRecord) error {
		added, removed := r.count("_NUM_ADDED_FILES"), r.count("_NUM_DELETED_FILES")
		refs = append(refs, manifestRef{
			name: r.fileName("_FILE_NAME"), size: r.count("_FILE_SIZE"),
			entries: added + removed, growth: added - removed, bounds: boundsOf(r),
		})
		return nil
	})
	return refs, err
}

// bucketID names a bucket. Its partition is still encoded, since Paimon compares it so.
type bucketID struct {
	partition string
	number    int64
}

// entryID tells entries apart as Paimon does. A file that moves to another level gets a new one.
type entryID = xxh3.Uint128

// entry adds a data file to a snapshot, or takes it away.
type entry struct {
	id     entryID
	bucket bucketID
	// file is nil for an entry that takes its file away.
	file *dataFile
}

// dataFile is what a manifest says of a file, and what has since been found out.
type dataFile struct {
	bucket            bucketID
	partition         []history.PartitionValue
	name, external    string
	size, rows, level int64
	schema            *tableSchema

	// These are set for a table with a primary key.
	minKey, maxKey       []history.Value
	minNumber, maxNumber int64
	// mayRetract means that it may hold records which delete their keys.
	mayRetract bool
	// appended means that a writer made it, and no compaction.
	appended bool

	// path is set once a version shows the file.
	path string
	// astray means that the path does not follow from the file's bucket alone.
	astray bool
	// idsChecked means that lacksIDs is known.
	idsChecked, lacksIDs bool
	// counted means that the cost of scanning includes it.
	counted bool
}

func parseManifest(data []byte, schemas map[int64]*tableSchema) (entries []entry, _ error) {
	partitions := map[*tableSchema]map[string][]history.PartitionValue{}
	err := eachRecord(data, manifestVersion, func(r avroRecord) error {
		meta := recordOf(r.optional("_FILE"), r.fault)
		file := &dataFile{
			bucket: bucketID{r.text("_PARTITION"), r.integer("_BUCKET")},
			name:   meta.fileName("_FILE_NAME"), external: meta.location("_EXTERNAL_PATH"), level: meta.count("_LEVEL"),
			size: meta.count("_FILE_SIZE"), rows: meta.count("_ROW_COUNT"),
		}
		if r.isRemoval() {
			entries = append(entries, entry{id: identify(file, meta), bucket: file.bucket})
			return nil
		}
		entries = append(entries, entry{identify(file, meta), file.bucket, file})
		schemaID := meta.integer("_SCHEMA_ID")
		file.schema = schemas[schemaID]
		if file.schema == nil {
			return fmt.Errorf("it gives %s the schema %d, which the table lacks", file.name, schemaID)
		}
		if partitions[file.schema] == nil {
			partitions[file.schema] = map[string][]history.PartitionValue{}
		}
		if err := file.readPartition(partitions[file.schema]); err != nil {
			return err
		}
		return file.readKeys(meta)
	})
	return entries, err
}

func identify(file *dataFile, meta avroRecord) entryID {
	index, _ := meta.optional("_EMBEDDED_FILE_INDEX").Bytes() // null in most
	text := fmt.Appendf(nil, "%q %d %d %q %q %x", file.bucket.partition, file.bucket.number, file.level, file.name, file.external, index)
	for extra := range meta.optional("_EXTRA_FILES").Items() {
		name, _ := extra.Bytes()
		text = fmt.Appendf(text, " %q", name)
	}
	return xxh3.Hash128(text)
}

// readPartition shares the values among the files of a partition.
func (f *dataFile) readPartition(known map[string][]history.PartitionValue) error {
	var decoded bool
	f.partition, decoded = known[f.bucket.partition]
	if decoded {
		return nil
	}
	values, err := decodeRow([]byte(f.bucket.partition), f.schema.typesOf(f.schema.partition))
	if err != nil {
		return fmt.Errorf("the partition of %s is malformed: %w", f.name, err)
	}
	for i, value := range values {
		field := history.PartitionField{Key: f.schema.partition[i].Key, Transform: history.Identity}
		f.partition = append(f.partition, history.PartitionValue{PartitionField: field, Value: value})
	}
	known[f.bucket.partition] = f.partition
	return nil
}

func (f *dataFile) isKeyed() bool { return len(f.schema.primaryKey) > 0 }

func (f *dataFile) readKeys(meta avroRecord) (err error) {
	if !f.isKeyed() {
		return nil
	}
	f.minNumber = meta.integer("_MIN_SEQUENCE_NUMBER")
	f.maxNumber = meta.integer("_MAX_SEQUENCE_NUMBER")
	f.mayRetract = !meta.has("_DELETE_ROW_COUNT") || meta.integer("_DELETE_ROW_COUNT") != 0
	f.appended = meta.has("_FILE_SOURCE") && meta.integer("_FILE_SOURCE") == 0
	types := f.schema.typesOf(f.schema.fileKey)
	f.minKey, err = decodeRow([]byte(meta.text("_MIN_KEY")), types)
	if err == nil {
		f.maxKey, err = decodeRow([]byte(meta.text("_MAX_KEY")), types)
	}
	if err != nil {
		return fmt.Errorf("the key range of %s is malformed: %w", f.name, err)
	}
	return nil
}
