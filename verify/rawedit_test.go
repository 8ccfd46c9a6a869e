package verify_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/twmb/avro/ocf"
)

// These edit a target's files directly, for damage that no writer would commit.

type object = map[string]any

func parseObject(text []byte) object {
	var o object
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	check(decoder.Decode(&o))
	return o
}

func objects(list any) []object {
	var all []object
	for _, element := range list.([]any) {
		all = append(all, element.(object))
	}
	return all
}

func (m *migration) editIcebergMetadata(edit func(metadata object)) {
	editJSONFile(slices.Max(must(filepath.Glob(filepath.Join(m.dir, "_iceberg", "metadata", "v*.metadata.json")))), edit)
}

func editJSONFile(path string, edit func(metadata object)) {
	metadata := parseObject(must(os.ReadFile(path)))
	edit(metadata)
	check(os.WriteFile(path, must(json.Marshal(metadata)), 0o666))
}

func localPath(recorded any) string { return strings.TrimPrefix(recorded.(string), "file:") }

// copyAvro writes an edited copy of an Avro file beside it, uncompressed.
func copyAvro(recorded any, edit func([]object) []object) (path string, size int64) {
	reader := must(ocf.NewReader(bytes.NewReader(must(os.ReadFile(localPath(recorded))))))
	var records []object
	for {
		var record object
		if err := reader.Decode(&record); errors.Is(err, io.EOF) {
			break
		} else {
			check(err)
		}
		records = append(records, record)
	}
	metadata := maps.Clone(reader.Metadata())
	maps.DeleteFunc(metadata, func(key string, _ []byte) bool { return strings.HasPrefix(key, "avro.") })
	file := must(os.CreateTemp(filepath.Dir(localPath(recorded)), "edited-*.avro"))
	writer := must(ocf.NewWriter(
		file,
		reader.Schema(),
		ocf.WithMetadata(metadata),
		ocf.WithSchema(string(reader.Metadata()["avro.schema"])),
	))
	for _, record := range edit(records) {
		check(writer.Encode(record))
	}
	check(writer.Close())
	size = must(file.Stat()).Size()
	check(file.Close())
	return file.Name(), size
}

func (m *migration) editManifestList(version int, edit func(manifests []object) []object) {
	m.editIcebergMetadata(func(metadata object) {
		snapshot := objects(metadata["snapshots"])[version]
		snapshot["manifest-list"], _ = copyAvro(snapshot["manifest-list"], edit)
	})
}

// editManifests gives one snapshot edited copies of its data manifests (content
// 0) or delete manifests (content 1).
func (m *migration) editManifests(version int, content int32, edit func(entries []object) []object) {
	m.editManifestList(version, func(manifests []object) []object {
		for _, manifest := range manifests {
			if manifest["content"] == content {
				manifest["manifest_path"], manifest["manifest_length"] = copyAvro(manifest["manifest_path"], edit)
			}
		}
		return manifests
	})
}

func (m *migration) editEntries(version int, content int32, edit func(entry, file object)) {
	m.editManifests(version, content, func(entries []object) []object {
		for _, entry := range entries {
			edit(entry, entry["data_file"].(object))
		}
		return entries
	})
}

func (m *migration) deltaCommit(version int) string {
	return filepath.Join(m.dir, "_delta_log", fmt.Sprintf("%020d.json", version))
}

func (m *migration) dropDeltaCheckpoints() {
	for _, path := range must(filepath.Glob(filepath.Join(m.dir, "_delta_log", "*checkpoint*"))) {
		check(os.Remove(path))
	}
}

// editDeltaActions edits a commit's actions of one kind, and keeps its file time.
func (m *migration) editDeltaActions(version int, kind string, edit func(action object)) {
	m.dropDeltaCheckpoints()
	path := m.deltaCommit(version)
	var edited []byte
	for line := range bytes.Lines(must(os.ReadFile(path))) {
		action := parseObject(line)
		if body, ok := action[kind].(object); ok {
			edit(body)
		}
		edited = append(append(edited, must(json.Marshal(action))...), '\n')
	}
	modified := must(os.Stat(path)).ModTime()
	check(os.WriteFile(path, edited, 0o666))
	check(os.Chtimes(path, modified, modified))
}

// editEmbedded edits a JSON object that is stored as a string.
func editEmbedded(holder object, key string, edit func(object)) {
	embedded := parseObject([]byte(holder[key].(string)))
	edit(embedded)
	holder[key] = string(must(json.Marshal(embedded)))
}

func swapKey(key string, a, b object) { a[key], b[key] = b[key], a[key] }
