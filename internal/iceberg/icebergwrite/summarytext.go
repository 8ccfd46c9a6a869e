package icebergwrite

import (
	"bytes"
	"slices"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/klauspost/compress/s2"
)

// summaryText is a snapshot's summary as JSON. Summaries stay encoded, and new
// ones compressed, because they are most of the memory that a long history takes.
type summaryText struct {
	data []byte
	// dictionary is what data was compressed against, if it was.
	dictionary *s2.Dict
}

func (t summaryText) size() int {
	if t.dictionary == nil {
		return len(t.data)
	}
	size, _ := s2.DecodedLen(t.data) // pack made the data
	return size
}

// expand returns the JSON, using the buffer if it needs one.
func (t summaryText) expand(buffer []byte) ([]byte, error) {
	if t.dictionary == nil {
		return t.data, nil
	}
	return t.dictionary.Decode(buffer, t.data)
}

func (t summaryText) MarshalJSONTo(out *jsontext.Encoder) error {
	text, err := t.expand(out.AvailableBuffer())
	if err != nil {
		return err
	}
	return out.WriteValue(text)
}

func (t *summaryText) UnmarshalJSON(text []byte) error {
	*t = summaryText{data: bytes.Clone(text)}
	return nil
}

func (s *snapshot) summary() map[string]string {
	summary := map[string]string{}
	text, err := s.Summary.expand(nil)
	if err != nil || jsonv2.Unmarshal(text, &summary) != nil || summary == nil {
		return map[string]string{} // not all strings, so not written by xlate
	}
	return summary
}

func appendSummaryJSON(text []byte, summary map[string]string) []byte {
	keys := make([]string, 0, 32)
	for key := range summary {
		keys = append(keys, key)
	}
	slices.Sort(keys)
	text = append(text, '{')
	for i, key := range keys {
		if i > 0 {
			text = append(text, ',')
		}
		// The only error is invalid UTF-8, which is replaced.
		text, _ = jsontext.AppendQuote(text, key)
		text, _ = jsontext.AppendQuote(append(text, ':'), summary[key])
	}
	return append(text, '}')
}

// summaryPacker compresses summaries against an early one, which they mostly repeat.
type summaryPacker struct {
	count        int
	dictionary   *s2.Dict
	text, packed []byte
}

// plainSummaries is how many summaries are too few to be worth a dictionary.
const plainSummaries = 64

func (p *summaryPacker) pack(summary map[string]string) summaryText {
	p.text = appendSummaryJSON(p.text[:0], summary)
	p.count++
	if p.count == plainSummaries {
		p.dictionary = s2.MakeDict(bytes.Clone(p.text), nil)
	}
	if p.dictionary == nil {
		return summaryText{data: bytes.Clone(p.text)}
	}
	//nolint:staticcheck // S2 is frozen but already linked, and the bytes never outlive the run
	p.packed = p.dictionary.Encode(p.packed[:cap(p.packed)], p.text)
	return summaryText{bytes.Clone(p.packed), p.dictionary}
}
