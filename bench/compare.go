package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"path/filepath"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/internal/synth"
	"github.com/xlate-tables/xlate/internal/tables"
)

type bench struct {
	config
	// latest holds each tool's last table, which a step may continue.
	latest  map[string]*table
	folders int
}

// result is one workload in one direction. It has no peerRuns if no peer ran.
type result struct {
	direction
	workload
	actions                 int
	xlate, verify, peerRuns runs
	footers                 footerTimes
	floor                   floorTimes
}

// compare returns no result if xlate fails, and one with an error if only the peer does.
func (b *bench) compare(ctx context.Context, d direction, w workload) (*result, error) {
	r := &result{direction: d, workload: w}
	peer, hasPeer := b.peerOf(d, w)
	var peerErr error
	rounds := b.runs
	if w.tenTimes != "" {
		rounds = 1
	}
	for round := range rounds {
		if err := b.runOurs(ctx, r, round == rounds-1); err != nil {
			return nil, fmt.Errorf("%s %s, xlate: %w", d, w, err)
		}
		if !hasPeer || peerErr != nil || round >= b.peerRuns {
			continue
		}
		if c, err := b.runOnce(ctx, peer, d, w); err != nil {
			r.peerRuns = nil
			peerErr = fmt.Errorf("%s %s, %s: %w", d, w, peer.name, err)
		} else {
			r.peerRuns = append(r.peerRuns, c)
		}
	}
	return r, peerErr
}

// runOurs verifies, and reads the footers, in the last round only.
func (b *bench) runOurs(ctx context.Context, r *result, last bool) error {
	ours := b.xlateTool()
	if r.warm {
		ours.sync = b.runWarm
	}
	c, err := b.runOnce(ctx, ours, r.direction, r.workload)
	r.xlate = append(r.xlate, c)
	if err != nil || !last {
		return err
	}
	t := b.latest[xlateName]
	c, err = b.runVerify(ctx, t)
	if err != nil {
		return err
	}
	r.verify = runs{c}
	r.actions = t.summary.FileActions
	if r.hasFloor() {
		r.floor, err = timeFloor(ctx, t, r.workload, b.newFolder())
	}
	if err != nil || r.step {
		return err
	}
	r.footers, err = timeFooters(ctx, t.dir)
	if err != nil {
		return err
	}
	r.footers.read, err = t.footersRead()
	return err
}

func (b *bench) runOnce(ctx context.Context, tool tool, d direction, w workload) (cost, error) {
	t, err := b.tableFor(ctx, tool, d, w)
	if err != nil {
		return cost{}, err
	}
	root, metadata := t.target(tool.icebergRoot)
	before, err := sizeOf(metadata)
	if err != nil {
		return cost{}, err
	}
	c, err := tool.sync(ctx, t)
	t.synced = err == nil
	if err != nil {
		return c, err
	}
	after, err := sizeOf(metadata)
	c.Written = after - before
	log.Printf("%s %s, %s: %.2f s, %.2f s of CPU, %d MB", d, w, tool.name, c.Wall.Seconds(), c.CPU.Seconds(), c.Peak/1e6)
	return c, errors.Join(err, checkTarget(ctx, tables.Ref{Format: d.to, Location: root}, t.summary, tool))
}

// tableFor returns a table that the tool has yet to translate, or to catch up with.
func (b *bench) tableFor(ctx context.Context, tool tool, d direction, w workload) (t *table, err error) {
	spec := synth.Spec{Format: d.from, Commits: max(w.commits/b.shrink, 1), FilesPerCommit: w.files, Churn: w.churn}
	if w.oneFile {
		spec.SinglesFrom = spec.Commits
	}
	t = b.latest[tool.name]
	if t == nil || t.direction != d || t.spec != spec {
		t = &table{direction: d, dir: b.newFolder(), spec: spec}
		t.summary, err = synth.Generate(ctx, t.dir, spec)
		if err != nil {
			return nil, err
		}
		b.latest[tool.name] = t
	}
	if !w.step {
		if err := os.RemoveAll(t.planFile()); err != nil {
			return nil, err
		}
		// Deleting it now would slow the file system down for the next run.
		_, metadata := t.target(tool.icebergRoot)
		if err := os.Rename(metadata, b.newFolder()); !errors.Is(err, fs.ErrNotExist) {
			return t, err
		}
		return t, nil
	}
	if !t.synced {
		if _, err := tool.sync(ctx, t); err != nil {
			return nil, err
		}
		t.synced = true
	}
	if w.warm {
		if err := t.warmUp(ctx); err != nil {
			return nil, err
		}
	}
	if w.hasFloor() {
		t.beforeStep = t.inventory()
	}
	spec.Commits = t.summary.Versions + 1
	t.summary, err = synth.Extend(ctx, t.dir, spec, t.summary.Versions)
	return t, err
}

func (b *bench) newFolder() string {
	b.folders++
	return filepath.Join(b.dir, fmt.Sprint("t", b.folders))
}

// checkTarget reads a translation back, and holds it against what the generator wrote.
func checkTarget(ctx context.Context, ref tables.Ref, want synth.Summary, writer tool) error {
	// The action's snapshot log names only its last snapshot. The verifier's reading finds the rest.
	target, err := tables.Open(ctx, storage.New(), ref, tables.Options{Independent: writer.name == actionName})
	if err != nil {
		return err
	}
	var versions, files int
	var size int64
	for v, err := range target.Versions(ctx, history.Scan{}) {
		if err != nil {
			return err
		}
		versions++
		files += len(v.Added) - len(v.Removed)
		for _, file := range v.Added {
			size += file.Size
		}
		for _, file := range v.Removed {
			size -= file.Size
		}
	}
	if files != want.LiveFiles || size != want.LiveBytes || writer.wholeHistory && versions != want.Versions {
		return fmt.Errorf("%s has %d versions and %d files of %d bytes; the source has %d, %d and %d",
			ref, versions, files, size, want.Versions, want.LiveFiles, want.LiveBytes)
	}
	return nil
}
