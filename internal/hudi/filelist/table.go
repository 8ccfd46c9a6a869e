package filelist

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/limit"
	"github.com/xlate-tables/xlate/internal/storage"
)

// Table is the metadata table of the Hudi table at Root.
type Table struct {
	Store storage.Store
	Root  string
}

// Generation is one commit to the metadata table. Its HFile lists every file of the history up to Head.
type Generation struct {
	Plan string `json:"plan"`
	// Journal is a digest of all that was published with it.
	Journal string `json:"journal"`
	// First and Head are the table's oldest and newest instants, and Instants their number, once that is done.
	First    string `json:"first"`
	Head     string `json:"head"`
	Instants int    `json:"instants"`
	// Erased means that no earlier HFile was kept.
	Erased bool `json:"erased,omitempty"`
	// Reworked names the commits that have had more than one restated form, so that a run which stalled may put back an outdated one.
	Reworked []string `json:"reworked,omitempty"`
	// Properties are the table's, beyond those of hoodie.properties, which never changes.
	Properties map[string]string `json:"properties"`
}

const (
	// FirstGeneration is the number of the instant at which Hudi starts its own metadata tables.
	FirstGeneration = 10

	group           = "files-0000-0"
	generationExtra = "xlate.generation"
)

// Folder holds the whole metadata table.
func (t Table) Folder() string { return storage.Join(t.Root, ".hoodie", "metadata") }

// Timeline is the folder of its commits and its properties.
func (t Table) Timeline() string { return storage.Join(t.Folder(), ".hoodie") }

// Files is the folder of its HFiles.
func (t Table) Files() string { return storage.Join(t.Folder(), "files") }

// CommitOf returns the location of a generation's commit.
func (t Table) CommitOf(generation int) string {
	return storage.Join(t.Timeline(), fmt.Sprintf("%017d.deltacommit", generation))
}

// FileOf returns the location of a generation's HFile.
func (t Table) FileOf(generation int) string {
	return storage.Join(t.Files(), fmt.Sprintf("%s_0-0-0_%017d.hfile", group, generation))
}

var (
	commitName = regexp.MustCompile(`^0{8}(\d{9})\.deltacommit$`)
	fileName   = regexp.MustCompile(`^` + group + `_0-0-0_0{8}(\d{9})\.hfile$`)
)

// Commits lists the committed generations, oldest first, and any instants that xlate did not write.
func (t Table) Commits(ctx context.Context) (generations []int, foreign []string, err error) {
	generations, others, err := t.list(ctx, t.Timeline(), commitName)
	return generations, slices.DeleteFunc(others, func(name string) bool { return name[0] < '0' || name[0] > '9' }), err
}

// Stored lists the generations that have an HFile, oldest first.
func (t Table) Stored(ctx context.Context) ([]int, error) {
	generations, _, err := t.list(ctx, t.Files(), fileName)
	return generations, err
}

func (t Table) list(ctx context.Context, folder string, form *regexp.Regexp) (generations []int, others []string, err error) {
	objects, err := t.Store.List(ctx, folder, storage.Names)
	for _, object := range objects {
		name := storage.Base(object.Location)
		if match := form.FindStringSubmatch(name); match != nil {
			generation, _ := strconv.Atoi(match[1]) // the pattern admits nothing else
			generations = append(generations, generation)
		} else if name != "" {
			others = append(others, name)
		}
	}
	return generations, others, err
}

// Read returns a generation's HFile, and those of its entries that are wanted.
func (t Table) Read(ctx context.Context, generation int, wanted func(Entry) bool) (list List, entries []Entry, err error) {
	data, err := t.Store.Read(ctx, t.FileOf(generation))
	if err != nil {
		return List{}, nil, err
	}
	list, err = Decode(data)
	if err == nil {
		entries, err = list.Select(wanted)
	}
	if err != nil {
		return List{}, nil, t.Damaged(t.FileOf(generation), err)
	}
	return list, entries, nil
}

type commit struct {
	Writes    map[string][]map[string]string `json:"partitionToWriteStats"`
	Extra     map[string]string              `json:"extraMetadata"`
	Operation string                         `json:"operationType"`
}

// EncodeCommit returns the commit that makes a generation's HFile count.
func (t Table) EncodeCommit(number int, generation Generation) []byte {
	described, _ := json.Marshal(generation) // strings and numbers always encode
	file := "files/" + storage.Base(t.FileOf(number))
	data, _ := json.Marshal(commit{
		Writes:    map[string][]map[string]string{"files": {{"fileId": group, "path": file, "partitionPath": "files"}}},
		Extra:     map[string]string{schemaInfo: Schema, generationExtra: string(described)},
		Operation: "BULK_INSERT",
	})
	return data
}

// Generation reads a generation's commit.
func (t Table) Generation(ctx context.Context, number int) (generation Generation, err error) {
	data, err := t.Store.Read(ctx, t.CommitOf(number))
	if err != nil {
		return generation, err
	}
	var record commit
	err = json.Unmarshal(data, &record)
	if err == nil {
		err = json.NewDecoder(strings.NewReader(record.Extra[generationExtra])).Decode(&generation)
	}
	if err != nil {
		return generation, t.Damaged(t.CommitOf(number), err)
	}
	return generation, nil
}

// Damaged is the error for a file of the translation that cannot be read.
func (t Table) Damaged(location string, cause error) error {
	const step = "restore it from a backup, or delete the folder %s and plan again"
	if limit.Refused(cause) {
		return fmt.Errorf("xlate cannot read %s: %w; "+step, location, cause, storage.Dir(t.Folder()))
	}
	return fmt.Errorf("%s: %w: %w; "+step, location, history.ErrDamaged, cause, storage.Dir(t.Folder()))
}
