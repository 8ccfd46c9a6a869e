package verify_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/verify"
)

func editMetadata(edit func(metadata object, at int)) func(*migration, int) {
	return func(m *migration, at int) { m.editIcebergMetadata(func(metadata object) { edit(metadata, at) }) }
}

func editMapping(edit func(id, next object)) func(*migration, int) {
	return editMetadata(func(metadata object, _ int) {
		properties := metadata["properties"].(object)
		var mapping []object
		check(json.Unmarshal([]byte(properties["schema.name-mapping.default"].(string)), &mapping))
		at := slices.IndexFunc(mapping, func(entry object) bool { return strings.HasSuffix(entry["names"].([]any)[0].(string), "id") })
		edit(mapping[at], mapping[at+1])
		properties["schema.name-mapping.default"] = string(must(json.Marshal(mapping)))
	})
}

func swapFieldIDs(schema object, a, b string) {
	fields := objects(schema["fields"])
	named := func(name string) object {
		return fields[slices.IndexFunc(fields, func(field object) bool { return field["name"] == name })]
	}
	swapKey("id", named(a), named(b))
}

var icebergMutations = []mutation{
	{"field ids are swapped", []string{"delta/mapping_name"}, 1, "column", verify.Files, editMetadata(func(metadata object, _ int) {
		swapFieldIDs(objects(metadata["schemas"])[0], "a", "b")
	})},
	{"a field has an id that no file uses", icebergTargets, 0, "column", verify.Files, editMetadata(func(metadata object, _ int) {
		objects(objects(metadata["schemas"])[0]["fields"])[1]["id"] = 4242
	})},
	{
		"the name mapping swaps two names",
		icebergTargets,
		0,
		"column",
		verify.Files,
		editMapping(func(id, next object) { swapKey("names", id, next) }),
	},
	{
		"the name mapping misspells a name",
		icebergTargets,
		0,
		"column",
		verify.Files,
		editMapping(func(_, next object) { next["names"] = []string{"misspelt"} }),
	},
	{"the name mapping is missing", []string{hudiWrites}, 0, "column", verify.Files, editMetadata(func(metadata object, _ int) {
		delete(metadata["properties"].(object), "schema.name-mapping.default")
	})},
	{"a snapshot names an old schema", []string{deltaOrders}, 5, "schema", verify.Metadata, editMetadata(func(metadata object, at int) {
		objects(metadata["snapshots"])[at]["schema-id"] = objects(metadata["snapshots"])[0]["schema-id"]
	})},
	{"the current schema is an old one", []string{
		deltaOrders,
	}, 6, "version-extra", verify.Metadata, editMetadata(func(metadata object, _ int) {
		metadata["current-schema-id"] = objects(metadata["snapshots"])[0]["schema-id"]
	})},
	{"the snapshot log skips a snapshot", icebergTargets, 2, "time", verify.Metadata, editMetadata(func(metadata object, at int) {
		metadata["snapshot-log"] = slices.Delete(metadata["snapshot-log"].([]any), at, at+1)
	})},
	{"the snapshot log has another time than the snapshot", icebergTargets, 3, "time", verify.Metadata, editMetadata(func(metadata object, at int) {
		entry := objects(metadata["snapshot-log"])[at]
		entry["timestamp-ms"] = must(entry["timestamp-ms"].(json.Number).Int64()) + 5
	})},
	{
		"the snapshot log is empty",
		icebergTargets,
		0,
		"time",
		verify.Metadata,
		editMetadata(func(metadata object, _ int) { metadata["snapshot-log"] = []any{} }),
	},
	{"value counts make every column look null", []string{deltaOrders}, 1, "null-count", verify.Files, func(m *migration, at int) {
		m.editEntries(at, 0, func(_, file object) { file["value_counts"] = file["null_value_counts"] })
	}},
	{"a snapshot has another's manifest list", icebergTargets, 1, "file-missing", verify.Metadata, editMetadata(func(metadata object, at int) {
		objects(metadata["snapshots"])[at]["manifest-list"] = objects(metadata["snapshots"])[0]["manifest-list"]
	})},
	{"a snapshot's manifest list is gone", icebergTargets, 2, "target-unreadable", verify.Metadata, editMetadata(func(metadata object, at int) {
		check(os.Remove(localPath(objects(metadata["snapshots"])[at]["manifest-list"])))
	})},
	{"a manifest list's partition summary hides a manifest", icebergTargets, 1, "target-unreadable", verify.Metadata, func(m *migration, at int) {
		m.editManifestList(at, func(manifests []object) []object {
			summary := objects(manifests[0]["partitions"])[0]
			summary["lower_bound"] = []byte("zzzz")
			summary["upper_bound"] = []byte("zzzz")
			return manifests
		})
	}},
	{"a manifest is listed twice", icebergTargets, 1, "file-repeated", verify.Metadata, func(m *migration, at int) {
		m.editManifestList(at, func(manifests []object) []object { return append(manifests, manifests...) })
	}},
	{"a file is listed twice", icebergTargets, 2, "file-repeated", verify.Metadata, func(m *migration, at int) {
		m.editManifests(at, 0, func(entries []object) []object { return append(entries, entries...) })
	}},
	{"live entries are marked deleted", icebergTargets, 1, "file-missing", verify.Metadata, func(m *migration, at int) {
		m.editEntries(at, 0, func(entry, _ object) { entry["status"] = int32(2) })
	}},
	{"a delete file's sequence number is too low to apply", []string{
		deltaOrders,
	}, 3, "deletes", verify.Metadata, func(m *migration, at int) {
		m.editEntries(at, 1, func(entry, _ object) {
			entry["sequence_number"] = int64(0)
			entry["file_sequence_number"] = int64(0)
		})
	}},
	{"a delete file is in another partition", []string{deltaOrders}, 3, "deletes", verify.Metadata, func(m *migration, at int) {
		m.editEntries(at, 1, func(_, file object) {
			for name := range file["partition"].(object) {
				file["partition"].(object)[name] = "elsewhere"
			}
		})
		m.editManifestList(at, func(manifests []object) []object {
			for _, manifest := range manifests {
				manifest["partitions"] = nil // or the stale summaries would give it away
			}
			return manifests
		})
	}},
	{"deletes spell the data file's path differently", []string{deltaOrders}, 3, "deletes", verify.Metadata, func(m *migration, at int) {
		m.editEntries(at, 0, respell)
	}},
	{"a delete file is gone", []string{deltaOrders}, 3, "deletes", verify.Metadata, func(m *migration, at int) {
		m.editEntries(at, 1, func(_, file object) { check(os.Remove(localPath(file["file_path"]))) })
	}},
}

func respell(_, file object) {
	if path := file["file_path"].(string); strings.HasPrefix(path, "file:") {
		file["file_path"] = filepath.Clean(localPath(path))
	} else {
		file["file_path"] = "file:" + path
	}
}

func editActions(kind string, edit func(object)) func(*migration, int) {
	return func(m *migration, at int) { m.editDeltaActions(at, kind, edit) }
}

func swapColumnProperty(key string) func(*migration, int) {
	return editActions("metaData", func(metadata object) {
		editEmbedded(metadata, "schemaString", func(schema object) {
			fields := objects(schema["fields"])
			swapKey(key, fields[1]["metadata"].(object), fields[2]["metadata"].(object))
		})
	})
}

var deltaMutations = []mutation{
	{
		"column mapping ids are swapped",
		[]string{"iceberg/swapped"},
		1,
		"column",
		verify.Files,
		swapColumnProperty("delta.columnMapping.id"),
	},
	{"column mapping is turned off", []string{"iceberg/swapped"}, 1, "column", verify.Files, editActions("metaData", func(metadata object) {
		metadata["configuration"].(object)["delta.columnMapping.mode"] = "none"
	})},
	{"deletion vectors are dropped", []string{icebergDeletes}, 2, "deletes", verify.Metadata, func(m *migration, _ int) {
		for version := range m.plan.Versions {
			for _, kind := range []string{"add", "remove"} {
				m.editDeltaActions(version, kind, func(action object) { delete(action, "deletionVector") })
			}
		}
	}},
	{"a bound is too tight on a file with a deletion vector", []string{
		icebergDeletes,
	}, 2, "bounds", verify.Files, editActions("add", func(add object) {
		editEmbedded(add, "stats", func(stats object) {
			stats["minValues"] = object{"id": -9}
			stats["maxValues"] = object{"id": -8}
		})
	})},
	{"a maximum hides NaN, which Delta sorts highest", []string{
		"iceberg/edge_statistics",
	}, 1, "bounds", verify.Rows, editActions("add", func(add object) {
		editEmbedded(add, "stats", func(stats object) { stats["maxValues"].(object)["f"] = 1000 })
	})},
	{
		"new rows are marked as no change",
		[]string{icebergDeletes},
		1,
		"operation",
		verify.Metadata,
		editActions("add", func(add object) { add["dataChange"] = false }),
	},
	{"a path is escaped twice", []string{
		"iceberg/partition_types",
	}, 0, "file-missing", verify.Metadata, editActions("add", func(add object) {
		add["path"] = strings.ReplaceAll(add["path"].(string), "%", "%25")
	})},
	{
		"the user name contradicts the stamp",
		[]string{icebergDeletes},
		4,
		"author",
		verify.Metadata,
		editActions("commitInfo", func(info object) { info["userName"] = "another-job" }),
	},
}

func TestHarmlessChanges(t *testing.T) {
	everyVersion := func(edit func(m *migration, version int)) func(*migration, int) {
		return func(m *migration, _ int) {
			for version := range m.plan.Versions {
				edit(m, version)
			}
		}
	}
	for _, change := range []struct {
		name   string
		tables []string
		apply  func(m *migration, at int)
	}{
		{"nothing", everyDirection, func(*migration, int) {}},
		{"the target is written again", everyDirection, editOne(func(*state) {})},
		{"bounds are looser", everyDirection, editStats(func(c *history.ColumnStats) {
			c.Lower = history.IntValue(-1000)
			c.Upper = history.IntValue(1e6)
		})},
		{"statistics are absent", everyDirection, editOne(func(s *state) { s.editFile(hasRows).Stats = nil })},
		{
			"a position past a file's end is deleted",
			everyDirection,
			editDeletes(hasRows, func(deleted *roaring64.Bitmap, _ uint64) { deleted.Add(1 << 20) }),
		},
		{"a column has a comment", everyDirection, editFields(func(f []history.Field) []history.Field {
			f[0].Doc = "the key"
			return f
		})},
		{"a digest stamp is wrong", everyDirection, editOne(func(s *state) { s.stamp(history.StampSourceDigest, "0") })},
		{"manifests are rewritten in another order", icebergTargets, everyVersion(func(m *migration, version int) {
			for content := range int32(2) {
				m.editManifests(version, content, func(entries []object) []object {
					slices.Reverse(entries)
					return entries
				})
			}
		})},
		{"a manifest spells paths differently", icebergTargets, func(m *migration, at int) { m.editEntries(at, 0, respell) }},
		{"the table has a tag and a property", icebergTargets, editMetadata(func(metadata object, at int) {
			metadata["refs"].(object)["audit"] = object{"type": "tag", "snapshot-id": objects(metadata["snapshots"])[at]["snapshot-id"]}
			metadata["properties"].(object)["comment"] = "orders"
		})},
		{"the log has absolute paths and no checkpoint", []string{icebergDeletes}, everyVersion(func(m *migration, version int) {
			for _, kind := range []string{"add", "remove"} {
				m.editDeltaActions(version, kind, func(action object) {
					action["path"] = "file://" + m.dir + "/" + action["path"].(string)
				})
			}
		})},
	} {
		for _, table := range change.tables {
			t.Run(change.name+"/"+table, func(t *testing.T) {
				t.Parallel()
				defer failOnPanic(t)
				m := migrateFixture(t, table)
				change.apply(m, 1)
				for _, depth := range depths {
					expect(t, m.verify(verify.Options{Depth: depth}), verify.Identical, len(m.plan.Versions))
				}
			})
		}
	}
}
