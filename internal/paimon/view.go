package paimon

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/parallel"
	"github.com/xlate-tables/xlate/internal/parquetfile"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/internal/survey"
)

// view is a group's files as a batch read sees them.
type view struct {
	files []shownFile
	// unseen are those that wait for a compaction.
	unseen []*dataFile
	issues []history.Issue
	// mergedBy is zero unless some files' keys must be read to find their deleted rows.
	mergedBy readRules
}

type shownFile struct {
	*history.File
	data   *dataFile
	vector vectorRef // zero if it has none
	// merged means that its keys may recur in other files, or that it may retract some.
	merged bool
}

// liveRows takes a vector of unknown cardinality to delete more with each byte, so that any change to it shows.
func (f shownFile) liveRows() int64 {
	if f.vector.cardinality == history.Unknown {
		return f.Rows - f.vector.length
	}
	return f.Rows - f.vector.cardinality
}

// isUnseen reports whether batch reads pass over a file. Writers put one in a negative bucket when they postpone choosing one.
func (l *liveFiles) isUnseen(f *dataFile) bool {
	return f.bucket.number < 0 || f.level == 0 && l.schema.rules.skipsLevel0
}

const parquet = "parquet"

// formatOf tells a data file's format from its name, as Paimon does.
func formatOf(name string) string { return strings.ToLower(strings.TrimPrefix(path.Ext(name), ".")) }

func (l *liveFiles) evolutionOf(f *dataFile) evolution {
	e, known := l.evolutions[f.schema]
	if !known {
		e = evolve(f.schema, l.schema)
		l.evolutions[f.schema] = e
	}
	return e
}

// examine asks storage what the views of some groups need to know of their files.
func (l *liveFiles) examine(ctx context.Context, ids []fileID) (err error) {
	var doubtful []*dataFile
	for _, id := range ids {
		for _, listed := range l.groups[id].listings {
			file := listed.file
			if l.isUnseen(file) {
				continue
			}
			if file.path == "" {
				var searched bool
				file.path, searched, err = l.locator.locate(ctx, file)
				if err != nil {
					return err
				}
				file.astray = file.isAstray(searched)
			}
			if !file.idsChecked && l.evolutionOf(file).misnamed != nil {
				doubtful = append(doubtful, file)
			}
		}
	}
	store := l.source.store
	footers := parquetfile.NewFooters(store)
	return parallel.Each(ctx, parquetfile.InFlight(store, l.source.root), len(doubtful), func(ctx context.Context, i int) error {
		footer, err := footers.Read(ctx, doubtful[i].path)
		doubtful[i].idsChecked = true
		doubtful[i].lacksIDs = err == nil && !footer.Layout.HasIDs
		if history.IsLost(err) {
			return nil // whoever reads the file reports that
		}
		return err
	})
}

func (l *liveFiles) viewOf(g *group) view {
	slices.SortFunc(g.listings, func(a, b *listing) int {
		return cmp.Or(strings.Compare(a.file.name, b.file.name), cmp.Compare(a.file.level, b.file.level))
	})
	var v view
	for _, listed := range g.listings {
		file := listed.file
		repeats := len(v.files) > 0 && v.files[len(v.files)-1].Path == file.path
		if repeats || listed.adds > 1 {
			v.issues = append(v.issues, history.ListedTwice(cmp.Or(file.path, file.name)))
		}
		switch {
		case repeats:
		case l.isUnseen(file):
			v.unseen = append(v.unseen, file)
			if file.bucket.number < 0 && l.schema.rules.mergesPostponed {
				v.issues = append(v.issues, survey.SubjectIssue(finding.MergeEngineUnsupported, "postpone.merge-on-read",
					"Readers merge files whose bucket is postponed, such as %s.", file.name))
			}
		case formatOf(file.name) != parquet:
			v.issues = append(v.issues,
				survey.SubjectIssue(finding.FileFormatUnsupported, formatOf(file.name), "%s is not Parquet.", file.path))
		default:
			v.files = append(v.files, l.show(file))
			v.issues = append(v.issues, l.evolutionIssues(file)...)
		}
	}
	if len(v.files) > 0 && v.files[0].data.isKeyed() {
		l.merge(g, &v)
	}
	return v
}

func (l *liveFiles) show(file *dataFile) shownFile {
	shown := shownFile{
		File: &history.File{Path: file.path, Size: file.size, Rows: file.rows, Partition: file.partition},
		data: file, vector: l.vectors[fileID{file.bucket, file.name}],
	}
	if shown.vector.name == "" {
		return shown
	}
	location := storage.Join(l.source.root, "index", shown.vector.name)
	switch {
	case shown.vector.external != "":
		location = l.source.options.Rewriter.Apply(shown.vector.external)
	case l.schema.options.isOn("index-file-in-data-file-dir"):
		location = storage.Join(storage.Dir(file.path), shown.vector.name)
	}
	shown.Deletes = &vector{shown.vector, l.source.store, location}
	return shown
}

func (l *liveFiles) evolutionIssues(file *dataFile) []history.Issue {
	e := l.evolutionOf(file)
	issues := slices.Clip(e.casts)
	if e.misnamed != nil && file.lacksIDs {
		issues = append(issues, survey.ColumnIssue(finding.ColumnUnresolvable, *e.misnamed,
			"has, or had, the name of another column, and %s has no field ids to tell them apart.", file.path))
	}
	if file.isKeyed() != (l.schema.rules.engine != "") || !slices.EqualFunc(file.schema.partition, l.schema.partition, sameID) {
		issues = append(issues, survey.SubjectIssue(finding.FeatureUnsupported, "keys",
			"%s was written under other primary or partition keys than the table now has.", file.path))
	}
	return issues
}

func sameID(a, b *history.Field) bool { return a.ID == b.ID }
