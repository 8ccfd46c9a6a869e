package icebergwrite

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/klauspost/compress/gzip"

	"github.com/xlate-tables/xlate/internal/iceberg"
	"github.com/xlate-tables/xlate/internal/limit"
	"github.com/xlate-tables/xlate/internal/storage"
)

// A superseded metadata file leaves a patch, which makes it again from the one that followed it.

const patchSuffix = ".patch"

type patch struct {
	Sum   []byte `json:"sha256"`
	Parts []part `json:"parts"`
}

// part is a range of the later file, and then some text of its own.
type part struct {
	At     int    `json:"at"`
	Length int    `json:"length"`
	Text   string `json:"text,omitempty"`
}

// patchLocation tells apart the patches of a file that has had several successors, as after a revert.
func patchLocation(file string, laterSum [sha256.Size]byte) string {
	return fmt.Sprintf("%s.%.8x%s", file, laterSum, patchSuffix)
}

func isPatch(file string) bool {
	return strings.HasSuffix(file, patchSuffix) && strings.Contains(storage.Base(file), ".metadata.json.")
}

// makePatch compares the files by the objects of their arrays, most of which they share.
func makePatch(earlier, later []byte) ([]byte, error) {
	between := []byte("},{")
	offsets := map[string]int{}
	at := 0
	for piece := range bytes.SplitAfterSeq(later, between) {
		offsets[string(piece)] = at
		at += len(piece)
	}
	sum := sha256.Sum256(earlier)
	p := patch{Sum: sum[:], Parts: []part{{}}}
	for piece := range bytes.SplitAfterSeq(earlier, between) {
		last := &p.Parts[len(p.Parts)-1]
		if last.Text == "" && bytes.HasPrefix(later[last.At+last.Length:], piece) {
			last.Length += len(piece)
		} else if at, shared := offsets[string(piece)]; shared {
			p.Parts = append(p.Parts, part{At: at, Length: len(piece)})
		} else {
			p.Parts = append(p.Parts, part{Text: string(piece)})
		}
	}
	var packed bytes.Buffer
	out := gzip.NewWriter(&packed)
	err := errors.Join(json.NewEncoder(out).Encode(p), out.Close())
	return packed.Bytes(), err
}

var errPatchWrong = errors.New("it does not give the file that it was made from")

func applyPatch(packed, later []byte) (earlier []byte, err error) {
	var p patch
	text, err := iceberg.Inflate(packed)
	if err == nil {
		err = json.Unmarshal(text, &p)
	}
	if err != nil {
		return nil, err
	}
	for _, part := range p.Parts {
		if part.At < 0 || part.Length < 0 || part.Length > len(later)-part.At || len(earlier) > limit.MetadataFile {
			return nil, errPatchWrong
		}
		earlier = append(append(earlier, later[part.At:part.At+part.Length]...), part.Text...)
	}
	if sum := sha256.Sum256(earlier); !bytes.Equal(sum[:], p.Sum) {
		return nil, errPatchWrong
	}
	return earlier, nil
}

// leavePatch has nothing to do if another run has deleted either file, since that left the patch first.
func (t *Target) leavePatch(ctx context.Context, file, successor string) error {
	earlier, err := storage.ReadWhole(ctx, t.store, file)
	var later, packed []byte
	if err == nil {
		later, err = storage.ReadWhole(ctx, t.store, successor)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err == nil {
		packed, err = makePatch(earlier, later)
	}
	if err == nil {
		_, err = applyPatch(packed, later) // JSON does not keep text that is not UTF-8
	}
	if err == nil {
		err = t.store.Publish(ctx, storage.AtOnce, storage.File{Location: patchLocation(file, sha256.Sum256(later)), Data: packed})
	}
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}

// earlierFile is the metadata file before the current one.
type earlierFile struct {
	*loadedMetadata
	// patch is where its patch lies, if it has one. Remade is its text, if it is gone.
	patch  string
	remade []byte
}

func (t *Target) loadEarlier(ctx context.Context, file string, current *loadedMetadata) (earlier earlierFile, err error) {
	earlier.loadedMetadata, err = t.load(ctx, file)
	gone := errors.Is(err, fs.ErrNotExist)
	if err != nil && !gone || len(current.chain()) < 2 {
		return earlier, err
	}
	earlier.patch = patchLocation(file, current.sum)
	if !gone {
		return earlier, nil
	}
	later, err := storage.ReadWhole(ctx, t.store, current.file)
	if err != nil {
		return earlier, err
	}
	packed, err := storage.ReadWhole(ctx, t.store, earlier.patch)
	if errors.Is(err, fs.ErrNotExist) {
		return earlier, fmt.Errorf("%s has neither %s, its state before the plan, nor the patch that would remake it: %w",
			t.Ref(), storage.Base(file), errors.ErrUnsupported)
	} else if err != nil {
		return earlier, err
	}
	earlier.remade, err = applyPatch(packed, later)
	if err != nil {
		return earlier, damaged(earlier.patch, err)
	}
	earlier.loadedMetadata, err = t.parse(file, earlier.remade)
	return earlier, err
}

// restore puts the file back in place of its patch.
func (t *Target) restore(ctx context.Context, earlier earlierFile) error {
	if earlier.remade != nil {
		err := t.store.Publish(ctx, storage.AtOnce, storage.File{Location: earlier.file, Data: earlier.remade})
		if err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	if earlier.patch == "" {
		return nil
	}
	return t.store.Delete(ctx, earlier.patch)
}
