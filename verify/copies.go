package verify

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"iter"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/xlate-tables/xlate/internal/copyname"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/option"
	"github.com/xlate-tables/xlate/internal/parquetfile"
	"github.com/xlate-tables/xlate/internal/rows"
	"github.com/xlate-tables/xlate/internal/storage"
)

// copyPairing tells the target's copies of data files from other files, and
// pairs each with its original by name. Their rows then show whether the name is true.
type copyPairing struct {
	// folder is empty for a target that was not written with --repair.
	folder, sourceRoot string
}

func (p *pair) copyPairing() copyPairing {
	if !p.read.Repair || p.target.facts.Target == nil {
		return copyPairing{}
	}
	root := p.target.Location
	if file := p.target.MetadataFile; file != "" {
		root = storage.Dir(storage.Dir(storage.Canonical(file)))
	}
	return copyPairing{storage.Join(root, p.target.facts.Target.CopyFolder), p.source.Location}
}

func (p copyPairing) isCopy(file *history.File) bool {
	if file == nil || p.folder == "" {
		return false
	}
	_, copied := copyname.Parse(p.folder, file.Path)
	return copied
}

// key is the same for a file and for its copies.
func (p copyPairing) key(path string) string {
	if p.folder == "" {
		return path
	}
	if name, copied := copyname.Parse(p.folder, path); copied {
		return name.Origin
	}
	return copyname.Origin(p.sourceRoot, path)
}

// checkCopy is the rest of a check where the target lists a copy, or the source works out the file's rows.
func (in *inspection) checkCopy(ctx context.Context) error {
	in.compareCounts()
	if in.listed[sourceSide] == 0 || in.listed[targetSide] == 0 {
		return nil
	}
	in.compareConstants()
	if in.options.Depth == Metadata {
		in.outcome.uncopied = true
		return nil
	}
	original, err := in.openOriginal(ctx)
	if errors.Is(err, fs.ErrNotExist) {
		in.info.editExtras().missing = true
		in.outcome.missing = true
		return nil
	} else if err != nil || in.outcome.missing {
		return err
	}
	copied, err := in.openFile(ctx, targetSide, in.data[targetSide])
	if err == nil {
		err = in.compareCopy(ctx, original, copied)
	}
	path := in.files[targetSide].Path
	var malformed *parquetfile.MalformedError
	var unconverted *conversionError
	switch {
	case errors.Is(err, fs.ErrNotExist) && copied == nil:
		in.reportCopy(problem{kind: KindFileMissing, detail: fmt.Sprintf("The target's copy of this file, %s, is gone.", path)})
	case errors.As(err, &malformed) && malformed.Location == path:
		in.reportCopy(problem{kind: KindCopy, detail: fmt.Sprintf("The target's copy of this file, %s, is damaged: %v.", path, malformed.Cause)})
	case errors.As(err, &unconverted) && copied == nil:
		in.reportCopy(problem{kind: KindColumn, detail: fmt.Sprintf("The target's readers cannot read its copy of this file: %v.", err)})
	default:
		return err
	}
	return nil
}

func (in *inspection) reportCopy(p problem) {
	if p.rows == 0 {
		p.rows = in.liveRows(sourceSide)
	}
	in.report(p)
}

// conversionError means that a table's readers do not read a file as its schema says.
type conversionError struct{ error }

// openedFile is how one table reads its own file of a pair.
type openedFile struct {
	store   storage.Store
	scan    parquetfile.RowScan
	footer  *parquetfile.Footer
	columns []taggedColumn
	// skipped holds the rows that its copy is meant to lack.
	skipped *roaring64.Bitmap
}

func (f *openedFile) rows() int64 { return f.footer.Rows - int64(f.skipped.GetCardinality()) }

func (f *openedFile) read(ctx context.Context) iter.Seq2[[]parquetfile.Cell, error] {
	all := parquetfile.ReadRows(ctx, f.store, f.scan)
	if f.skipped.IsEmpty() {
		return all
	}
	return func(yield func([]parquetfile.Cell, error) bool) {
		var position uint64
		for cells, err := range all {
			if (err != nil || !f.skipped.Contains(position)) && !yield(cells, err) {
				return
			}
			position++
		}
	}
}

func (in *inspection) openOriginal(ctx context.Context) (*openedFile, error) {
	data := in.data[sourceSide]
	if file := in.files[sourceSide]; file.Recipe != nil {
		var rows bytes.Buffer
		if err := file.Recipe.Write(ctx, &rows); err != nil {
			return nil, err
		}
		store := storage.WithFile(data.store, file.Path, rows.Bytes())
		data = dataFiles{store, parquetfile.NewFooters(store)}
	}
	return in.openFile(ctx, sourceSide, data)
}

func (in *inspection) openFile(ctx context.Context, at side, data dataFiles) (*openedFile, error) {
	file := in.files[at]
	footer, err := data.footers.Read(ctx, file.Path)
	if err != nil {
		return nil, err
	}
	in.footersRead.Add(1)
	zone, err := option.Zone(in.read.SourceTimezone)
	if err != nil {
		return nil, err
	}
	resolver, err := rows.NewResolver(in.table(at).facts, zone, in.schemas.of[at], file, footer)
	if err != nil {
		return nil, &conversionError{err}
	}
	var decode rows.Projection
	columns := in.tagColumns(at, resolver, &decode)
	scan := parquetfile.RowScan{Location: file.Path, Size: footer.Size, Nodes: decode}
	return &openedFile{data.store, scan, footer, columns, rows.NoneDeleted}, nil
}

func (in *inspection) compareCopy(ctx context.Context, original, copied *openedFile) error {
	in.deleted[sourceSide] = clipped(in.deleted[sourceSide], original.footer.Rows)
	in.deleted[targetSide] = clipped(in.deleted[targetSide], copied.footer.Rows)
	if in.target.facts.Target.CopiesLackDeletedRows {
		original.skipped = in.deleted[sourceSide]
		in.deleted[sourceSide] = rows.NoneDeleted
		defer func() { in.deleted[sourceSide] = original.skipped }()
	}
	if !in.outcome.undigested {
		in.compareDeletes()
	}
	if err := in.checkCopyAlone(ctx); err != nil {
		return err
	}
	var sums [2]copySums
	for at, file := range [2]*openedFile{original, copied} {
		var err error
		sums[at], err = in.sumRows(ctx, side(at), file)
		if err != nil {
			return err
		}
	}
	if in.options.Depth == Rows {
		in.outcome.rows = &[2]rowSum{sums[sourceSide].live, sums[targetSide].live}
	}
	in.originalRows = &sums[sourceSide].exact
	if sums[sourceSide].all == sums[targetSide].all && sums[sourceSide].exact == sums[targetSide].exact {
		return in.checkCopysClaims(ctx, original, copied)
	}
	return in.explainCopy(ctx, original, copied)
}

// checkCopysClaims holds a copy to its own statistics, by which filters skip
// rows. Where it keeps the original's, it may be as wrong as the original is.
func (in *inspection) checkCopysClaims(ctx context.Context, original, copied *openedFile) error {
	path := copied.scan.Location
	extra := in.info.editExtras()
	if extra.soundCopy == path {
		return nil
	}
	misstated, err := copied.footer.Misstated(ctx, copied.store, path)
	var inherited []*history.Node
	if err == nil && len(misstated) > 0 && in.files[sourceSide].Recipe == nil {
		inherited, err = original.footer.Misstated(ctx, original.store, original.scan.Location)
	}
	switch {
	case err != nil:
	case len(misstated) > len(inherited):
		const detail = "The target's copy of this file, %s, has statistics that its values in %q contradict, so filters lose rows."
		in.reportCopy(problem{kind: KindCopy, detail: fmt.Sprintf(detail, path, misstated[0].Name)})
	default:
		extra.soundCopy = path
	}
	return err
}

// checkCopyAlone holds a copy to what the target's metadata says of it, by comparing the target with itself.
func (in *inspection) checkCopyAlone(ctx context.Context) error {
	file := in.files[targetSide]
	extra := in.info.editExtras()
	if extra.copy == nil || extra.copy.path != file.Path {
		extra.copy = &record{path: file.Path, listed: [2]int32{1, 1}}
	}
	extra.copy.files = [2]*history.File{file.WithoutStats(), file.WithoutStats()}
	// With unknown counts on one side, a wrong count on the other is the target's fault.
	unknown := &history.File{Path: file.Path, Size: history.Unknown, Rows: history.Unknown, Partition: file.Partition, Deletes: file.Deletes}
	alone := &check{
		record:  extra.copy,
		files:   [2]*history.File{unknown, file},
		listed:  extra.copy.listed,
		schemas: in.schemas.targetAlone(in.alone.pair),
	}
	if err := in.alone.run(ctx, alone); err != nil {
		return err
	}
	in.provisional = alone.provisional
	in.outcome.problems = append(in.outcome.problems, alone.outcome.problems...)
	return nil
}

// targetAlone matches the target's schema with itself.
func (s *schemas) targetAlone(alone *pair) *schemas {
	s.aloneOnce.Do(func() { s.alone = matchSchemas(alone, s.of[targetSide], s.of[targetSide]) })
	return s.alone
}

// copySums digests the rows of one file of a pair.
type copySums struct {
	key sum256
	// all covers deleted rows too, so that new deletes need no new reading. It
	// covers their order, unless the source works the rows out.
	all  rowSum
	live rowSum
	// exact covers what all does, if the digests are SHA-256. Rows can be crafted to give another file's sum.
	exact sum256
}

func (in *inspection) sumRows(ctx context.Context, at side, file *openedFile) (copySums, error) {
	key := new(binding).appendSignature(appendText(nil, file.scan.Location), file.columns)
	key = appendPositions(key, file.skipped)
	if in.options.Depth == Rows {
		key = appendPositions(key, in.deleted[at])
	}
	sums := copySums{key: sha256.Sum256(key)}
	known := &in.info.editExtras().copySums[at]
	if known.key == sums.key {
		return *known, nil
	}
	in.filesDecoded.Add(1)
	ordered := in.files[sourceSide].Recipe == nil
	exact := in.newRowsHasher(ordered)
	var encoded []byte
	for cells, err := range file.read(ctx) {
		if err != nil {
			return sums, err
		}
		position := uint64(sums.all.count)
		encoded = appendRow(encoded[:0], file.columns, cells)
		if in.options.Depth == Rows && !in.deleted[at].Contains(position) {
			sums.live = rowSum{sums.live.count + 1, sums.live.digest.plus(digestOf(encoded))}
		}
		exact.add(encoded)
		if ordered {
			encoded = binary.LittleEndian.AppendUint64(encoded, position)
		}
		sums.all = rowSum{sums.all.count + 1, sums.all.digest.plus(digestOf(encoded))}
	}
	sums.exact = exact.sum()
	*known = sums
	return sums, nil
}

// explainCopy reads a copy that differs beside its original, to say where.
func (in *inspection) explainCopy(ctx context.Context, original, copied *openedFile) error {
	path := copied.scan.Location
	p := problem{kind: KindCopy, source: plural(original.rows(), "row"), target: plural(copied.footer.Rows, "row")}
	p.detail = fmt.Sprintf("The target's copy of this file, %s, holds other rows.", path)
	if in.files[sourceSide].Recipe != nil || original.rows() != copied.footer.Rows {
		in.reportCopy(p)
		return nil
	}
	next, stop := iter.Pull2(copied.read(ctx))
	defer stop()
	position := 0
	for cells, err := range original.read(ctx) {
		others, otherErr, ok := next()
		if err := cmp.Or(err, otherErr); err != nil {
			return err
		} else if !ok {
			break
		}
		if name, differs := differingColumn(original.columns, cells, copied.columns, others); differs {
			if p.rows == 0 {
				p.column = name
				p.detail = fmt.Sprintf("The target's copy of this file, %s, holds other values, first in %q of row %d.", path, name, position)
			}
			p.rows++
			if in.options.ShowRows && len(p.samples) < maxSamples {
				from, to := showRow(original.columns, cells), showRow(copied.columns, others)
				p.samples = append(p.samples, fmt.Sprintf("row %d: source %s, target %s", position, from, to))
			}
		}
		position++
	}
	in.reportCopy(p)
	return nil
}

func differingColumn(
	columns []taggedColumn, cells []parquetfile.Cell, others []taggedColumn, otherCells []parquetfile.Cell,
) (string, bool) {
	for i := range min(len(columns), len(others)) {
		if !bytes.Equal(appendRow(nil, columns[i:i+1], cells), appendRow(nil, others[i:i+1], otherCells)) {
			return columns[i].Field.Name, true
		}
	}
	return "", false
}
