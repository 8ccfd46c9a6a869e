// Package jsondoc lays out plans and results so that they diff well: each
// element of a list takes one line.
package jsondoc

import (
	"bytes"
	"encoding/json"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Marshal returns a value's JSON, ending in a newline.
func Marshal(value any) ([]byte, error) {
	var compact bytes.Buffer
	encoder := json.NewEncoder(&compact)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return nil, err
	}
	out, err := appendValue(make([]byte, 0, compact.Len()*9/8), jsontext.NewDecoder(&compact), 0)
	return append(out, '\n'), err
}

// Write writes what Marshal returns.
func Write(w io.Writer, value any) error {
	data, err := Marshal(value)
	if err != nil {
		return err
	}
	_, err = w.Write(data)
	return err
}

func appendValue(out []byte, in *jsontext.Decoder, depth int) ([]byte, error) {
	kind := in.PeekKind()
	closing, nested := map[jsontext.Kind]jsontext.Kind{'{': '}', '[': ']'}[kind]
	if !nested {
		return appendRaw(out, in)
	}
	_, err := in.ReadToken()
	out = append(out, byte(kind))
	indent := "\n" + strings.Repeat("  ", depth)
	members := 0
	for ; err == nil && in.PeekKind() != closing; members++ {
		if members > 0 {
			out = append(out, ',')
		}
		out, err = appendRaw(append(out, indent+"  "...), in)
		if err == nil && kind == '{' {
			out, err = appendValue(append(out, ": "...), in, depth+1)
		}
	}
	if err != nil {
		return nil, err
	}
	if members > 0 {
		out = append(out, indent...)
	}
	_, err = in.ReadToken()
	return append(out, byte(closing)), err
}

func appendRaw(out []byte, in *jsontext.Decoder) ([]byte, error) {
	raw, err := in.ReadValue()
	return append(out, raw...), err
}
