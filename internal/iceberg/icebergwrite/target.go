// Package icebergwrite writes a history as an Iceberg table.
package icebergwrite

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/iceberg"
	"github.com/xlate-tables/xlate/internal/limit"
	"github.com/xlate-tables/xlate/internal/storage"
)

// Pointer says which metadata file is a table's current one.
type Pointer interface {
	// Ref is the table reference that opens the table.
	Ref() string
	// Current returns the current metadata file, or "" if there is no table.
	Current(ctx context.Context) (string, error)
	// Swap writes metadata and makes it current in place of base, once every
	// staged file is durable. If someone else did so first, the error wraps fs.ErrExist.
	Swap(ctx context.Context, base string, metadata []byte) error
	// Unswap makes previous, or no table if it is "", current again, and
	// deletes the file current.
	Unswap(ctx context.Context, current, previous string) error
	// Settle finishes a Swap to current that may have been cut short.
	Settle(ctx context.Context, current string) error
}

// Target is an Iceberg table as a history.Target.
type Target struct {
	store   storage.Store
	pointer Pointer
	// location is a path-based table's own, or else the source's root. Dir holds the metadata.
	location, dir string
	// newLocation is what a new table records, if that is not location.
	newLocation string
	// loaded is what State last read. Begin takes it over.
	loaded *loadedMetadata
	// published is what a writer last published, which load need not parse again.
	published    *metadata
	publishedSum [sha256.Size]byte
	shared       iceberg.SharedStamps
	// served means that a catalog's server writes every metadata file but the first.
	served bool
}

type loadedMetadata struct {
	*metadata
	file, token string
	sum         [sha256.Size]byte
	size        int
}

// NewTarget returns the path-based table at a location.
func NewTarget(store storage.Store, location string) *Target {
	return &Target{store: store, pointer: pathPointer{store, location}, location: location, dir: storage.Join(location, "metadata")}
}

// Abilities implements history.Target.
func (t *Target) Abilities() history.Abilities {
	return history.Abilities{DropsVersions: true, RetiresAnyVersion: true, ColumnSizes: true}
}

// Steps implements history.Target.
func (t *Target) Steps() []string { return nil }

// Ref implements history.Target.
func (t *Target) Ref() string { return t.pointer.Ref() }

// Folder implements history.Target.
func (t *Target) Folder() string { return storage.Dir(t.dir) }

// CopyFolder implements history.Target.
func (t *Target) CopyFolder() string { return deletesBeside(t.dir) }

func (t *Target) load(ctx context.Context, file string) (*loadedMetadata, error) {
	data, err := t.store.Read(ctx, file)
	if err != nil {
		return nil, err
	}
	return t.parse(file, data)
}

func (t *Target) parse(file string, data []byte) (_ *loadedMetadata, err error) {
	sum := sha256.Sum256(data)
	loaded := &loadedMetadata{file: file, token: fmt.Sprintf("%s:%.12x", storage.Base(file), sum), sum: sum, size: len(data)}
	if t.published != nil && sum == t.publishedSum {
		loaded.metadata = t.published
		t.published = nil
		return loaded, nil
	}
	data, err = iceberg.Inflate(data)
	if err == nil {
		loaded.metadata, err = parseMetadata(data)
	}
	if err != nil {
		return nil, damaged(file, err)
	}
	return loaded, nil
}

func damaged(file string, cause error) error {
	if limit.Refused(cause) {
		return fmt.Errorf("%s: xlate cannot read this file of the target: %w; plan with --target at a new location", file, cause)
	}
	return fmt.Errorf("%s: the target's metadata is damaged: %w; restore the file, or plan with --target at a new location", file, cause)
}

// State implements history.Target.
func (t *Target) State(ctx context.Context) (*history.TargetState, error) {
	t.loaded = nil
	file, err := t.pointer.Current(ctx)
	if err != nil || file == "" {
		return nil, err
	}
	file, continued, err := t.lookAround(ctx, file)
	if err != nil {
		return nil, err
	}
	t.loaded, err = t.load(ctx, file)
	if err != nil {
		return nil, err
	}
	m := t.loaded
	state := &history.TargetState{
		Token:            m.token,
		MetadataLocation: file,
		Properties:       m.Properties,
		Protocol:         history.Protocol{IcebergVersion: m.FormatVersion},
	}
	state.Location = storage.Canonical(m.Location)
	if history.WrittenByXTable(m.Properties) {
		state.Issues = []history.Issue{history.XTableIssue(t.Ref(), t.beside())}
	}
	if continued != "" && versionOf(file) > 0 {
		state.Issues = append(state.Issues, history.Issue{
			Code:   finding.TargetContinued,
			Detail: fmt.Sprintf("A catalog has written %s, which the table's path does not lead to.", continued),
		})
	}
	head := m.head()
	if head == nil {
		return state, nil
	}
	state.Head = t.written(head)
	if state.Head.Stamps[history.StampSourceVersion] == "" {
		return state, nil
	}
	state.Schema, err = m.currentSchema()
	if err != nil {
		return nil, damaged(file, err)
	}
	state.Issues = append(state.Issues, t.obstacles(m, head)...)
	return state, nil
}

// lookAround lists a path-based table's metadata files. A hint that has fallen behind may not
// lead to the newest, since files in between are deleted. ByCatalog shows that someone
// registered the table in a catalog and wrote to it there, which leaves the hint as it was.
func (t *Target) lookAround(ctx context.Context, hinted string) (newest, byCatalog string, err error) {
	if _, byPath := t.pointer.(pathPointer); !byPath {
		return hinted, "", nil
	}
	files, err := t.metadataFiles(ctx)
	newest = hinted
	for _, file := range files {
		if version := versionOf(file); version == 0 {
			byCatalog = file
		} else if version > versionOf(newest) {
			newest = file
		}
	}
	return newest, byCatalog, err
}

// beside offers another target for the same data files.
func (t *Target) beside() string {
	if _, ok := t.pointer.(pathPointer); ok {
		return storage.Join(t.location, "_iceberg")
	}
	return t.Ref() + "_xlate"
}

func (m *metadata) currentSchema() (*history.Schema, error) {
	current, _ := m.schema(m.CurrentSchemaID)
	schema, err := current.decode()
	if err != nil {
		return nil, err
	}
	if at := slices.IndexFunc(m.Specs, func(s *specJSON) bool { return s.ID == m.DefaultSpecID }); at >= 0 {
		for _, field := range m.Specs[at].Fields {
			schema.Partition = append(schema.Partition, history.PartitionField{Key: fmt.Sprint(field.SourceID), Transform: field.Transform})
		}
	}
	mapping, has := m.Properties[nameMappingProperty]
	if !has && m.Properties[history.PropertyTookBack] != "" {
		return schema, nil // an original needs none
	}
	return schema, json.Unmarshal([]byte(mapping), &schema.Mapping)
}

// obstacles lists why a table whose head xlate wrote cannot be continued.
func (t *Target) obstacles(m *loadedMetadata, head *snapshot) []history.Issue {
	var detail string
	switch recorded := storage.Canonical(m.Location); {
	case recorded != storage.Canonical(t.location) && recorded != storage.Dir(storage.Dir(storage.Canonical(m.file))):
		detail = fmt.Sprintf(
			"The target was written at %s and then copied or moved, so it still lists the files of the old place. "+
				"If that is only another path to this folder, name the table by it.",
			m.Location,
		)
	case head != m.Snapshots[len(m.Snapshots)-1]:
		detail = "Someone rolled the target back, or wrote to a branch of it."
	case head.SchemaID != m.CurrentSchemaID:
		detail = "Someone changed the target's schema."
	case (m.FormatVersion >= 3) != (head.FirstRowID != nil):
		detail = "Someone changed the target's format version."
	default:
		return nil
	}
	return []history.Issue{{Code: finding.RebuildRequired, Detail: detail}}
}

// History implements history.Target.
func (t *Target) History(ctx context.Context) ([]history.Written, error) {
	if t.loaded == nil {
		if state, err := t.State(ctx); state == nil {
			return nil, err
		}
	}
	refs := slices.Sorted(maps.Keys(t.loaded.Refs))
	versions := make([]history.Written, len(t.loaded.Snapshots))
	for i, s := range t.loaded.Snapshots {
		versions[i] = t.written(s)
		for _, name := range refs {
			if name != "main" && t.loaded.Refs[name].SnapshotID == s.ID {
				versions[i].Stamps[history.StampRefs] = strings.TrimPrefix(versions[i].Stamps[history.StampRefs]+", "+name, ", ")
			}
		}
	}
	return versions, nil
}

func formatID(id int64) string { return strconv.FormatInt(id, 10) }

// MayList implements history.Target. Any manifest may list any path.
func (t *Target) MayList(context.Context, []string) (bool, error) { return true, nil }
