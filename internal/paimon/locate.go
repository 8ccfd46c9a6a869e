package paimon

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/limit"
	"github.com/xlate-tables/xlate/internal/parallel"
	"github.com/xlate-tables/xlate/internal/storage"
)

// locator finds data files. A manifest gives a file's partition, but not the folder's name,
// which depends on the writer's language and, for some types, on its Java release and time zone.
type locator struct {
	source *Source
	// listed holds the names in a folder, and searched the locations of the files below one, by their names.
	listed   map[string]map[string]bool
	searched map[string]map[string]string
}

func newLocator(s *Source) *locator {
	return &locator{source: s, listed: map[string]map[string]bool{}, searched: map[string]map[string]string{}}
}

// locate returns a file's location or, if it is gone, a place where it may have been. It reports whether a search found it.
func (l *locator) locate(ctx context.Context, file *dataFile) (_ string, searched bool, _ error) {
	if file.external != "" {
		return l.source.options.Rewriter.Apply(file.external), false, nil
	}
	folder := l.dataFolder(file.schema.options)
	doubted := false
	for i, partition := range file.partition {
		name := spell(file.schema, file.schema.partition[i], partition.Value)
		if !doubted {
			sure, err := l.isSure(ctx, folder, name)
			doubted = !sure
			if err == nil && doubted {
				err = l.search(ctx, folder)
			}
			if found := l.searched[folder][file.name]; err != nil || doubted && found != "" {
				return found, true, err
			}
		}
		folder = storage.Join(folder, name.java)
	}
	return storage.Join(folder, "bucket-"+strconv.FormatInt(file.bucket.number, 10), file.name), false, nil
}

// entropyFolders are those that the strategy entropy-inject puts below a bucket's.
var entropyFolders = regexp.MustCompile(`(/[01]{4}){3}/[01]{8}$`)

// isAstray reports whether a located file's path may be another bucket's too. Any other path spells out its own partition and bucket.
// Searched means that the path comes from a listing, and not from the manifest alone.
func (f *dataFile) isAstray(searched bool) bool {
	if f.external == "" {
		return searched
	}
	var java, python string
	for i, partition := range f.partition {
		name := spell(f.schema, f.schema.partition[i], partition.Value)
		java += "/" + name.java
		python += "/" + name.python
	}
	folder, named := strings.CutSuffix(f.path, "/"+f.name)
	folder = entropyFolders.ReplaceAllString(folder, "")
	bucket := fmt.Sprint("/bucket-", f.bucket.number)
	return !named || !strings.HasSuffix(folder, java+bucket) && !strings.HasSuffix(folder, python+bucket)
}

func (l *locator) dataFolder(o options) string {
	folder := o["data-file.path-directory"]
	if storage.IsAbsolute(storage.Canonical(folder)) {
		return l.source.options.Rewriter.Apply(folder)
	}
	return storage.Canonical(storage.Join(l.source.root, folder))
}

// folderName is one level of a partition's folders, as each of Paimon's libraries names it.
type folderName struct {
	// python is empty if java is only a guess.
	java, python string
}

func isBlank(text string) bool { return strings.Trim(text, " \t\r\n") == "" }

func (s *tableSchema) nullFolder() string {
	return cmp.Or(s.options["partition.default-name"], "__DEFAULT_PARTITION__")
}

func spell(schema *tableSchema, field *history.Field, value history.Value) folderName {
	named := func(java, python string) folderName {
		return folderName{escape(field.Name) + "=" + escape(java), field.Name + "=" + python}
	}
	switch kind := field.Type.Kind; {
	case value.IsNull() || kind == history.String && isBlank(value.Bytes()):
		return named(schema.nullFolder(), schema.nullFolder())
	case kind == history.String && strings.TrimSpace(value.Bytes()) != "" && value.Bytes()[0] >= ' ':
		return named(value.Bytes(), value.Bytes())
	case schema.declared[field.Key].isInteger():
		return named(value.Format(field.Type), value.Format(field.Type))
	case kind == history.Boolean:
		return named(value.Format(field.Type), []string{"False", "True"}[value.Int()])
	case kind == history.Date:
		const secondsPerDay = 86_400
		day := time.Unix(value.Int()*secondsPerDay, 0).UTC().Format(time.DateOnly)
		if schema.options.get("partition.legacy-name") == "false" {
			return named(day, day)
		}
		return named(strconv.FormatInt(value.Int(), 10), day)
	default:
		return folderName{java: named(value.Format(field.Type), "").java}
	}
}

// escape spells a name as Paimon's Java library does in a path.
func escape(text string) string {
	var out strings.Builder
	for i := range len(text) {
		if c := text[i]; c < ' ' || strings.IndexByte("\"#%'*/:=?\\\x7f{}[]^", c) >= 0 {
			fmt.Fprintf(&out, "%%%02X", c)
		} else {
			out.WriteByte(c)
		}
	}
	return out.String()
}

// isSure reports whether a partition's files can only be under Java's name for it.
func (l *locator) isSure(ctx context.Context, parent string, name folderName) (bool, error) {
	if name.python == "" || name.python == name.java {
		return name.python != "", nil
	}
	if l.listed[parent] == nil {
		objects, err := l.source.store.List(ctx, parent, storage.Names)
		if err != nil {
			return false, err
		}
		l.listed[parent] = make(map[string]bool, len(objects))
		for _, object := range objects {
			l.listed[parent][storage.Base(object.Location)] = true
		}
	}
	first, _, _ := strings.Cut(name.python, "/") // pypaimon escapes nothing
	return !l.listed[parent][first], nil
}

// search lists the partitions below a folder, once. A data file's name is unique in its table.
func (l *locator) search(ctx context.Context, top string) error {
	if l.searched[top] != nil {
		return nil
	}
	store := l.source.store
	found := map[string]string{}
	level := []string{top}
	for depth := 0; len(level) > 0 && depth <= limit.FolderDepth; depth++ {
		var next []string
		list := func(ctx context.Context, i int) ([]storage.Object, error) {
			return store.List(ctx, level[i], storage.Names)
		}
		for objects, err := range parallel.Ordered(ctx, store.Parallelism(top), len(level), list) {
			if err != nil {
				return err
			}
			for _, object := range objects {
				name := storage.Base(object.Location)
				inBucket := strings.HasPrefix(storage.Base(storage.Dir(object.Location)), "bucket-")
				switch {
				case object.IsDir && (depth > 0 || strings.Contains(name, "=")):
					next = append(next, object.Location)
				case !object.IsDir && inBucket && found[name] != "":
					return fmt.Errorf("%s and %s have one name, and the manifests do not say which is the table's; move the other away",
						found[name], object.Location)
				case !object.IsDir && inBucket && formatOf(name) == parquet:
					found[name] = object.Location
				}
			}
		}
		level = next
	}
	l.searched[top] = found
	return nil
}
