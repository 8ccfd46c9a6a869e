//go:build unix

package main

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/storage/storagetest"
	"github.com/xlate-tables/xlate/internal/synth"
	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate"
)

func mustRun(t *testing.T, want int, args ...string) []byte {
	t.Helper()
	var stdout, stderr bytes.Buffer
	if code := run(t.Context(), args, &stdout, &stderr); code != want {
		t.Fatalf("xlate %s: exit code %d: %s%.500s", strings.Join(args, " "), code, &stderr, &stdout)
	}
	return stdout.Bytes()
}

// migration is a saved plan for a generated table, with the files before and after it.
type migration struct {
	bucket *storagetest.Server // nil on disk
	// folder is the target's log or metadata, relative to root.
	root, source, to, folder, plan string
	// reverted is the plan that a revert takes back.
	reverted      string
	before, after map[string]string
	result        translate.Result
	// steps counts the plan's requests to the bucket, or the files that it adds or removes on disk.
	steps int
}

func eachMigration(t *testing.T, test func(*testing.T, *migration)) {
	for p, place := range []string{"disk", "s3"} {
		for f, format := range []string{"delta", "iceberg", "hudi"} {
			for k, kind := range []string{"first", "incremental", "revert"} {
				// The sample has each direction and each kind once.
				if *exhaustive || k == f && p == f%2 {
					t.Run(place+"/"+format+"/"+kind, func(t *testing.T) { test(t, newMigration(t, place, format, kind)) })
				}
			}
		}
	}
}

func newMigration(t *testing.T, place, format, kind string) *migration {
	dir := t.TempDir()
	m := &migration{root: dir, to: "iceberg", folder: "_iceberg/metadata"}
	if format == "iceberg" {
		m.to = "delta"
		m.folder = "_delta_log"
	}
	if place == "s3" {
		m.bucket = storagetest.Serve(t)
		m.root = storagetest.S3 + "/t"
	}
	m.source = format + ":" + m.root
	grow := func(done, commits int) {
		_, err := synth.Extend(
			t.Context(),
			dir,
			synth.Spec{Format: history.Format(format), Commits: commits, FilesPerCommit: 1, Partitions: 3, Churn: true},
			done,
		)
		noError(t, err)
		if m.bucket != nil {
			m.bucket.Upload(t, dir, "t")
		}
		m.approvedPlan(t, m.source, "--to", m.to)
	}
	commits := map[bool]int{false: 30, true: 100}[*exhaustive && m.bucket == nil]
	if kind == "first" {
		grow(0, commits)
	} else {
		grow(0, 5)
		mustRun(t, exitOK, "apply", m.plan)
		grow(5, commits)
	}
	if kind == "revert" {
		mustRun(t, exitOK, "apply", m.plan)
		m.reverted = m.plan
		m.approvedPlan(t, "--revert", m.reverted)
	}
	m.before = m.files(t)
	if m.bucket != nil {
		m.bucket.Requests.Store(0)
	}
	noError(t, json.Unmarshal(mustRun(t, exitOK, "apply", m.plan, "--output", "json"), &m.result))
	m.after = m.files(t)
	m.steps = max(len(m.after)-len(m.before), len(m.before)-len(m.after))
	if m.bucket != nil {
		m.steps = int(m.bucket.Requests.Load())
	} else if m.to == "delta" && kind != "revert" {
		m.steps *= 2 // each commit is a temporary file first
	}
	m.reset(t)
	return m
}

func (m *migration) approvedPlan(t *testing.T, args ...string) {
	m.plan = filepath.Join(t.TempDir(), "plan.json")
	mustRun(t, exitOK, append([]string{"plan", "--out", m.plan}, args...)...)
	data, err := os.ReadFile(m.plan)
	noError(t, err)
	plan, err := plans.Parse(data)
	noError(t, err)
	for _, code := range plans.Codes(plan.OpenDecisions()) {
		mustRun(t, exitOK, "approve", m.plan, "--by", "test", "--accept", code)
	}
}

// files returns both tables' bytes, by path below the root.
func (m *migration) files(t *testing.T) map[string]string {
	files := map[string]string{}
	if m.bucket != nil {
		for _, key := range m.bucket.Keys("t/") {
			files[strings.TrimPrefix(key, "t/")] = string(m.bucket.Data(key))
		}
		return files
	}
	noError(t, fs.WalkDir(os.DirFS(m.root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(m.root, name))
		files[name] = string(data)
		return err
	}))
	return files
}

func differing(a, b map[string]string) (names []string) {
	all := maps.Clone(a)
	maps.Copy(all, b)
	for name := range all {
		x, inA := a[name]
		if y, inB := b[name]; inA != inB || x != y {
			names = append(names, name)
		}
	}
	return names
}

func (m *migration) reset(t *testing.T) {
	for _, name := range differing(m.files(t), m.before) {
		switch data, wanted := m.before[name]; {
		case m.bucket != nil && wanted:
			m.bucket.Put("t/"+name, []byte(data))
		case m.bucket != nil:
			m.bucket.Remove("t/" + name)
		case wanted:
			noError(t, os.WriteFile(filepath.Join(m.root, name), []byte(data), 0o666))
		default:
			noError(t, os.Remove(filepath.Join(m.root, name)))
		}
	}
	if m.reverted != "" {
		m.approvedPlan(t, "--revert", m.reverted) // the files are new to the store
	}
}

// expectFinished requires the very bytes of an undisturbed run, and the source's
// among them. A resumed Delta log may have its checkpoints at other versions.
func (m *migration) expectFinished(t *testing.T, where string) {
	t.Helper()
	now := m.files(t)
	names := differing(now, m.after)
	if len(names) > 0 && m.to == "delta" && len(m.result.Versions) > 0 {
		mustRun(t, exitOK, "verify", "--plan", m.plan)
		names = slices.DeleteFunc(names, func(name string) bool {
			return strings.HasSuffix(name, "/_last_checkpoint") || strings.HasSuffix(name, ".checkpoint.parquet") &&
				(now[name] == "" || m.after[name] == "")
		})
	}
	if len(names) > 0 {
		t.Errorf("%s: these differ from an undisturbed run's: %v", where, names)
	}
}
