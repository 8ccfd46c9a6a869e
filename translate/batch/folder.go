// Package batch plans, approves, applies and verifies many tables, whose plans share a folder.
//
// The folder holds batch.json, which lists every table; NAME.plan.json for each
// that has a plan; and status/NAME.json, which says how its last planning ended,
// with status/NAME.applied once its plan has been applied.
// Every shard writes the same list and only its own tables' files, so shards
// need no coordination. A plan counts only while its status vouches for it,
// and its shard has run in the newest round, which status/rounds shows.
package batch

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"strings"

	"github.com/xlate-tables/xlate/internal/config"
	"github.com/xlate-tables/xlate/internal/connect"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate/internal/planfolder"
)

const (
	indexFile    = planfolder.BatchIndex
	statusFolder = "status"
	planSuffix   = ".plan.json"
	planAgain    = "plan the batch again"
)

// index is batch.json.
type index struct {
	FormatVersion string `json:"format_version"`
	// CatalogConfig is the path of XTable's catalog file. Its content may be secret, and is not copied.
	CatalogConfig string  `json:"catalog_config,omitempty"`
	Origin        *origin `json:"origin,omitempty"`
	Tables        []entry `json:"tables"`

	// Reverts is the folder whose plans these take back.
	Reverts string `json:"reverts,omitempty"`
	// Former lists the targets that the sources had under earlier configs.
	Former []place `json:"former_targets,omitempty"`
}

type entry struct {
	Name   string `json:"name"`
	Source string `json:"source"`
	To     string `json:"to"`
	Target string `json:"target,omitempty"`
	// Request digests all that the config says about the table.
	Request string `json:"request"`
}

// record is a file under status/.
type record struct {
	Request string `json:"request"`
	// Plan and Target are the plan's checksum and target, if planning succeeded.
	Plan   string `json:"plan,omitempty"`
	Target string `json:"target,omitempty"`
	// Status and Detail say why there is no plan.
	Status Status `json:"status,omitempty"`
	Detail string `json:"detail,omitempty"`
	// Source is set where the entry names only a file.
	Source string `json:"source,omitempty"`
}

func (t *Table) lacksPlan(r record) {
	t.Status = r.Status
	t.Detail = r.Detail
	t.Source = cmp.Or(r.Source, t.Source)
}

var safeName = regexp.MustCompile(`^[a-z0-9_-]+$`)

func entryOf(table config.Table) entry {
	return entry{
		Name: table.Name(), Source: table.Source, To: table.To, Target: table.Destination,
		Request: config.Digest(table.Fingerprint()),
	}
}

// IsFolder tells a folder of plans from a plan file.
func IsFolder(location string) bool {
	location = storage.Canonical(location)
	if !storage.IsLocal(location) {
		return !strings.HasSuffix(location, ".json")
	}
	info, err := os.Stat(location)
	return err == nil && info.IsDir()
}

// Folder is a folder of plans, on a disk or in an object store.
type Folder struct {
	store *storage.Confined
	// given is the location as the user typed it.
	given, location string
	index           index
	// loose means that the folder has no list: its plans were made one by one.
	loose bool
	// strays are plan files that the list does not have.
	strays []string
	// picking is nil for the whole folder.
	picking *picking
}

func newFolder(ctx context.Context, dir string) (*Folder, error) {
	files, err := planfolder.Open(connect.Ensure(ctx), dir)
	if err != nil {
		return nil, err
	}
	return &Folder{store: files.Store, given: dir, location: files.Location}, nil
}

// Open reads a folder's list of tables. Without a list, each JSON file is a plan.
func Open(ctx context.Context, dir string) (*Folder, error) {
	f, err := newFolder(ctx, dir)
	if err != nil {
		return nil, err
	}
	objects, err := f.store.List(ctx, f.location, storage.SizesAndTimes)
	if err != nil {
		return nil, err
	}
	err = f.readIndex(ctx)
	if errors.Is(err, fs.ErrNotExist) {
		return f, f.listLoose(objects)
	}
	listed := f.names()
	for _, object := range objects {
		if name, isPlan := strings.CutSuffix(storage.Base(object.Location), planSuffix); isPlan && !listed[name] {
			f.strays = append(f.strays, name+planSuffix)
		}
	}
	return f, err
}

func (f *Folder) names() map[string]bool {
	names := map[string]bool{}
	for _, e := range f.index.Tables {
		names[e.Name] = true
	}
	return names
}

func (f *Folder) readIndex(ctx context.Context) error {
	location := storage.Join(f.location, indexFile)
	if err := f.readJSON(ctx, location, &f.index); err != nil {
		return err
	}
	if version := f.index.FormatVersion; version != "" && version != plans.FormatVersion {
		return fmt.Errorf("%s has format version %q, and this xlate reads version %s; upgrade xlate", location, version, plans.FormatVersion)
	}
	valid := len(f.index.Tables) > 0 && len(f.names()) == len(f.index.Tables)
	for _, e := range f.index.Tables {
		valid = valid && safeName.MatchString(e.Name)
	}
	if !valid {
		return fmt.Errorf("%s is not a list of tables that xlate wrote; %s", location, planAgain)
	}
	return nil
}

func (f *Folder) listLoose(objects []storage.Object) error {
	f.loose = true
	for _, object := range objects {
		switch name := storage.Base(object.Location); {
		case object.IsDir && name == statusFolder:
			return fmt.Errorf("%s has lost its %s, which lists its tables; %s", f.given, indexFile, planAgain)
		case !object.IsDir && strings.HasSuffix(name, ".json") && !strings.HasPrefix(name, "."):
			f.index.Tables = append(f.index.Tables, entry{Name: name})
		}
	}
	if len(f.index.Tables) == 0 {
		return fmt.Errorf("%s holds no plan; give the folder into which a batch was planned", f.given)
	}
	return nil
}

func (f *Folder) planFile(e entry) string {
	if f.loose {
		return e.Name
	}
	return e.Name + planSuffix
}

func (f *Folder) planLocation(e entry) string { return storage.Join(f.location, f.planFile(e)) }

func (f *Folder) recordLocation(e entry) string {
	return storage.Join(f.location, statusFolder, e.Name+".json")
}

func (f *Folder) readJSON(ctx context.Context, location string, value any) error {
	data, err := f.store.Read(ctx, location)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), value); err != nil {
		return fmt.Errorf("%s is damaged (%w); %s", location, err, planAgain)
	}
	return nil
}

func (f *Folder) write(ctx context.Context, location string, value any) error {
	return f.files().Write(ctx, location, value)
}

func (f *Folder) withPlanLocked(ctx context.Context, e entry, work func() error) error {
	return f.files().WithLock(ctx, f.planLocation(e), work)
}

func (f *Folder) files() planfolder.Folder {
	return planfolder.Folder{Store: f.store, Location: f.location}
}

func (f *Folder) readPlan(ctx context.Context, e entry) (*plans.Plan, error) {
	return f.readPlanAt(ctx, f.planLocation(e))
}

func (f *Folder) readPlanAt(ctx context.Context, location string) (*plans.Plan, error) {
	data, err := f.store.Read(ctx, location)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s is gone; %s", location, planAgain)
	} else if err != nil {
		return nil, err
	}
	plan, err := plans.Parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", location, err)
	}
	return plan, nil
}

func (f *Folder) checkVouched(e entry, plan *plans.Plan, r record) error {
	if plan.Checksum != r.Plan {
		return fmt.Errorf("%s is %w: it is not the plan that the batch made; %s", f.planLocation(e), plans.ErrStale, planAgain)
	}
	return nil
}

// recordIn is readRecord for a table that the newest round has planned. Any other counts as a failure.
func (f *Folder) recordIn(ctx context.Context, runs rounds, e entry) record {
	if lack := runs.lack(e.Name); lack != "" {
		return record{Status: Failed, Detail: lack}
	}
	return f.readRecord(ctx, e)
}

// readRecord says how a table's last planning ended. One that is missing, or is for another config, counts as a failure.
func (f *Folder) readRecord(ctx context.Context, e entry) record {
	var r record
	switch err := f.readJSON(ctx, f.recordLocation(e), &r); {
	case errors.Is(err, fs.ErrNotExist):
		return record{Status: Failed, Detail: "it has not been planned: its shard did not run, or was cut short; " + planAgain}
	case err != nil:
		return record{Status: Failed, Detail: err.Error()}
	case r.Request != e.Request:
		return record{Status: Failed, Detail: "it has not been planned since its entry in the config changed; " + planAgain}
	case r.Plan == "" && r.Status != Blocked && r.Status != Stale && r.Status != Current:
		r.Status = Failed
	}
	return r
}
