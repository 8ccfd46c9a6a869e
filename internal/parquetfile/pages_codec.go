package parquetfile

import (
	"bytes"
	"errors"
	"io"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"

	"github.com/xlate-tables/xlate/internal/limit"
)

// decoderSlack is the spare capacity that lets zstd take its fast path.
const decoderSlack = 64

// maxRatio is the most that each codec's format can expand a byte to, rounded up.
var maxRatio = map[format.CompressionCodec]int{format.Snappy: 32, format.Lz4Raw: 256, format.Gzip: 1040, format.Zstd: 1 << 16}

var errOverflow = errors.New("it holds more bytes than it declares")

var (
	gzipReaders = sync.Pool{New: func() any { return new(gzip.Reader) }}
	zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
		return zstd.NewReader(nil, zstd.WithDecodeAllCapLimit(true), zstd.WithDecoderConcurrency(0))
	})
)

// decompress fills into, and fails where it would have to grow.
func decompress(codec format.CompressionCodec, into, data []byte) ([]byte, error) {
	switch codec {
	case format.Snappy:
		if size, err := snappy.DecodedLen(data); err == nil && size > len(into) {
			return nil, errOverflow
		}
		return snappy.Decode(into, data)
	case format.Zstd:
		decoder, err := zstdDecoder()
		if err != nil {
			return nil, err
		}
		return decoder.DecodeAll(data, into[:0])
	case format.Lz4Raw:
		n, err := lz4.UncompressBlock(data, into)
		return into[:max(n, 0)], err
	case format.Gzip:
		reader := gzipReaders.Get().(*gzip.Reader)
		defer gzipReaders.Put(reader)
		if err := reader.Reset(bytes.NewReader(data)); err != nil {
			return nil, err
		}
		return readInto(into, reader)
	case format.Brotli:
		return readInto(into, brotli.NewReader(bytes.NewReader(data)))
	default:
		return nil, limit.Unsupported("xlate does not read the codec %s", codec)
	}
}

func readInto(into []byte, stream io.Reader) ([]byte, error) {
	if _, err := io.ReadFull(stream, into); err != nil {
		return nil, err
	}
	// Reading to the end also checks the stream's checksum.
	if extra, err := io.Copy(io.Discard, io.LimitReader(stream, 1)); err != nil || extra == 0 {
		return into, err
	}
	return nil, errOverflow
}
