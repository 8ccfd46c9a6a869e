package hudi

import (
	"context"
	"path"
	"slices"
)

// Undone implements history.Source. A rollback erases its commit from the
// timeline, and so does archiving once the archive is deleted.
func (s *Source) Undone(ctx context.Context, ids []string) (map[string]bool, error) {
	// Listing the table is needed only to explain a commit that is gone.
	timeline := &past{known: map[string]*instant{}}
	isGone := func(id string) bool { return timeline.known[id] == nil }
	if err := s.findCommits(ctx, timeline); err != nil || !slices.ContainsFunc(ids, isGone) {
		return nil, err
	}
	p, err := s.loadPast(ctx)
	if err != nil {
		return nil, err
	}
	undone := map[string]bool{}
	for _, id := range ids {
		if p.known[id] == nil && (p.whole || id >= s.start || s.pending[id] || p.undone[id]) {
			undone[id] = true
		}
	}
	return undone, nil
}

// readUndone returns the commits that active rollbacks and restores name.
func (s *Source) readUndone(ctx context.Context) (map[string]bool, error) {
	undone := map[string]bool{}
	for _, at := range s.undoings {
		data, err := s.readInstant(ctx, at)
		if err != nil {
			return nil, err
		}
		ids, err := parseUndone(data)
		if err != nil {
			return nil, unreadable(at.location, err)
		}
		for _, id := range ids {
			undone[id] = true
		}
	}
	return undone, nil
}

func parseUndone(data []byte) ([]string, error) {
	if len(data) == 0 {
		return nil, nil // Hudi reads such a file as naming nothing; the commit is gone all the same
	}
	var record undoRecord
	err := undoProjection.decodeContainer(data, &record)
	return slices.Concat(record.RolledBack, record.Restored), err
}

type cleanPlan struct {
	Names map[string][]string `avro:"filesToBeDeletedPerPartition"`
	Files map[string][]struct {
		Path string `avro:"filePath"`
	} `avro:"filePathsToBeDeletedPerPartition"`
}

var cleanPlanProjection = newProjection(`{"type":"record","name":"HoodieCleanerPlan","namespace":"org.apache.hudi.avro.model","fields":[
 {"name":"filesToBeDeletedPerPartition","default":null,"type":["null",{"type":"map","values":{"type":"array","items":"string"}}]},
 {"name":"filePathsToBeDeletedPerPartition","default":null,"type":["null",{"type":"map","values":{"type":"array","items":
  {"type":"record","name":"HoodieCleanFileInfo","fields":[{"name":"filePath","default":null,"type":["null","string"]}]}}}]}]}`)

// findPendingCleans goes by names, since plans hold the writer's absolute paths.
func (s *Source) findPendingCleans(ctx context.Context, p *past) error {
	p.beingCleaned = map[string]bool{}
	for _, at := range s.cleanPlans {
		data, err := s.readInstant(ctx, at)
		if err != nil {
			return err
		}
		if len(data) == 0 {
			continue // Hudi discards an empty plan
		}
		var plan cleanPlan
		if err := cleanPlanProjection.decodeContainer(data, &plan); err != nil {
			return unreadable(at.location, err)
		}
		for partition, names := range plan.Names {
			for _, name := range names {
				p.beingCleaned[path.Join(partition, path.Base(name))] = true
			}
		}
		for partition, files := range plan.Files {
			for _, file := range files {
				p.beingCleaned[path.Join(partition, path.Base(file.Path))] = true
			}
		}
	}
	return nil
}
