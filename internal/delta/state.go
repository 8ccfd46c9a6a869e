package delta

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/xlate-tables/xlate/internal/history"
)

// state is a table as of the last commit applied to it.
type state struct {
	*locator
	zone     *time.Location
	allStats bool
	settled  bool // see Source

	protocol   *Protocol
	metadata   *Metadata
	schema     tableSchema
	partitions *partitionParser
	stats      *statsIndex
	issues     []history.Issue // of the protocol and metadata
	live       map[string]liveFile
	// unread counts the live files that a partial scan left out of live, and sum adds up the identities of both.
	unread int
	sum    uint64
	// spellings holds how the log spells the live files whose paths are not plain.
	// Readers take two spellings for two files, so a remove must match its add.
	spellings map[string]string
	// repeats holds the further listings of the live files that have several.
	repeats map[string][]FileAction
	// quiet means that added files are not yet listed in versions.
	quiet bool
	share func(string) string // see history.Scan
}

// liveFile is kept for every file of the table, so it is small.
type liveFile struct {
	size, rows int64
	partition  *partition
	vector     *Vector
}

// file describes a live file, less its statistics.
func (s *state) file(location string, live liveFile) *history.File {
	return new(s.describeFile(location, live))
}

func (s *state) visitLive(visit func(*history.File)) {
	var file history.File
	for location, live := range s.live {
		file = s.describeFile(location, live)
		visit(&file)
	}
}

func (s *state) describeFile(location string, live liveFile) history.File {
	file := history.File{Path: location, Size: live.size, Rows: live.rows, Partition: live.partition.values}
	if live.vector != nil {
		file.Deletes = deletes{s.locator, live.vector, location}
	}
	return file
}

// apply replays a commit, and returns its effect as a version's files.
func (s *state) apply(actions *Actions) (*history.Version, error) {
	v, err := s.applyActions(actions)
	if err == nil && s.metadata.SchemaString == "" && len(s.live) > 0 {
		err = errors.New("the table has data files but no schema")
	}
	return v, s.protocol.explain(err)
}

func (s *state) applyActions(actions *Actions) (*history.Version, error) {
	before := s.partitions
	repartitioned, err := s.applyMetadata(actions)
	if err != nil {
		return nil, err
	}
	v := &history.Version{Schema: s.schema.Schema}
	if !repartitioned && s.appendNew(v, actions.Files) {
		return v, nil
	}
	final, err := s.finalActions(actions.Files)
	if err != nil {
		return nil, err
	}
	for _, action := range final {
		s.dropRepeat(action)
		// An add replaces a live file just as a remove does, if their vectors agree.
		current, ok := s.live[action.location]
		if ok && current.vector.id() == action.vectorID && s.spellings[action.location] == spellingOf(action.Path) {
			s.unlist(action.location)
			delete(s.spellings, action.location)
			v.Removed = append(v.Removed, s.file(action.location, current))
		}
	}
	if repartitioned {
		if err := s.reparsePartitions(v, !s.partitions.sameTypes(before)); err != nil {
			return nil, err
		}
	}
	for _, action := range final {
		if action.Remove {
			continue
		}
		if err := s.add(v, action.location, action.FileAction); errors.Is(err, errLive) {
			s.setAside(action)
		} else if err != nil {
			return nil, fmt.Errorf("the file %s cannot be added: %w", action.Path, err)
		}
	}
	return v, s.promoteRepeats(v)
}

// appendNew is the quick way through the usual commit, which only adds new
// files. With any other it changes nothing, and returns false.
func (s *state) appendNew(v *history.Version, actions []FileAction) bool {
	if slices.ContainsFunc(actions, func(action FileAction) bool { return action.Remove }) {
		return false
	}
	if !s.quiet {
		v.Added = slices.Grow(v.Added, len(actions))
	}
	for i := range actions {
		if location, err := s.locate(&actions[i]); err != nil || s.add(v, location, &actions[i]) != nil {
			for _, added := range actions[:i] {
				location, _ := s.resolve(added.Path) // it resolved when it was added
				s.unlist(location)
			}
			v.Added = nil
			return false
		}
	}
	return true
}

// restart replaces the state with a checkpoint's, and returns the difference.
func (s *state) restart(checkpoint *Actions) (*history.Version, error) {
	before := s.live
	s.repeats = nil
	s.sum = 0
	s.live = make(map[string]liveFile, len(checkpoint.Files))
	v, err := s.apply(checkpoint)
	if err != nil || len(before) == 0 {
		return v, err
	}
	v.Added = slices.DeleteFunc(v.Added, func(file *history.File) bool {
		old, ok := before[file.Path]
		ok = ok && old.vector.id() == s.live[file.Path].vector.id() && slices.Equal(old.partition.values, file.Partition)
		if ok {
			s.live[file.Path] = old
			delete(before, file.Path)
		}
		return ok
	})
	for _, path := range slices.Sorted(maps.Keys(before)) {
		v.Removed = append(v.Removed, s.file(path, before[path]))
	}
	return v, nil
}

// applyMetadata reports whether live files' partition values may now read differently.
func (s *state) applyMetadata(actions *Actions) (bool, error) {
	if actions.Protocol != nil {
		s.protocol = actions.Protocol
	}
	if actions.Metadata != nil {
		s.metadata = actions.Metadata
	}
	if s.protocol == nil || s.metadata == nil {
		return false, errors.New("the table's first version lacks its protocol or metadata")
	}
	if actions.Protocol == nil && actions.Metadata == nil {
		return false, nil
	}
	schema, err := s.metadata.schemaUnder(s.protocol)
	if err != nil {
		return false, err
	}
	schema.ExactTypes = !s.protocol.widensTypes()
	old := s.schema.Schema
	if old != nil && sameSchema(old, schema.Schema) {
		schema.Schema = old
	} else {
		s.partitions = newPartitionParser(schema.Schema, s.zone)
	}
	s.schema = schema
	s.stats = newStatsIndex(schema, s.metadata, s.allStats)
	s.issues = slices.Concat(
		protocolBlockers(s.protocol, s.metadata, s.settled),
		mappingIssues(s.protocol, schema.Schema),
		tableNotes(s.protocol, s.metadata, schema),
	)
	return old != nil && old != schema.Schema && len(old.Partition)+len(schema.Partition) > 0, nil
}

func sameSchema(a, b *history.Schema) bool {
	docs := func(schema *history.Schema) (texts []string) {
		for column := range schema.Columns() {
			texts = append(texts, column.Doc)
		}
		return texts
	}
	return a.Fingerprint() == b.Fingerprint() && a.ExactTypes == b.ExactTypes && slices.Equal(docs(a), docs(b))
}

type resolvedAction struct {
	*FileAction
	location, vectorID string
}

// finalActions keeps the last action for each pair of file and deletion vector.
func (s *state) finalActions(actions []FileAction) ([]resolvedAction, error) {
	final := make([]resolvedAction, 0, len(actions))
	indexOf := make(map[[3]string]int, len(actions))
	for i := range actions {
		location, err := s.locate(&actions[i])
		if err != nil {
			return nil, err
		}
		action := resolvedAction{&actions[i], location, actions[i].Vector.id()}
		key := [3]string{location, action.vectorID, spellingOf(action.Path)}
		if at, ok := indexOf[key]; ok {
			final[at] = action
		} else {
			indexOf[key] = len(final)
			final = append(final, action)
		}
	}
	return final, nil
}

var errLive = errors.New("it is already live")

func (s *state) add(v *history.Version, location string, action *FileAction) error {
	if _, ok := s.live[location]; ok {
		return errLive
	}
	if spelling := spellingOf(action.Path); spelling != "" {
		if s.spellings == nil {
			s.spellings = map[string]string{}
		}
		s.spellings[location] = spelling
	} else if s.spellings != nil {
		delete(s.spellings, location)
	}
	partition, err := s.partitions.parse(action.PartitionValues)
	if err != nil {
		return err
	}
	if s.share != nil {
		location = s.share(location)
	}
	rows, stats := s.stats.statsOf(action)
	live := liveFile{action.Size, rows, partition, action.Vector}
	s.live[location] = live
	s.sum += s.identity(location, live.vector)
	if !s.quiet {
		file := s.file(location, live)
		file.Stats = stats
		v.Added = append(v.Added, file)
	}
	return nil
}

func (s *state) unlist(location string) {
	s.sum -= s.identity(location, s.live[location].vector)
	delete(s.live, location)
}

// reparsePartitions updates the files whose values differ under a new
// schema. After a change of type all do, even nulls and zeros.
func (s *state) reparsePartitions(v *history.Version, retyped bool) error {
	changed := map[string]*history.File{}
	for path, current := range s.live {
		partition, err := s.partitions.parse(current.partition.text)
		if err != nil {
			return fmt.Errorf("the file %s does not fit the new schema: %w", path, err)
		}
		if retyped || !slices.Equal(partition.values, current.partition.values) {
			changed[path] = s.file(path, current)
			current.partition = partition
			s.live[path] = current
		}
	}
	for _, old := range history.SortedFiles(changed) {
		v.Removed = append(v.Removed, old)
		v.Added = append(v.Added, s.file(old.Path, s.live[old.Path]))
	}
	return nil
}
