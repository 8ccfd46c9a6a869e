package icebergwrite

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/xlate-tables/xlate/internal/catalog"
	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/iceberg"
	"github.com/xlate-tables/xlate/internal/storage"
)

// Original is an Iceberg table that another program made. It only gains snapshots, with the schemas and specs that they need.
type Original struct {
	*Target
	// entry is nil for a table without a catalog.
	entry *catalogPointer
	// Obstacle is what its opener found against continuing it.
	Obstacle string
	// Layout is what State last found.
	Layout Layout
}

// Layout is what an original's metadata says that a later schema must fit.
type Layout struct {
	LastColumnID int32
	// Pinned says what needs a column, by its id, such as "a sort order". Identifiers must stay required too.
	Pinned      map[int32]string
	Identifiers []int
	// Partition holds the default spec's fields, by their columns' ids.
	Partition []history.PartitionField
	// PartitionNames gives, for each name of a partition field, the id of the one column that may share it, or history.NoID.
	PartitionNames map[string]int32
}

// NewOriginal returns the table in a folder. Owner, if it is not nil, has it under the name.
func NewOriginal(store storage.Store, location string, owner *catalog.Opened, name catalog.Name) *Original {
	o := &Original{Target: NewTarget(store, location)}
	if owner != nil {
		o.entry = &catalogPointer{target: o.Target, catalog: owner, name: name}
		o.pointer = o.entry
	}
	return o
}

// Abilities implements history.Target.
func (o *Original) Abilities() history.Abilities { return history.Abilities{ColumnSizes: true} }

// State implements history.Target.
func (o *Original) State(ctx context.Context) (*history.TargetState, error) {
	o.loaded = nil
	if o.Obstacle != "" {
		return &history.TargetState{Issues: []history.Issue{{Code: finding.WayBackUnsupported, Detail: o.Obstacle}}}, nil
	}
	file, err := o.pointer.Current(ctx)
	if err != nil || file == "" {
		return nil, err
	}
	m, err := o.load(ctx, file)
	if err != nil {
		return nil, err
	}
	o.loaded = m
	state := &history.TargetState{
		Token: m.token, MetadataLocation: file, Location: storage.Canonical(m.Location), Properties: m.Properties,
		Protocol: history.Protocol{IcebergVersion: m.FormatVersion},
	}
	obstacle, err := o.obstacle(ctx, m)
	if err != nil || obstacle != "" {
		state.Issues = []history.Issue{{Code: finding.WayBackUnsupported, Detail: obstacle}}
		return state, err
	}
	if head := m.head(); head != nil {
		state.Head = o.written(head)
		if head != m.Snapshots[len(m.Snapshots)-1] || head.SchemaID != m.CurrentSchemaID {
			state.Head.Stamps = nil // someone has rolled it back, or written a branch or a schema
		}
	}
	if n := len(m.SnapshotLog); n > 0 {
		state.Head.Time = time.UnixMilli(max(m.SnapshotLog[n-1].Timestamp, state.Head.Time.UnixMilli())).UTC()
	}
	if err := o.describe(m, state); err != nil {
		return nil, damaged(file, err)
	}
	return state, nil
}

func (o *Original) obstacle(ctx context.Context, m *loadedMetadata) (string, error) {
	specs, err := loadSpecs(m.metadata)
	if err != nil {
		return "", damaged(m.file, err)
	}
	newest, continued, err := o.lookAround(ctx, m.file)
	switch {
	case continued != "":
		return fmt.Sprintf("A catalog has written %s. Name the table by its catalog, as catalog://NAME/namespace.table.", continued), err
	case m.FormatVersion < 2:
		return fmt.Sprintf("%s has format version 1. Set its property format-version to 2, which adds no version, and plan again.", o.Ref()), err
	case newest != m.file:
		return fmt.Sprintf("The version hint of %s does not lead to %s. Correct the hint.", o.Ref(), newest), err
	case len(specs.all) < len(m.Specs):
		return o.Ref() + " has a partition spec whose manifests xlate cannot write, such as one by the value of a UUID.", err
	case m.Properties["encryption.key-id"] != "":
		return o.Ref() + " is encrypted.", err
	case history.WrittenByXTable(m.Properties):
		return fmt.Sprintf("Apache XTable keeps %s in step with another table.", o.Ref()), err
	default:
		return "", err
	}
}

// describe fills in the state's schema, and the layout.
func (o *Original) describe(m *loadedMetadata, state *history.TargetState) error {
	current, found := m.schema(m.CurrentSchemaID)
	if !found {
		return errors.New("it lacks its current schema")
	}
	var err error
	state.Schema, err = current.decode()
	if err != nil {
		return err
	}
	state.Schema.Mapping, err = m.nameMapping()
	if err != nil {
		return err
	}
	o.Layout = Layout{
		LastColumnID: m.LastColumnID, Identifiers: current.Identifiers, Pinned: map[int32]string{}, PartitionNames: map[string]int32{},
	}
	for _, id := range current.Identifiers {
		o.Layout.Pinned[int32(id)] = "an identifier field"
	}
	var orders []struct {
		ID     int         `json:"order-id"`
		Fields []specField `json:"fields"`
	}
	if err := json.Unmarshal(m.SortOrders, &orders); err != nil {
		return err
	}
	for _, order := range orders {
		for i := 0; order.ID == m.DefaultSortOrderID && i < len(order.Fields); i++ {
			o.Layout.Pinned[order.Fields[i].SourceID] = "in the sort order"
		}
	}
	for _, spec := range m.Specs {
		for _, field := range spec.Fields {
			o.Layout.addPartitionField(field, spec.ID == m.DefaultSpecID)
		}
	}
	return nil
}

func (l *Layout) addPartitionField(field specField, isDefault bool) {
	l.Pinned[field.SourceID] = "in a partition spec"
	if !isDefault {
		return
	}
	l.PartitionNames[field.Name] = history.NoID
	if field.Transform == history.Identity || field.Transform == "void" {
		l.PartitionNames[field.Name] = field.SourceID
	}
	l.Partition = append(l.Partition, history.PartitionField{Key: formatID(int64(field.SourceID)), Transform: field.Transform})
}

// Defaulted lists the ids of the current schema's columns that have an initial default.
func (o *Original) Defaulted() ([]int32, error) {
	fields, err := parseOriginalFields(o.loaded.metadata)
	var ids []int32
	for id, field := range fields {
		if field["initial-default"] != nil {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids, err
}

// History implements history.Target.
func (o *Original) History(ctx context.Context) ([]history.Written, error) {
	if _, err := o.State(ctx); err != nil || o.loaded == nil {
		return nil, err
	}
	return o.Target.History(ctx)
}

// Sweep implements history.Target. It takes only temporary files.
func (o *Original) Sweep(ctx context.Context) { storage.Sweep(ctx, o.store, o.dir, nil) }

// Revert implements history.Target. The metadata file from before the plan, which is the table's own, becomes current again.
func (o *Original) Revert(ctx context.Context, revert history.Revert) (history.Reverted, error) {
	var removed history.Reverted
	state, err := o.State(ctx)
	if err != nil {
		return removed, err
	}
	if state == nil || len(state.Issues) > 0 || revert.Before == "" {
		return removed, fmt.Errorf("%s is no longer a table that the plan could continue: %w", o.Ref(), history.ErrBuiltOn)
	}
	current := o.loaded
	survivor, err := o.beforePlan(ctx, current, revert)
	if err != nil {
		return removed, err
	}
	files, err := o.filesOf(ctx, revert.Plan, survivor.LastSequenceNumber)
	if err == nil && o.entry != nil {
		var unnamed []string
		unnamed, err = (&CatalogTarget{SpelledTarget: SpelledTarget{Target: o.Target}}).unnamedMetadata(ctx, revert)
		files = append(files, unnamed...)
	}
	removed.Files = storage.CountLasting(files, hintName)
	if survivor != current {
		removed.Files++
		removed.Commit = current.file
		removed.Versions = int(current.LastSequenceNumber - survivor.LastSequenceNumber)
	}
	if err != nil || revert.DryRun {
		return removed, err
	}
	if survivor != current {
		err = o.pointer.Unswap(ctx, current.file, survivor.file)
	}
	if err == nil {
		err = o.deleteAll(ctx, files)
	}
	return removed, err
}

// beforePlan returns the metadata on which a plan built, if nothing but that plan has followed it.
func (o *Original) beforePlan(ctx context.Context, current *loadedMetadata, revert history.Revert) (*loadedMetadata, error) {
	if current.token == revert.Before {
		return current, nil
	}
	builtOn := fmt.Errorf("the newest commit of %s, %s, is not the plan's: %w", o.Ref(), storage.Base(current.file), history.ErrBuiltOn)
	n := len(current.MetadataLog)
	head := current.head()
	if n == 0 || head == nil || head.summary()[history.StampPlan] != revert.Plan {
		return nil, builtOn
	}
	name := storage.Base(current.MetadataLog[n-1].File)
	if !sameFile(name, revert.Before) {
		return nil, builtOn
	}
	previous, err := o.load(ctx, storage.Join(o.dir, name))
	if err == nil && previous.token != revert.Before {
		return nil, builtOn
	}
	return previous, err
}

// headFiles reads the live files as the table's readers do, by their locations.
func (o *Original) headFiles(ctx context.Context, file string) (map[string]*history.File, error) {
	source, err := iceberg.OpenMetadata(ctx, o.store, storage.Canonical(file), iceberg.Options{})
	if err != nil {
		return nil, err
	}
	files := map[string]*history.File{}
	scan := history.Scan{From: source.Table().Head, SkipStats: true, Visit: func(file *history.File) { files[file.Path] = new(*file) }}
	for _, err := range source.Versions(ctx, scan) {
		return files, err
	}
	return files, nil
}
