package survey

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"

	"github.com/xlate-tables/xlate/internal/features"
	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/measurecache"
	"github.com/xlate-tables/xlate/internal/parquetfile"
	"github.com/xlate-tables/xlate/internal/progress"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/plans"
)

// Scope says what a survey reads.
type Scope struct {
	Store  storage.Store
	Source history.Source
	// Inspect finds the traits that the rules need.
	Inspect Inspector
	// SampleFooters reads only some footers of a large table.
	SampleFooters bool
	// CheckInherited looks for every file that the target has already, however many.
	CheckInherited bool
	// ExamineInherited reads their footers too, as a change of the schema would.
	ExamineInherited bool
	// MayList is the target's, for a partial origin.
	MayList func(ctx context.Context, paths []string) (bool, error)
	// Shapes, if not nil, is given the shape of each sound file, by its path. It needs every footer read.
	Shapes map[string]Shape
	// Measured, if not nil, is given the measures of the files whose footers an apply would read for nothing else.
	Measured *measurecache.Writer
}

// Run adds the source's versions after an origin to the survey.
func (s *Survey) Run(ctx context.Context, scope Scope, start Origin) error {
	before := *s
	err := s.run(ctx, scope, start)
	if err != nil && s.Partial {
		*s = before
		start.Partial = false
		return s.run(ctx, scope, start)
	}
	return err
}

func (s *Survey) run(ctx context.Context, scope Scope, start Origin) error {
	s.Footers = plans.Footers{}
	s.Done = ctx.Done()
	scope.Measured.Reset()
	reader := &surveyor{
		examiner: newExaminer(scope.Store, scope.Source),
		scope:    scope,
		survey:   s,
		sampler:  newSampler(!scope.SampleFooters),
		live:     newLiveSet(),
	}
	if err := reader.run(ctx, start); err != nil {
		return err
	}
	if reader.sampled {
		s.Report(finding.FootersSampled, "The plan read only a sample of the data files' footers.")
	}
	outside := fmt.Sprintf("Data files lie under %s, outside the table.", reader.outside)
	for _, v := range s.Versions {
		if v.Live.Has(TraitOutside) {
			v.Report(history.Issue{Code: finding.FilesOutsideRoot, Subject: reader.outside, Detail: outside})
		}
	}
	return nil
}

// surveyor streams the source once, and checks its files against storage.
type surveyor struct {
	*examiner
	scope         Scope
	survey        *Survey
	sampler       *sampler
	live          *liveSet
	schemaColumns sync.Map // schema to *checkedColumns
	features      features.Finder

	inheritance
	lastLayout *history.Layout
	// faulty is the file to blame for the current run of unreadable versions.
	faulty string
	// sampled means that some footer went unread.
	sampled bool
	outside string // the folder that holds all files outside the root
}

func (s *surveyor) run(ctx context.Context, start Origin) error {
	s.inheritance = inheritance{start: start, base: map[string]bool{}, inputs: map[string][]string{}}
	steps := Cursor{Source: s.scope.Source, Origin: start, onBase: s.noteBase, OnBaseFile: s.noteInherited}.Steps
	held := 0
	if s.scope.SampleFooters {
		held = everyFooterUpTo // until it is known whether the table is large
	}
	for batch, err := range Batches(ctx, held, steps) {
		if err != nil {
			return err
		}
		s.sampler.count(batch)
		probes := make([]probe, 0, addedIn(batch))
		for _, v := range batch {
			sampled := s.sampler.pick(v.Version)
			for i, file := range v.Added {
				probes = append(probes, probe{file: file, schema: v.Schema, wantFooter: lacksMetadata(file) || sampled(i)})
				s.sampled = s.sampled || !probes[len(probes)-1].wantFooter
			}
		}
		found, err := s.gather(ctx, probes)
		if err != nil {
			return err
		}
		for _, v := range batch {
			if err := cmp.Or(s.record(ctx, v, found[:len(v.Added)]), ctx.Err()); err != nil {
				return err
			}
			s.scope.Measured.AddVersion(v.Version, func(i int) parquetfile.Measures { return probes[i].measures })
			found = found[len(v.Added):]
			probes = probes[len(v.Added):]
		}
		progress.From(ctx)("Reading versions", len(s.survey.Versions), 0)
	}
	if err := s.checkNewToBase(ctx); err != nil {
		return err
	}
	if err := s.checkBaseExists(ctx); err != nil {
		return err
	}
	return s.checkHead()
}

func (s *surveyor) gather(ctx context.Context, probes []probe) ([]*facts, error) {
	found := make([]*facts, len(probes))
	return found, s.examine(ctx, probes, func(i int) error {
		p := &probes[i]
		defer p.release()
		found[i] = s.factsOf(p)
		if s.scope.Measured != nil && p.footer != nil && found[i].fault == nil && p.bearsOutSource() {
			found[i].fault = s.measure(p)
		}
		return s.checkCalendar(ctx, p, found[i])
	})
}

func (s *surveyor) record(ctx context.Context, v Step, found []*facts) error {
	updated := make(map[string]*facts, len(v.Removed))
	for _, file := range v.Removed {
		updated[file.Path] = s.live.remove(file.Path)
		s.noteRemoved(file, len(s.survey.Versions))
	}
	if v.Line.SchemaChanged {
		if err := s.reexamineRevived(ctx, v.Version); err != nil {
			return err
		}
	}
	if v.Line.SchemaChanged || s.scope.ExamineInherited {
		if err := s.examineInherited(ctx, v.Schema); err != nil {
			return err
		}
	}
	surveyed := &Version{Mark: v.Mark, Schema: v.Schema, Issues: slices.Clip(v.Issues), Line: v.Line, Data: v.Data}
	surveyed.AfterGap = v.AfterGap && !v.Whole
	surveyed.ErasedParent = v.ErasedParent
	for i, file := range v.Added {
		if s.live.has(file.Path) || s.holdsUnexamined(file.Path) {
			return fmt.Errorf(
				"%s: version %s lists %s twice, so readers disagree on its rows; remove the duplicate in the source",
				s.root, v.ID, file.Path)
		}
		s.noteAdded(file.Path)
		before, isUpdate := updated[file.Path]
		if !isUpdate && file.Recipe == nil {
			s.survey.Footers.Files++
			if found[i].layout != nil || found[i].fault != nil {
				s.survey.Footers.Read++
			}
		}
		s.admit(file.Path, found[i], v.Schema, before)
	}
	s.reportFault(surveyed)
	surveyed.Live = s.live.snapshot()
	surveyed.Inherits = !s.examined && s.files > len(s.removed)
	s.survey.Versions = append(s.survey.Versions, surveyed)
	return nil
}

func (s *surveyor) admit(path string, f *facts, schema *history.Schema, before *facts) {
	switch {
	case f.layout != nil:
		s.lastLayout = f.layout
	case f.fault != nil || slices.Contains(f.traits, Trait{Name: TraitRecipe}):
	case before != nil:
		f.layout = before.layout
	default:
		// Counting an unsampled file with the last sampled one keeps that
		// layout live for as long as a file that may share it is.
		f.layout = s.lastLayout
	}
	if slices.Contains(f.traits, Trait{Name: TraitOutside}) {
		s.outside = commonFolder(s.outside, storage.Dir(path))
	}
	s.reportCorrection("file sizes", f.wrongSize)
	s.reportCorrection("statistics", f.wrongStats)
	s.survey.Footers.Overrule = s.survey.Footers.Overrule || f.wrongStats != ""
	s.live.add(path, f)
	if _, known := s.scope.Shapes[path]; s.scope.Shapes != nil && !known && f.fault == nil {
		s.scope.Shapes[path] = Shape{f.layout, f.traits, schema}
	}
}

func (s *surveyor) reportCorrection(subject, detail string) {
	if detail != "" && !slices.ContainsFunc(s.survey.Issues, func(i history.Issue) bool { return i.Subject == subject }) {
		s.survey.ReportOn(finding.MetadataCorrected, subject, "%s", detail)
	}
}

func commonFolder(folder, other string) string {
	for folder != "" && folder != "/" && folder != other {
		if _, below := storage.Relative(folder, other); below {
			return folder
		}
		folder = storage.Dir(folder)
	}
	if folder == "" {
		return other
	}
	return folder
}

func (s *surveyor) reportFault(v *Version) {
	fault := s.live.faults[s.faulty]
	if fault == nil {
		s.faulty, fault = s.live.firstFault()
		if fault == nil {
			return
		}
	}
	switch {
	case errors.Is(fault, fs.ErrNotExist):
		v.Report(vacuumedIssue(missingPath(fault, s.faulty)))
	case errors.Is(fault, parquetfile.ErrEncrypted):
		v.Report(history.Issue{Code: finding.FileFormatUnsupported, Subject: "encrypted", Detail: s.faulty + " is encrypted."})
	default:
		v.Report(history.Issue{Code: finding.FileDamaged, Detail: fault.Error() + "."})
	}
}

func vacuumedIssue(path string) history.Issue {
	return history.Issue{
		Code:   finding.HistoryVacuumed,
		Omit:   true,
		Detail: fmt.Sprintf("Files that these versions need are gone, such as %s.", path),
	}
}

func missingPath(fault error, otherwise string) string {
	if failure := (*fs.PathError)(nil); errors.As(fault, &failure) {
		return failure.Path
	}
	return otherwise
}

// checkHead fails on a head that no reader could read, unless a blocker already says why.
func (s *surveyor) checkHead() error {
	path, fault := s.live.firstFault()
	if fault == nil {
		return nil
	}
	head := s.survey.Versions[len(s.survey.Versions)-1]
	if slices.ContainsFunc(head.Issues, func(i history.Issue) bool { return i.Blocks() && i.Code != finding.FileDamaged }) {
		return nil
	}
	if errors.Is(fault, fs.ErrNotExist) {
		return fmt.Errorf(
			"%s is missing, and the table's newest version (%s) needs it; "+
				"restore the file, or give --rewrite-prefix OLD=NEW if the table was moved",
			missingPath(fault, path), head.ID)
	}
	return fmt.Errorf("the table's newest version (%s) cannot be read: %w", head.ID, fault)
}
