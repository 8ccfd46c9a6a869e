package migrate

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/xlate-tables/xlate/internal/copyname"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/parallel"
	"github.com/xlate-tables/xlate/internal/parquetfile"
	"github.com/xlate-tables/xlate/internal/repair"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/internal/survey"
	"github.com/xlate-tables/xlate/plans"
)

// errNoCopy marks a file that needs a copy, and of which none can be made.
var errNoCopy = errors.New("--repair cannot cure it")

// fileCopy is a data file of the target's own.
type fileCopy struct {
	path string
	// size is known once the file exists.
	size int64
	// lost means that the target lists it, and storage lacks it.
	lost bool
	// layout and parts say what it holds. For an earlier plan's, they are read when they are needed.
	layout *history.Layout
	parts  []string

	// The rest is set for a copy that this plan writes. An original that has a Recipe has no recipe until it is written.
	original       *history.File
	source, target *history.Schema
	recipe         *repair.Recipe
	// dropped holds the rows that it lacks, if the target cannot hide them.
	dropped *roaring64.Bitmap
}

// listing is a live file of the source, and the copy that the target lists in its place, if any.
type listing struct {
	file *history.File
	copy *fileCopy
	// held means that the target has listed the file before.
	held bool
}

// copier follows a plan's versions, and says for each which files the target lists as copies.
type copier struct {
	*repairRules
	plan         *plans.Plan
	base         *history.TargetState
	start        survey.Origin
	root, folder string
	reader       survey.ShapeReader
	shapes       map[string]survey.Shape
	copyFooters  *parquetfile.Footers
	// own holds this plan's copies, by path.
	own map[string]*fileCopy

	// inherited holds the copies that the target lists at the start, by their origins.
	inherited map[string]*fileCopy
	someLost  bool
	// live has the source's files, by path.
	live map[string]listing
	// source and target are the schemas of the last version, and nil before the first.
	source, target *history.Schema
}

func newCopier(job Job, plan *plans.Plan, base *history.TargetState, start survey.Origin) (*copier, error) {
	rules, err := newRepairRules(job, plan.Repair.Features)
	start.Partial = false // a change of the schema may call for a copy of any live file
	return &copier{
		repairRules: rules, plan: plan, base: base, start: start,
		root: job.Source.Table().Location, folder: storage.Canonical(job.Target.CopyFolder()),
		reader: survey.NewShapeReader(job.scope()), shapes: map[string]survey.Shape{},
		copyFooters: parquetfile.NewFooters(job.Everywhere), own: map[string]*fileCopy{},
	}, err
}

// steps starts a pass over the versions. The files at its start are known before the first is yielded.
func (c *copier) steps(ctx context.Context, versions []plans.Version) iter.Seq2[survey.Step, error] {
	return func(yield func(survey.Step, error) bool) {
		if err := c.readInherited(ctx); err != nil {
			yield(survey.Step{}, err)
			return
		}
		c.live = map[string]listing{}
		c.source = nil
		c.target = nil
		cursor := survey.Cursor{Source: c.job.Source, Origin: c.start, OnBaseFile: func(file *history.File) {
			c.live[file.Path] = listing{new(*file).WithoutStats(), c.inheritedCopy(file), true}
		}}
		cursor.Chosen(ctx, marksOf(versions))(yield)
	}
}

func (c *copier) inheritedCopy(file *history.File) *fileCopy {
	if len(c.inherited) == 0 {
		return nil
	}
	return c.inherited[copyname.Origin(c.root, file.Path)]
}

// readInherited asks the target what it lists, since the rules by which earlier plans chose may have been others.
func (c *copier) readInherited(ctx context.Context) error {
	if !mayListCopies(c.start.Stamps) || c.inherited != nil {
		return nil
	}
	at, err := c.startInTarget(ctx)
	if err != nil {
		return err
	}
	target, _, err := c.job.ReadTarget(ctx)
	if err != nil {
		return err
	}
	names, err := storedCopies(ctx, c.job)
	if err != nil {
		return err
	}
	stored := make(map[copyname.Name]bool, len(names))
	for _, name := range names {
		stored[name] = true
	}
	c.inherited = map[string]*fileCopy{}
	scan := history.Scan{From: at, Visit: func(file *history.File) {
		if name, ok := copyname.Parse(c.folder, file.Path); ok {
			c.inherited[name.Origin] = &fileCopy{path: file.Path, size: file.Size, lost: !stored[name]}
			c.someLost = c.someLost || !stored[name]
		}
	}}
	for _, err := range target.Versions(ctx, scan) {
		return err
	}
	return nil
}

// startInTarget returns the target's version on which the plan builds. It is the head, unless the plan drops that.
func (c *copier) startInTarget(ctx context.Context) (history.Mark, error) {
	if mark, _ := history.SourceMark(c.base.Head.Stamps); mark.Same(c.start.From) {
		return c.base.Head.Mark, nil
	}
	versions, err := c.job.Target.History(ctx)
	for _, v := range slices.Backward(versions) {
		if mark, _ := history.SourceMark(v.Stamps); mark.Same(c.start.From) {
			return v.Mark, err
		}
	}
	return history.Mark{}, cmp.Or(err, survey.Stale("the target %s no longer has version %s", c.job.Target.Ref(), c.start.From.ID))
}

// eachNewCopy passes on the copies that the versions need and the target lacks, a batch at a time.
func (c *copier) eachNewCopy(ctx context.Context, versions []plans.Version, take func(context.Context, []*fileCopy) error) error {
	translator, err := c.job.rules().Translator(c.plan.Rules, history.Protocol(c.plan.Target.Protocol))
	if err != nil {
		return err
	}
	steps := func(ctx context.Context) iter.Seq2[survey.Step, error] { return c.steps(ctx, versions) }
	for batch, err := range survey.Batches(ctx, 0, steps) {
		if err != nil {
			return err
		}
		var fresh []*fileCopy
		for _, s := range batch {
			if !sameLine(s.Line, versions[0]) {
				return fmt.Errorf("version %s: %w", s.ID, survey.ErrDiverged)
			}
			versions = versions[1:]
			target, err := translator.Schema(s.Mark, s.Schema)
			if err != nil {
				return err
			}
			change, err := c.advance(ctx, s, target)
			if err != nil {
				return err
			}
			fresh = append(fresh, change.fresh...)
		}
		if err := take(ctx, fresh); err != nil {
			return err
		}
	}
	return nil
}

// listingChange is a version's change to the target's files.
type listingChange struct {
	removed, added []listing
	// fresh lists the copies that no earlier version needed.
	fresh []*fileCopy
	// swapped means that some file which the source keeps is listed under another path.
	swapped bool
}

// advance applies the next version, whose schema in the target is given.
func (c *copier) advance(ctx context.Context, s survey.Step, target *history.Schema) (change listingChange, err error) {
	before := map[string]listing{}
	if s.Whole {
		before = c.live
		c.live = map[string]listing{}
	}
	for _, file := range s.Removed {
		before[file.Path] = c.live[file.Path]
		change.removed = append(change.removed, listing{file: file, copy: c.live[file.Path].copy})
		delete(c.live, file.Path)
	}
	var listings []listing
	for _, file := range s.Added {
		earlier := before[file.Path]
		if s.Whole && !earlier.held {
			earlier.copy = c.inheritedCopy(file)
		}
		if file.Overwritten {
			earlier = listing{}
		}
		listings = append(listings, listing{file, earlier.copy, earlier.held})
	}
	if c.rulesMayDiffer(s, target) {
		for _, path := range slices.Sorted(maps.Keys(c.live)) {
			listings = append(listings, c.live[path])
		}
	}
	c.source = s.Schema
	c.target = target
	if err := c.readFooters(ctx, s.Version, listings); err != nil {
		return change, err
	}
	dropped, err := c.rowsToDrop(ctx, listings)
	if err != nil {
		return change, err
	}
	for i, earlier := range listings {
		now := listing{file: earlier.file, held: true}
		if err := ctx.Err(); err != nil {
			return change, err
		}
		now.copy, err = c.choose(earlier, dropped[i], &change)
		if err != nil {
			return change, fmt.Errorf("%s, at version %s: %w: %w", earlier.file.Path, s.ID, errNoCopy, err)
		}
		moved := earlier.held && now.copy != earlier.copy
		change.swapped = change.swapped || moved
		if i < len(s.Added) {
			change.added = append(change.added, now)
		} else if moved {
			change.removed = append(change.removed, earlier)
			change.added = append(change.added, now)
		}
		now.file = now.file.WithoutStats()
		c.live[now.file.Path] = now
	}
	return change, nil
}

// rulesMayDiffer reports whether a file that was right at the version before may be wrong at this one.
func (c *copier) rulesMayDiffer(s survey.Step, target *history.Schema) bool {
	if c.target == nil {
		resumed := !s.Same(markOf(c.plan.Versions[0]))
		return s.Line.SchemaChanged || c.plan.Repair.Inherited || resumed || c.someLost
	}
	return s.Line.SchemaChanged || target != c.target && target.Fingerprint() != c.target.Fingerprint()
}

// readFooters reads those of the files and of their copies that are not known yet.
func (c *copier) readFooters(ctx context.Context, v *history.Version, listings []listing) error {
	var files []*history.File
	var copies []*fileCopy
	for _, l := range listings {
		if l.file.Recipe == nil && !c.knowsShape(l.file.Path, v.Schema) {
			files = append(files, l.file)
		}
		if l.copy != nil && l.copy.layout == nil && l.file.Recipe == nil {
			copies = append(copies, l.copy)
		}
	}
	shapes, err := c.reader.Read(ctx, v, files)
	if err != nil {
		return err
	}
	for i, shape := range shapes {
		c.shapes[files[i].Path] = shape
	}
	return parallel.Each(ctx, parquetfile.InFlight(c.job.Everywhere, c.folder), len(copies), func(ctx context.Context, i int) error {
		footer, err := c.copyFooters.Read(ctx, copies[i].path)
		if history.IsLost(err) {
			copies[i].layout = &history.Layout{} // which serves no version, so the file is copied again
			return nil
		} else if err != nil {
			return err
		}
		copies[i].layout = footer.Layout
		copies[i].parts = repair.PartsOf(footer)
		return nil
	})
}

// knowsShape reports whether all that the schema reads of a file has been judged.
func (c *copier) knowsShape(path string, schema *history.Schema) bool {
	shape, known := c.shapes[path]
	return known && !c.changes.Revives(shape.Schema, schema, shape.Layout)
}

// choose returns the copy to list for a file, or nil for the file itself. The one that is listed stays while it serves.
func (c *copier) choose(l listing, dropped *roaring64.Bitmap, change *listingChange) (*fileCopy, error) {
	if l.file.Recipe != nil {
		return c.chooseForRecipe(l, dropped, change), nil
	}
	shape := c.shapes[l.file.Path]
	if c.plain != nil {
		// The shape is that of the file's first listing, which may have had other deletes.
		shape.Traits = slices.DeleteFunc(slices.Clone(shape.Traits), func(t survey.Trait) bool { return t.Name == survey.TraitDeletes })
	}
	if l.held && !c.plan.Repair.Inherited {
		// The file's values were judged when it was added, with statistics that may not come again.
		shape.Traits = slices.DeleteFunc(slices.Clone(shape.Traits), func(t survey.Trait) bool { return strings.HasSuffix(t.Name, int96Suffix) })
	}
	converted := l.copy != nil && hasINT96(shape.Layout.Nodes) && !hasINT96(l.copy.layout.Nodes)
	needed := converted || dropped != nil || c.needsCopy(c.source, c.target, shape)
	if !needed && l.copy == nil {
		return nil, nil
	}
	recipe, err := c.recipe(c.source, c.target, shape, c.constantsOf(l.file, c.target, shape.Traits), converted)
	if err == nil {
		recipe = recipe.Without(dropped)
	}
	switch {
	case err == nil && l.copy != nil && l.copy.serves(recipe, c.target):
		return l.copy, nil
	case !needed:
		return nil, nil
	case err != nil:
		return nil, err
	default:
		return c.newCopy(l.file, recipe.ID(), recipe, change), nil
	}
}

// chooseForRecipe keeps a copy for as long as it has the right rows. The source lists the file under another path when its schema changes.
func (c *copier) chooseForRecipe(l listing, dropped *roaring64.Bitmap, change *listingChange) *fileCopy {
	sum := sha256.Sum256([]byte(c.target.Fingerprint() + repair.RowsDigest(dropped)))
	id := hex.EncodeToString(sum[:8])
	if l.copy != nil && !l.copy.lost {
		if name, _ := copyname.Parse(c.folder, l.copy.path); c.plain == nil || name.Recipe == id {
			return l.copy
		}
	}
	made := c.newCopy(l.file, id, nil, change)
	made.dropped = dropped
	return made
}

func hasINT96(nodes []history.Node) bool {
	return slices.ContainsFunc(nodes, func(n history.Node) bool {
		return n.Leaf >= 0 && n.Physical == history.PhysicalInt96 || hasINT96(n.Children)
	})
}

func (c *copier) newCopy(file *history.File, id string, recipe *repair.Recipe, change *listingChange) *fileCopy {
	name := copyname.Name{Plan: c.plan.ID(), Origin: copyname.Origin(c.root, file.Path), Recipe: id}
	if c.plain != nil {
		name.Partition = c.plain.PartitionFolder(c.target, file)
	}
	path := name.In(c.folder)
	if c.own[path] == nil {
		made := &fileCopy{path: path, original: file.WithoutStats(), source: c.source, target: c.target, recipe: recipe}
		if recipe != nil {
			made.layout = recipe.Layout()
			made.parts = recipe.Parts()
		}
		c.own[path] = made
		change.fresh = append(change.fresh, made)
	}
	return c.own[path]
}

// serves reports whether the copy holds all that the recipe's would, and nothing else that the target would read.
func (f *fileCopy) serves(recipe *repair.Recipe, target *history.Schema) bool {
	wanted := recipe.Parts()
	if slices.Equal(f.parts, wanted) {
		return true
	}
	held := make(map[string]bool, len(f.parts))
	for _, part := range f.parts {
		held[part] = true
	}
	lacking := slices.ContainsFunc(wanted, func(part string) bool { return !held[part] })
	return !lacking && len(target.Bind(f.layout)) == len(target.Bind(recipe.Layout()))
}
