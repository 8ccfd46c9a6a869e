package verify

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"iter"
	"os"
	"runtime"
	"slices"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/parallel"
	"github.com/xlate-tables/xlate/internal/tempfile"
)

// maxHeldChanges is how many of a table's file changes are held in memory.
var maxHeldChanges = 25_000

const (
	// A transcript goes to a temporary file from the first size on, and is given up at the second.
	transcriptBuffer, maxTranscript = 1 << 20, 4 << 30
	// filesPerPiece is the unit of parallel packing.
	filesPerPiece = 256
)

// transcript is what a table's versions do to its files, set aside so that its metadata is decoded only once.
type transcript struct {
	withStats bool
	versions  []changeCounts
	// The pieces, each after its length, are the first bytes of file and then buffer.
	file    *tempfile.File
	written int64
	buffer  []byte
	// held has what cannot be packed, by the number of the change.
	held    map[int]heldParts
	changes int
}

type changeCounts struct{ removed, added int }

type heldParts struct {
	deletes history.Deletes
	recipe  history.Recipe
}

// add reports false if there is no room, so that the table must be read again. The file lasts as long as ctx.
func (t *transcript) add(ctx context.Context, v *history.Version) bool {
	files := slices.Concat(v.Removed, v.Added)
	t.versions = append(t.versions, changeCounts{len(v.Removed), len(v.Added)})
	for _, file := range files {
		if file.Deletes != nil || file.Recipe != nil {
			t.held[t.changes] = heldParts{file.Deletes, file.Recipe}
		}
		t.changes++
	}
	if len(t.held) >= maxHeldChanges {
		return false
	}
	for piece, err := range t.pack(ctx, slices.Collect(slices.Chunk(files, filesPerPiece))) {
		if err != nil || t.write(ctx, piece) != nil || t.written > maxTranscript {
			return false
		}
	}
	return true
}

func (t *transcript) pack(ctx context.Context, pieces [][]*history.File) iter.Seq2[[]byte, error] {
	pack := func(_ context.Context, i int) ([]byte, error) {
		const usualSize = 640
		return history.PackFiles(make([]byte, 0, usualSize*len(pieces[i])), pieces[i], t.withStats), nil
	}
	if len(pieces) == 1 {
		return func(yield func([]byte, error) bool) { yield(pack(ctx, 0)) }
	}
	return parallel.Ordered(ctx, runtime.GOMAXPROCS(0), len(pieces), pack)
}

func (t *transcript) write(ctx context.Context, piece []byte) (err error) {
	t.buffer = append(binary.AppendUvarint(t.buffer, uint64(len(piece))), piece...)
	if len(t.buffer) < transcriptBuffer {
		return nil
	}
	if t.file == nil {
		t.file, err = tempfile.Create("verify")
		if err != nil {
			return err
		}
		context.AfterFunc(ctx, t.file.Discard)
	}
	_, err = t.file.Write(t.buffer)
	t.written += int64(len(t.buffer))
	t.buffer = t.buffer[:0]
	return err
}

// replay yields versions that have only their files. Share is as in history.Scan.
func (t *transcript) replay(ctx context.Context, share func(string) string) iter.Seq2[*history.Version, error] {
	return func(yield func(*history.Version, error) bool) {
		input := bufio.NewReaderSize(io.MultiReader(io.NewSectionReader(t.file, 0, t.written), bytes.NewReader(t.buffer)), 64<<10)
		unpacker := history.FileUnpacker{Share: share}
		var piece []byte
		first := 0
		for _, counts := range t.versions {
			files := make([]*history.File, 0, counts.removed+counts.added)
			for len(files) < counts.removed+counts.added {
				var err error
				piece, err = readPiece(input, piece)
				if err != nil {
					yield(nil, lostTranscript(ctx, err))
					return
				}
				files = unpacker.AppendFiles(files, string(piece))
			}
			for i, file := range files {
				file.Deletes = t.held[first+i].deletes
				file.Recipe = t.held[first+i].recipe
			}
			first += len(files)
			if !yield(&history.Version{Removed: files[:counts.removed], Added: files[counts.removed:]}, ctx.Err()) {
				return
			}
		}
	}
}

func readPiece(input *bufio.Reader, room []byte) ([]byte, error) {
	length, err := binary.ReadUvarint(input)
	if err != nil {
		return nil, err
	}
	piece := slices.Grow(room[:0], int(length))[:length]
	_, err = io.ReadFull(input, piece)
	return piece, err
}

func lostTranscript(ctx context.Context, cause error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return fmt.Errorf("the list of files that was set aside in %s cannot be read back: %w; run verify again", os.TempDir(), cause)
}
