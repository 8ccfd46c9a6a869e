package hudiwrite

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/xlate-tables/xlate/internal/hudi"
	"github.com/xlate-tables/xlate/internal/hudi/filelist"
	"github.com/xlate-tables/xlate/internal/storage"
)

// journal is all that one generation publishes. Instants are times, so no two rivals need
// claim the same name. They claim the journal's instead, and whoever finds one finishes it.
type journal struct {
	Generation int
	Plan       string
	// After is the instant that the commits follow, and Table a new table's hoodie.properties.
	After, Table string
	// Follows is the digest of the journal before it.
	Follows    string `json:",omitempty"`
	Commits    []*namedCommit
	Properties map[string]string
	// RetireThrough is the newest of the instants that leave the table, if any do.
	RetireThrough string
	// ThenRetireThrough is that of a journal which must follow. One list cannot serve both a head that leaves and its successor.
	ThenRetireThrough string `json:",omitempty"`
}

func (t *Target) journalOf(generation int) string {
	return t.inTimeline(fmt.Sprint(hudi.JournalPrefix, generation))
}

// claim publishes a journal, and then what it holds.
func (t *Target) claim(ctx context.Context, j *journal) (digest string, err error) {
	data, err := t.publishJournal(ctx, j)
	if err != nil {
		return "", err
	}
	return digestOf(data), t.finish(ctx, j, data)
}

func (t *Target) publishJournal(ctx context.Context, j *journal) ([]byte, error) {
	for _, c := range j.Commits {
		c.sort()
	}
	data, _ := json.Marshal(j) // strings and numbers always encode
	return data, t.store.Publish(ctx, storage.AtOnce, storage.File{Location: t.journalOf(j.Generation), Data: data})
}

// settled finishes what other runs have claimed, and returns what the folder then holds.
func (t *Target) settled(ctx context.Context) (*contents, error) {
	c, err := t.look(ctx)
	if err != nil || len(c.journals) == 0 {
		return c, err
	}
	for _, generation := range c.journals {
		j, data, err := t.readJournal(ctx, generation)
		if err == nil {
			err = t.finish(ctx, j, data)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
	}
	c, err = t.look(ctx)
	if err == nil && len(c.journals) > 0 {
		return nil, t.overtaken()
	}
	return c, err
}

func (t *Target) readJournal(ctx context.Context, generation int) (*journal, []byte, error) {
	data, err := t.store.Read(ctx, t.journalOf(generation))
	if err != nil {
		return nil, nil, err
	}
	j := &journal{}
	err = json.Unmarshal(data, j)
	malformed := func(c *namedCommit) bool { return c == nil || c.Writes == nil || !commitName.MatchString(c.Name) }
	if err == nil && (j.Generation != generation || slices.ContainsFunc(j.Commits, malformed)) {
		err = errors.New("it is not a journal that xlate wrote")
	}
	if err != nil {
		return nil, nil, t.list.Damaged(t.journalOf(generation), err)
	}
	return j, data, nil
}

func digestOf(journal []byte) string { return fmt.Sprintf("%x", xxh3.Hash128(journal).Bytes()) }

// finish carries out a journal from wherever an earlier run stopped. Several runs may do so at once.
func (t *Target) finish(ctx context.Context, j *journal, data []byte) error {
	c, err := t.lookWithinGeneration(ctx)
	if err != nil {
		return err
	}
	digest := digestOf(data)
	begun := false
	if c.newest() == j.Generation {
		newest, err := t.list.Generation(ctx, j.Generation)
		if err != nil {
			return err
		}
		begun = newest.Journal == digest
	}
	if !begun && (c.newest() != j.Generation-1 || c.head() != j.After) {
		// It was claimed after another of its number had been finished and deleted.
		return errors.Join(t.overtaken(), t.store.Delete(ctx, t.journalOf(j.Generation)))
	}
	p := &publication{Target: t, journal: j, digest: digest, earlier: c.commits}
	p.earlier = slices.DeleteFunc(p.earlier, func(name string) bool { return instantOf(name) > j.After })
	if !begun {
		err = p.takeOver(ctx)
	}
	if err == nil {
		err = p.run(ctx, begun)
	}
	if err == nil || errors.Is(err, fs.ErrExist) {
		err = cmp.Or(p.lookBack(ctx, err != nil), err)
	}
	if err != nil {
		return err
	}
	if err := t.deleteOldLists(ctx, j.Generation, j.RetireThrough != ""); err != nil {
		return err
	}
	return p.release(ctx)
}

// release deletes the journal. One that must follow is claimed first, so that no crash loses it.
func (p *publication) release(ctx context.Context) error {
	if p.ThenRetireThrough == "" {
		return p.store.Delete(ctx, p.journalOf(p.Generation))
	}
	names := p.names()
	next := &journal{
		Generation: p.Generation + 1, Plan: p.Plan, Properties: p.Properties, Follows: p.digest,
		After: instantOf(names[len(names)-1]), RetireThrough: p.ThenRetireThrough,
	}
	data, err := p.publishJournal(ctx, next)
	if err != nil {
		return err
	}
	if err := p.store.Delete(ctx, p.journalOf(p.Generation)); err != nil {
		return err
	}
	return p.finish(ctx, next, data)
}

// publication is one attempt at a journal.
type publication struct {
	*Target
	*journal
	digest string
	// earlier names the commits that the journal follows.
	earlier []string
	// restated holds those of them that took out a file which now returns.
	restated []*namedCommit
	// emptied is what the list had restated before.
	emptied emptiedGroups
	// reworked becomes the generation's Reworked.
	reworked []string
	// committing means that the attempt came as far as the journal's commits.
	committing bool
}

// run publishes the list before the commits, since readers ignore the entries of an instant that is not committed.
func (p *publication) run(ctx context.Context, begun bool) error {
	if p.retired() == len(p.earlier) && (len(p.Commits) == 0 || p.RetireThrough != "") {
		return p.list.Damaged(p.journalOf(p.Generation), errors.New("it would leave the table without a commit"))
	}
	from := p.Generation - 1
	if begun {
		from = p.Generation
	}
	list, added, err := p.extend(ctx, from)
	if err == nil && p.RetireThrough != "" {
		err = p.restateFirst(ctx)
	}
	if err == nil && !begun {
		err = p.publishList(ctx, list, added)
	}
	for i := 0; err == nil && i < len(p.restated); i++ {
		// Once the journal is gone, a later one may have restated the commit further.
		if _, err = p.store.Stat(ctx, p.journalOf(p.Generation)); err == nil {
			err = p.rewrite(ctx, p.restated[i])
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w (%v)", p.overtaken(), err) //nolint:errorlint // what is gone is no fault of the table
	} else if err != nil {
		return err
	}
	files := make([]storage.File, len(p.Commits))
	for i, c := range p.Commits {
		files[i] = p.fileOf(c)
	}
	p.committing = true
	if err := p.store.Publish(ctx, storage.AtOnce, files...); err != nil {
		return err
	}
	for _, name := range p.earlier[:p.retired()] {
		if err := p.store.Delete(ctx, p.inTimeline(name)); err != nil {
			return err
		}
	}
	return nil
}

// names lists the earlier commits and the journal's.
func (p *publication) names() []string {
	names := slices.Clone(p.earlier)
	for _, c := range p.Commits {
		names = append(names, c.Name)
	}
	return names
}

// retired counts the earlier commits that leave.
func (p *publication) retired() (count int) {
	for count < len(p.earlier) && instantOf(p.earlier[count]) <= p.RetireThrough {
		count++
	}
	return count
}

func (p *publication) publishList(ctx context.Context, earlier filelist.List, added []filelist.Entry) error {
	kept := p.names()[p.retired():]
	list, err := p.encodeList(ctx, earlier, added, instantOf(kept[0]))
	if err != nil {
		return err
	}
	// Another run that has committed the generation goes on to restate the commits from which this list was worked out.
	if _, err := p.store.Stat(ctx, p.list.CommitOf(p.Generation)); !errors.Is(err, fs.ErrNotExist) {
		return cmp.Or(err, p.overtaken())
	}
	var files []storage.File
	if p.Table != "" {
		files = append(files,
			storage.File{Location: p.inTimeline(propertiesFile), Data: []byte(p.Table)},
			storage.File{Location: storage.Join(p.list.Timeline(), propertiesFile), Data: []byte(metadataTableProperties())},
			storage.File{Location: storage.Join(p.list.Files(), partitionMarker), Data: []byte(partitionMarkerText)})
	}
	for _, file := range append(files, storage.File{Location: p.list.FileOf(p.Generation), Data: list}) {
		if err := p.put(ctx, file); err != nil {
			return err
		}
	}
	commit := p.list.EncodeCommit(p.Generation, filelist.Generation{
		Plan: p.Plan, Journal: p.digest, Properties: p.Properties, Erased: p.RetireThrough != "",
		First: instantOf(kept[0]), Head: instantOf(kept[len(kept)-1]), Instants: len(kept), Reworked: among(kept, p.reworked),
	})
	return p.store.Publish(ctx, storage.AtOnce, storage.File{Location: p.list.CommitOf(p.Generation), Data: commit})
}

const (
	partitionMarker     = ".hoodie_partition_metadata"
	partitionMarkerText = "commitTime=00000000000000010\npartitionDepth=1\n"
)

// put writes a file that no commit counts on yet, over any that a revert which was cut short has left.
func (p *publication) put(ctx context.Context, file storage.File) error {
	exists := p.store.Publish(ctx, storage.AtOnce, file)
	if !errors.Is(exists, fs.ErrExist) {
		return exists
	}
	stored, err := p.store.Read(ctx, file.Location)
	if err != nil || file.Location == p.inTimeline(propertiesFile) && !isOwnProperties(stored) {
		return errors.Join(exists, err)
	} else if bytes.Equal(stored, file.Data) {
		return nil
	}
	// After a revert, the file may be that of the plan which has taken the generation's number.
	claimed, err := p.store.Read(ctx, p.journalOf(p.Generation))
	if err != nil || digestOf(claimed) != p.digest {
		return cmp.Or(err, p.overtaken())
	}
	return p.store.Replace(ctx, file.Location, file.Data)
}

// deleteOldLists keeps the one before the newest for the queries that are under way, unless it names what is to be erased.
func (t *Target) deleteOldLists(ctx context.Context, newest int, erased bool) error {
	stored, err := t.list.Stored(ctx)
	if !slices.Contains(stored, newest) {
		return err // a later generation has seen to them, or reverts have made one of them the newest
	}
	for _, generation := range stored {
		if err == nil && (generation < newest-1 || generation < newest && erased) {
			err = t.store.Delete(ctx, t.list.FileOf(generation))
		}
	}
	return err
}
