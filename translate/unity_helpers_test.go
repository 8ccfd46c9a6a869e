package translate_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/xlate-tables/xlate/internal/catalog/catalogtest"
	"github.com/xlate-tables/xlate/internal/fixture"
	"github.com/xlate-tables/xlate/translate"
	"github.com/xlate-tables/xlate/translate/timeline"
)

const managedID = "6f1c2b1e-0000-4000-8000-00000000abcd"

// managed is a catalog-managed table, whose commits a test ratifies and publishes step by step.
type managed struct {
	*followed
	unity *catalogtest.Unity
	entry *catalogtest.UnityTable
	// commits holds each version's text, and rows what Spark counted there.
	commits map[int][]byte
	rows    []int64
}

func inUnity(t *testing.T, dir string) *managed {
	m := &managed{followed: &followed{T: t, dir: dir}, unity: catalogtest.NewUnity(t), commits: map[int][]byte{}}
	m.entry = &catalogtest.UnityTable{ID: managedID, Location: "file://" + dir}
	m.unity.Do(func(s *catalogtest.UnityState) { s.Tables["orders"] = m.entry })
	m.ctx = catalogtest.With(t, m.unity)
	m.request = translate.Request{Source: catalogtest.Name, To: "iceberg"}
	m.options.Plans = t.TempDir()
	return m
}

// newManaged has version 0 published, and five more to come, with deletion vectors and column mapping.
func newManaged(t *testing.T) *managed {
	table := fixture.Extract(t, "delta/databricks_like")
	m := inUnity(t, table.Dir)
	for version, read := range table.Versions {
		m.withhold(version)
		m.rows = append(m.rows, int64(len(read.Rows)))
	}
	m.publish(0)
	m.change(func() { m.entry.DecidesCommits = true })
	return m
}

// withBothAPIs runs a test against a server with the Delta API, and one without.
func withBothAPIs(t *testing.T, test func(t *testing.T, m *managed)) {
	for name, old := range map[string]bool{"delta": false, "older": true} {
		t.Run(name, func(t *testing.T) {
			m := newManaged(t)
			m.unity.Do(func(s *catalogtest.UnityState) { s.Old = old })
			test(t, m)
		})
	}
}

func (m *managed) change(change func()) { m.unity.Do(func(*catalogtest.UnityState) { change() }) }

func (m *managed) published(version int) string {
	return commitPath(fixture.Table{Dir: m.dir}, version)
}

func (m *managed) staged(version int, id string) string {
	return filepath.Join(m.dir, "_delta_log", "_staged_commits", fmt.Sprintf("%020d.%s.json", version, id))
}

func managedTime(version int) time.Time { return time.Date(2025, 1, 1, version, 0, 0, 0, time.UTC) }

// withhold takes a commit out of the log, and restates it as a catalog-managed table's.
func (m *managed) withhold(version int) {
	var text []byte
	for line := range bytes.Lines(must(os.ReadFile(m.published(version)))(m)) {
		var action map[string]map[string]any
		decoder := json.NewDecoder(bytes.NewReader(line))
		decoder.UseNumber()
		check(m, decoder.Decode(&action))
		if info := action["commitInfo"]; info != nil {
			info["inCommitTimestamp"] = managedTime(version).UnixMilli()
		}
		if protocol := action["protocol"]; protocol != nil {
			protocol["readerFeatures"] = append(protocol["readerFeatures"].([]any), "catalogManaged")
			protocol["writerFeatures"] = append(protocol["writerFeatures"].([]any), "catalogManaged", "inCommitTimestamp")
		}
		if metadata := action["metaData"]; metadata != nil {
			properties := metadata["configuration"].(map[string]any)
			properties["io.unitycatalog.tableId"] = managedID
			properties["delta.enableInCommitTimestamps"] = "true"
			if version > 0 && m.commits[0] == nil {
				properties["delta.inCommitTimestampEnablementVersion"] = fmt.Sprint(version)
			}
		}
		text = append(append(text, must(json.Marshal(action))(m)...), '\n')
	}
	m.commits[version] = text
	check(m, os.Remove(m.published(version)))
}

func (m *managed) write(path string, data []byte) {
	check(m, os.MkdirAll(filepath.Dir(path), 0o777))
	check(m, os.WriteFile(path, data, 0o666))
}

// rival is a valid commit that is not the version's.
func rival(version int) []byte {
	return fmt.Appendf(nil, `{"commitInfo":{"inCommitTimestamp":%d,"operation":"WRITE"}}`+"\n", managedTime(version).UnixMilli()+1)
}

// stage puts a commit between two that lose.
func (m *managed) stage(version int) catalogtest.UnityCommit {
	m.write(m.staged(version, "0-lost"), rival(version))
	m.write(m.staged(version, "f-lost"), rival(version))
	won := m.staged(version, "a-won")
	m.write(won, m.commits[version])
	return catalogtest.UnityCommit{
		Version: int64(version), File: filepath.Base(won), Size: int64(len(m.commits[version])), Time: managedTime(version),
	}
}

// ratify accepts the commits up to a version, and publishes none.
func (m *managed) ratify(last int) {
	m.change(func() {
		for version := int(m.entry.Latest) + 1; version <= last; version++ {
			m.entry.Commits = append(m.entry.Commits, m.stage(version))
		}
		m.entry.Latest = int64(last)
	})
}

func (m *managed) publish(versions ...int) {
	for _, version := range versions {
		m.write(m.published(version), m.commits[version])
	}
}

// forget is the catalog's answer to hearing that the commits up to a version are published.
func (m *managed) forget(last int64) {
	m.entry.Commits = slices.DeleteFunc(m.entry.Commits, func(c catalogtest.UnityCommit) bool { return c.Version <= last })
}

// expectHistory compares a table's versions with the first of those that Spark read.
func (m *managed) expectHistory(ctx context.Context, table string, versions int) {
	m.Helper()
	var rows []int64
	for i, v := range must(timeline.Read(ctx, timeline.Request{Table: table}))(m).Versions {
		if v.Rows == nil || !v.Time.Equal(managedTime(i)) {
			m.Fatalf("version %d of %s: %+v", i, table, v)
		}
		rows = append(rows, *v.Rows)
	}
	expect(m, "rows of "+table, fmt.Sprint(rows), fmt.Sprint(m.rows[:versions]))
}

func (m *managed) expectRefusal(parts ...string) {
	m.Helper()
	_, err := translate.Plan(m.ctx, m.request)
	for _, part := range append(parts, "; ") {
		if err == nil || !strings.Contains(err.Error(), part) {
			m.Errorf("got %v, want an error with %q", err, part)
		}
	}
}
