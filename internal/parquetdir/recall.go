package parquetdir

import (
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/xlate-tables/xlate/internal/copyname"
	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/storage"
)

// recaller restates a translation's versions as the folder's.
type recaller struct {
	*Source
	// originals finds the folder's files by the origins in their copies' names. It is nil until a copy is met.
	originals map[string]string
	// schema is the last one recalled, from target under the stamp partitions.
	schema, target *history.Schema
	partitions     string
	values         map[*folder][]history.PartitionValue
}

func (r *recaller) version(v *history.Version) *history.Version {
	if v.Schema != r.target || v.Stamps[stampPartitions] != r.partitions {
		r.target = v.Schema
		r.partitions = v.Stamps[stampPartitions]
		r.schema = recallSchema(v)
		r.values = map[*folder][]history.PartitionValue{}
		if r.defined != nil && v.Stamps[stampDefinition] == r.definitionSum() {
			r.schema = schemaOf(r.defined.fields, r.keys)
		}
	}
	mark, _ := history.SourceMark(v.Stamps)
	recalled := &history.Version{Mark: mark, Operation: v.Operation, Schema: r.schema, Recalled: true}
	recalled.Issues = slices.DeleteFunc(slices.Clone(v.Issues), func(i history.Issue) bool { return !i.RulesOut() })
	recalled.AfterGap = v.Stamps[history.StampOmitted] != ""
	return recalled
}

// pathOf returns that of the folder's file for which the target lists a file.
func (r *recaller) pathOf(listed string) string {
	name, isCopy := copyname.Parse(storage.Dir(listed), listed)
	if !isCopy || r.record.head.Stamps[history.StampRepaired] == "" || r.find(listed) != nil {
		return listed
	}
	if r.originals == nil {
		r.originals = make(map[string]string, len(r.files))
		for _, e := range r.files {
			r.originals[copyname.Origin(r.table.Location, e.path)] = e.path
		}
	}
	if path, found := r.originals[name.Origin]; found {
		return path
	}
	return copyname.Lost(r.table.Location, name.Origin)
}

// file restates one of the last version's.
func (r *recaller) file(listed *history.File) *history.File {
	file := &history.File{Path: r.pathOf(listed.Path), Size: listed.Size, Rows: history.Unknown}
	present := r.find(file.Path)
	if present != nil && file.Path != listed.Path {
		file.Size = present.size // a copy does not tell the size of its original
	}
	if present != nil && len(listed.Partition) < len(r.schema.Partition) {
		file.Partition = r.valuesOf(present.folder)
		return file
	}
	for _, field := range r.schema.Partition {
		name := history.FindField(r.schema.Fields, field.Key).Name
		if column := fieldNamed(r.target.Fields, name); column != nil {
			value, _ := listed.Constant(column.Key)
			file.Partition = append(file.Partition, history.PartitionValue{PartitionField: field, Value: value})
		}
	}
	return file
}

// valuesOf serves where the target is not partitioned by a column, since its files hold that too.
func (r *recaller) valuesOf(f *folder) []history.PartitionValue {
	if _, known := r.values[f]; !known {
		r.values[f] = nil
		if p, err := r.partition([]entry{{folder: f}}, r.schema); err == nil {
			r.values[f] = p.values[f]
		}
	}
	return r.values[f]
}

// find returns the file that the folder holds at a path, or nil.
func (s *Source) find(path string) *entry {
	at, found := slices.BinarySearchFunc(s.files, path, func(e entry, path string) int { return strings.Compare(e.path, path) })
	if !found {
		return nil
	}
	return &s.files[at]
}

// isIntact reports whether the folder still holds a file as it was at a time.
func (s *Source) isIntact(file *history.File, at time.Time) bool {
	present := s.find(file.Path)
	return present != nil && present.size == file.Size && !present.newerThan(at)
}

// recallHead returns the record's head, whole. The record must be loaded.
func (s *Source) recallHead() *history.Version {
	r := &recaller{Source: s}
	head := r.version(s.record.head)
	head.Whole = true
	for _, listed := range s.record.files {
		head.Added = append(head.Added, r.file(listed))
	}
	slices.SortFunc(head.Added, func(a, b *history.File) int { return strings.Compare(a.Path, b.Path) })
	lost := func(file *history.File) bool { return !s.isIntact(file, head.Time) }
	if at := slices.IndexFunc(head.Added, lost); at >= 0 {
		head.Issues = append(head.Issues, s.lostIssue(head.Added[at].Path))
	}
	return head
}

// recallAll yields every version that the record has.
func (s *Source) recallAll(ctx context.Context) iter.Seq2[*history.Version, error] {
	return func(yield func(*history.Version, error) bool) {
		r := &recaller{Source: s}
		lost := map[string]*history.File{}
		example := ""
		first := true
		for listed, err := range s.record.past(ctx) {
			if err != nil {
				yield(nil, err)
				return
			}
			v := r.version(listed)
			v.Whole = first
			first = false
			for _, file := range listed.Removed {
				v.Removed = append(v.Removed, r.file(file))
				delete(lost, r.pathOf(file.Path))
			}
			for _, file := range listed.Added {
				added := r.file(file)
				v.Added = append(v.Added, added)
				if !s.isIntact(added, v.Time) {
					lost[added.Path] = added
				}
			}
			if example = s.stillLost(lost, example, v.Time); example != "" {
				v.Issues = append(v.Issues, s.lostIssue(example))
			}
			if !yield(v, nil) {
				return
			}
		}
	}
}

// stillLost returns one of some files that is not as it was at a time, or "". A
// target's reader need not show that a file was listed again at the same size.
func (s *Source) stillLost(lost map[string]*history.File, example string, at time.Time) string {
	if file := lost[example]; file != nil && !s.isIntact(file, at) {
		return example
	}
	maps.DeleteFunc(lost, func(_ string, file *history.File) bool { return s.isIntact(file, at) })
	if len(lost) == 0 {
		return ""
	}
	return slices.Min(slices.Collect(maps.Keys(lost)))
}

func (s *Source) lostIssue(path string) history.Issue {
	fate := "has been overwritten"
	if s.find(path) == nil {
		fate = "is no longer in the folder"
	}
	return history.Issue{Code: finding.HistoryVacuumed, Omit: true, Detail: fmt.Sprintf("%s %s.", path, fate)}
}
