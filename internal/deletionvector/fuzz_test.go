package deletionvector

import (
	"encoding/binary"
	"testing"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
)

// FuzzPayload goes below the checksum, which would stop nearly every input.
func FuzzPayload(f *testing.F) {
	run := roaring64.New()
	run.AddRange(10, 70000)
	for _, positions := range []*roaring64.Bitmap{roaring64.New(), roaring64.BitmapOf(0, 3, 1<<20), roaring64.BitmapOf(1, 1<<40), run} {
		frame, err := Encode(positions)
		if err != nil {
			f.Fatal(err)
		}
		payload := frame[4 : len(frame)-4]
		f.Add(frame)
		f.Add(payload)
		f.Add(append(binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(nil, nativeMagic), 1), payload[12:]...))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		positions, err := Decode(data)
		if err != nil {
			positions, err = DecodePayload(data)
			if err != nil {
				return
			}
		}
		frame, err := Encode(positions)
		if err != nil {
			t.Fatal(err)
		}
		again, err := Decode(frame)
		if err != nil {
			t.Fatal(err)
		}
		if count := positions.GetCardinality(); again.GetCardinality() != count || again.AndCardinality(positions) != count {
			t.Fatalf("%d positions come back as %d others", count, again.GetCardinality())
		}
	})
}
