package parquetdir

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/parallel"
	"github.com/xlate-tables/xlate/internal/parquetfile"
	"github.com/xlate-tables/xlate/internal/sparksql"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/internal/survey"
)

// sparkSchemaProperty is where Spark records a file's schema in its own types.
const sparkSchemaProperty = "org.apache.spark.sql.parquet.row.metadata"

// union gathers the columns of files.
type union struct {
	store   storage.Store
	footers *parquetfile.Footers
	// given has the types that the files have no say in, by the top-level column's name in lower case.
	given  map[string]history.Type
	fields []history.Field
	issues []history.Issue
	merged map[*history.Layout]bool
	// origins has the first file that gave each column a type, by the column's key in lower case.
	origins map[string]origin
}

type origin struct {
	path   string
	stored string
}

func newUnion(store storage.Store, given map[string]history.Type) *union {
	return &union{
		store: store, footers: parquetfile.NewFooters(store), given: given,
		merged: map[*history.Layout]bool{}, origins: map[string]origin{},
	}
}

// add reads the files' footers, and merges their schemas in the files' order.
func (u *union) add(ctx context.Context, files []entry) error {
	if len(files) == 0 {
		return nil
	}
	type example struct {
		at     int
		footer *parquetfile.Footer
	}
	var mu sync.Mutex
	examples := map[*history.Layout]example{}
	err := parallel.Each(ctx, parquetfile.InFlight(u.store, files[0].path), len(files), func(ctx context.Context, i int) error {
		footer, err := u.read(ctx, files[i])
		if err != nil {
			return err
		}
		mu.Lock()
		defer mu.Unlock()
		if first, known := examples[footer.Layout]; !u.merged[footer.Layout] && (!known || i < first.at) {
			examples[footer.Layout] = example{i, footer}
		} else {
			footer.Release()
		}
		return nil
	})
	if err != nil {
		return err
	}
	for _, e := range slices.SortedFunc(maps.Values(examples), func(a, b example) int { return a.at - b.at }) {
		if err := u.addFooter(files[e.at].path, e.footer); err != nil {
			return err
		}
	}
	return nil
}

func (u *union) read(ctx context.Context, file entry) (*parquetfile.Footer, error) {
	const changing = "%s was %s while the folder was being read; wait for its writer to finish, then run again"
	footer, err := u.footers.Read(ctx, file.path)
	malformed, isMalformed := errors.AsType[*parquetfile.MalformedError](err)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf(changing, file.path, "deleted")
	case isMalformed:
		return nil, fmt.Errorf(
			"%s: %w; if it is still being written, wait, and otherwise move it out of the folder or start its name with _",
			file.path, malformed.Cause)
	case err == nil && footer.Size != file.size:
		return nil, fmt.Errorf(changing, file.path, "written")
	}
	return footer, err
}

func (u *union) addFooter(path string, footer *parquetfile.Footer) error {
	u.merged[footer.Layout] = true
	recorded, _ := footer.Property(sparkSchemaProperty)
	declared, err := sparksql.ParseSchema(recorded)
	if err != nil {
		declared = nil // Spark too goes by the Parquet schema then
	}
	fields := fieldsOf(footer.Layout.Nodes, declared)
	if name := repeatedName(fields); name != "" {
		return fmt.Errorf("%s has two columns called %s, ignoring case, which Spark cannot tell apart; rewrite the file", path, name)
	}
	for i := range fields {
		if t, given := u.given[strings.ToLower(fields[i].Name)]; given {
			fields[i].Type = t
		}
	}
	u.fields = u.merge(u.fields, fields, history.Column{Field: &history.Field{}}, path)
	if len(u.origins) > history.MaxSchemaFields {
		return fmt.Errorf("with %s, the folder is past the limit of %d columns; give the folder of a single table",
			path, history.MaxSchemaFields)
	}
	return nil
}

func (u *union) merge(into, fields []history.Field, parent history.Column, path string) []history.Field {
	places := placesOf(into)
	for _, field := range fields {
		at, known := places[strings.ToLower(field.Name)]
		if !known {
			at = len(into)
			key := history.ChildKey(parent.Key, strings.ToLower(field.Name))
			into = append(into, history.Field{Key: key, Name: field.Name, Type: history.Type{Kind: history.Void}})
		}
		column := history.Column{Field: &into[at], Path: strings.TrimPrefix(parent.Path+"."+into[at].Name, ".")}
		if u.widen(column, field.Type, path) {
			column.Type.Fields = u.merge(column.Type.Fields, field.Type.Fields, column, path)
		}
	}
	return into
}

// widen makes a column hold a file's type, and reports whether it can.
func (u *union) widen(column history.Column, stored history.Type, path string) bool {
	if column.Type.Kind == history.Void {
		column.Type = stored
		column.Type.Fields = nil
		u.origins[column.Key] = origin{path, stored.String()}
		return true
	}
	if stored.Kind == history.Void || stored.String() == column.Type.String() {
		return true
	}
	first := u.origins[column.Key]
	widened, ok := wider(column.Type, stored)
	code := finding.SchemaConflict
	if ok {
		column.Type = widened
		code = finding.ColumnWidened
	}
	if !slices.ContainsFunc(u.issues, func(i history.Issue) bool { return i.Code == code && i.Subject == column.Path }) {
		u.issues = append(u.issues, survey.ColumnIssue(code, column, "is %s in %s, and %s in %s.", first.stored, first.path, stored, path))
	}
	return ok
}
