package verify

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/parquetfile"
)

// problem is a difference that has yet to be tied to a version.
type problem struct {
	kind, file, column     string
	source, target, detail string
	rows                   int64
	// positions are the first rows affected; nil if all are.
	positions []uint64
	samples   []string
}

// newProblems returns those of now that were not there before.
func newProblems(before, now []problem) []problem {
	if len(before) == 0 {
		return now
	}
	identity := func(p problem) [4]string { return [4]string{p.kind, p.column, p.source, p.target} }
	known := map[[4]string]bool{}
	for _, p := range before {
		known[identity(p)] = true
	}
	return slices.DeleteFunc(slices.Clone(now), func(p problem) bool { return known[identity(p)] })
}

// check is one file, as the two tables list it at one pair of versions.
type check struct {
	record  *record
	files   [2]*history.File
	listed  [2]int32
	schemas *schemas

	// outcome is nil when neither table lists the file any more.
	outcome *outcome
	listing digest
	// entries is nil unless the digests are SHA-256.
	entries *[2]treeEntry
	notes   []Note
	// provisional means that a promise may hold only for the rows that are not deleted now.
	provisional bool
}

// outcome is what a file contributes to each version until it changes.
type outcome struct {
	problems []problem
	rows     *[2]rowSum // nil unless rows were digested
	// missing means that storage lacks the file or the source's deletes.
	missing bool
	// unscanned means that it has deletes that this depth does not read.
	unscanned  bool
	undigested bool
	// uncopied means that the target lists a copy, whose rows this depth does not read.
	uncopied bool
}

// cleanOutcome is shared by the files that have nothing to report.
var cleanOutcome = &outcome{}

func (o *outcome) clean() bool {
	return len(o.problems) == 0 && o.rows == nil && !o.missing && !o.unscanned && !o.undigested && !o.uncopied
}

// checker checks files. Different files may be checked at once.
type checker struct {
	*pair
	options Options
	data    [2]dataFiles
	// accepted lists the decisions that the target rests on.
	accepted []Note
	copies   copyPairing
	// alone compares the target with itself.
	alone *checker
	// hashes means that each check gives entries for the SHA-256 digests.
	hashes bool

	footersRead, filesDecoded, filesHashed atomic.Int64
}

// inspection is a check under way.
type inspection struct {
	*checker
	*check
	dataFiles
	info    *fileInfo
	deleted [2]*roaring64.Bitmap
	footer  *parquetfile.Footer // nil unless this check read it
	leaves  []parquetfile.Stats // nil unless this check needed them
	binding *binding
	scratch *scratch
	// originalRows is the copySums.exact of the source's file, if this check compared it with a copy.
	originalRows *sum256
}

// scratch is memory that one inspection after another uses.
type scratch struct {
	columns  []history.ColumnStats
	promises []promise
	leaves   []parquetfile.Stats
}

var scratchPool = sync.Pool{New: func() any { return new(scratch) }}

func (k *checker) run(ctx context.Context, c *check) error {
	if c.listed == [2]int32{} {
		return nil
	}
	c.outcome = &outcome{}
	in := &inspection{checker: k, check: c, dataFiles: k.data[sourceSide], info: &c.record.info}
	defer func() { in.footer.Release() }()
	if c.listed[sourceSide] == 0 {
		in.dataFiles = k.data[targetSide]
	}
	if err := in.loadDeletes(ctx); err != nil {
		return err
	}
	if file := c.files[sourceSide]; file != nil {
		c.listing = fileDigest(k.source.Location, file, in.deleted[sourceSide])
	}
	if err := in.inspect(ctx); err != nil || !k.hashes {
		return err
	}
	return in.hashFiles(ctx)
}

func (in *inspection) inspect(ctx context.Context) error {
	if source := in.files[sourceSide]; in.copies.isCopy(in.files[targetSide]) || source != nil && source.Recipe != nil {
		return in.checkCopy(ctx)
	}
	if in.options.Depth != Metadata || !in.deleted[sourceSide].Equals(in.deleted[targetSide]) || in.listingsDisagree() {
		if err := in.readInfo(ctx); err != nil {
			return err
		}
	}
	in.clipDeletes()
	in.compareListings()
	if in.info.layout == nil || in.outcome.missing || in.outcome.unscanned {
		return nil
	}
	in.scratch = scratchPool.Get().(*scratch)
	defer scratchPool.Put(in.scratch)
	return in.checkContent(ctx)
}

func (in *inspection) readInfo(ctx context.Context) error {
	if in.info.layout == nil && !in.info.extras().missing {
		if err := in.readFooter(ctx); errors.Is(err, fs.ErrNotExist) {
			in.info.editExtras().missing = true
		} else if err != nil {
			return err
		}
	}
	in.outcome.missing = in.outcome.missing || in.info.extras().missing && in.listed[sourceSide] > 0
	return nil
}

func (in *inspection) readFooter(ctx context.Context) (err error) {
	if in.footer != nil {
		return nil
	}
	if in.footer, err = in.footers.Read(ctx, in.record.path); err != nil {
		return err
	}
	in.footersRead.Add(1)
	if in.footer.UsesLegacyCalendar() {
		in.info.editExtras().legacyCalendar = true
	}
	in.info.size, in.info.rows, in.info.layout = in.footer.Size, in.footer.Rows, in.footer.Layout
	return nil
}

// listingsDisagree reports whether the metadata leaves a dispute that only the file can settle.
func (in *inspection) listingsDisagree() bool {
	source, target := in.files[sourceSide], in.files[targetSide]
	if source == nil || target == nil || source.Size != target.Size {
		return true
	}
	if source.Rows != target.Rows && source.Rows != history.Unknown && target.Rows != history.Unknown {
		return true
	}
	for at, file := range in.files {
		for _, p := range file.Partition {
			if c := in.schemas.byKey[at][p.Key]; c != nil && c.shared() && p.Transform == history.Identity {
				if _, ok := in.constant(side(at).other(), c); !ok {
					return true
				}
			}
		}
	}
	return false
}

func (in *inspection) compareCounts() {
	source, target := in.listed[sourceSide], in.listed[targetSide]
	counts := problem{source: plural(int64(source), "listing"), target: plural(int64(target), "listing")}
	switch {
	case source == target:
	case in.info.layout != nil && in.info.rows == 0:
		in.note(NoteEmptyFile, "Only one table lists some files that hold no rows.")
	case target == 0:
		counts.kind = KindFileMissing
		counts.rows = in.liveRows(sourceSide)
		counts.detail = "The source lists this file, and the target does not."
	case source == 0:
		counts.kind = KindFileExtra
		counts.rows = in.liveRows(targetSide)
		counts.detail = "The target lists this file, and the source does not."
	default:
		counts.kind = KindFileRepeated
		counts.rows = in.liveRows(sourceSide) * int64(max(source-target, target-source))
		counts.detail = fmt.Sprintf(
			"The source lists this file %s and the target %s.",
			plural(int64(source), "time"),
			plural(int64(target), "time"),
		)
	}
	if counts.kind != "" {
		in.report(counts)
	}
}

func (in *inspection) compareListings() {
	in.compareCounts()
	if in.listed[sourceSide] == 0 || in.listed[targetSide] == 0 {
		return
	}
	if in.info.layout != nil {
		in.compareNumber(KindFileSize, "size in bytes", in.info.size, in.files[sourceSide].Size, in.files[targetSide].Size)
		in.compareNumber(KindRowCount, "row count", in.info.rows, in.files[sourceSide].Rows, in.files[targetSide].Rows)
	}
	if !in.outcome.undigested {
		in.compareDeletes()
	}
	in.compareConstants()
}

// compareNumber lets the file decide. A translation may correct its source.
func (in *inspection) compareNumber(kind, name string, truth, source, target int64) {
	for at, claimed := range [2]int64{source, target} {
		switch {
		case claimed == truth || claimed == history.Unknown:
		case side(at) == sourceSide && (!in.symmetric() || source == target):
			in.note(NoteSourceMetadataWrong, "The source gives a wrong "+name+" for some files.")
		default:
			in.report(problem{
				kind: kind, source: strconv.FormatInt(source, 10), target: strconv.FormatInt(target, 10), rows: in.liveRows(targetSide),
				detail: fmt.Sprintf("The %s gives the file's %s as %d, and it is %d.", side(at), name, claimed, truth),
			})
			return
		}
	}
}

// liveRows counts the rows that a table shows of the file. It is 0 if unknown.
func (in *inspection) liveRows(at side) int64 {
	rows := in.files[at].Rows
	if in.info.layout != nil {
		rows = in.info.rows
	}
	return max(rows-int64(in.deleted[at].GetCardinality()), 0)
}

func (in *inspection) report(p problem) {
	p.file = in.record.path
	in.outcome.problems = append(in.outcome.problems, p)
}

func (in *inspection) note(code, message string) {
	in.notes = append(in.notes, Note{Code: code, Message: message})
}
