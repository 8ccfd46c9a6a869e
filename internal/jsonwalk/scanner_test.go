package jsonwalk

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"pgregory.net/rapid"
)

const sampleAction = `{"add":{"path":"a\u00e9/b","size":-12.5e+3,"tags":[null,true,false,{},[]], ` +
	`"stats":"{\"numRecords\":16,\"minValues\":{\"id\":0,\"name\":\"a\\\\\\\"b\",\"é\":\"\"},\"x\":\"0123456789\"}"}}`

func checkAgainstLibrary(t interface{ Fatalf(string, ...any) }, data []byte) {
	w := New(data)
	raw := w.Raw()
	valid := jsontext.Value(data).IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if err := w.End(); (err == nil) != valid {
		t.Fatalf("%q: the library finds it valid: %t; the scanner says %v", data, valid, err)
	}
	if valid && raw[0] == '"' {
		if want, _ := jsontext.AppendUnquote(nil, raw); !bytes.Equal(AppendUnquoted(nil, raw), want) {
			t.Fatalf("%q is unquoted as %q, not %q", raw, AppendUnquoted(nil, raw), want)
		}
	}
	if isObject := valid && raw[0] == '{'; isObject != (visitMembers(data) == nil) {
		t.Fatalf("%q: walking its members gives %v", data, visitMembers(data))
	}
}

func visitMembers(data []byte) error {
	w := New(data)
	for range w.Members() {
		w.Peek()
	}
	return w.End()
}

func TestScannerAgreesWithTheLibraryOnEveryOneByteEdit(t *testing.T) {
	for at := range len(sampleAction) {
		checkAgainstLibrary(t, []byte(sampleAction[:at]+sampleAction[at+1:]))
		for _, c := range []byte("\"\\{}[],:0-.eu \n\x00\x1f\x7f\xa2\xdc") {
			checkAgainstLibrary(t, append(append([]byte(sampleAction[:at]), c), sampleAction[at:]...))
			checkAgainstLibrary(t, append(append([]byte(sampleAction[:at]), c), sampleAction[at+1:]...))
		}
	}
}

func TestScannerAgreesWithTheLibraryOnStrings(t *testing.T) {
	pieces := rapid.SampledFrom([]string{
		`\"`, `\"`, `\"`, "a", "abc", "0123456", `\\`, `\n`, `\ud83d`, `\ude00`, "é", "\xff", `"`, `\`, "\t",
	})
	rapid.Check(t, func(t *rapid.T) {
		checkAgainstLibrary(t, []byte(`"`+strings.Join(rapid.SliceOfN(pieces, 0, 30).Draw(t, "pieces"), "")+`"`))
	})
}

func TestEveryPrefixReadsAsTruncated(t *testing.T) {
	for end := range len(sampleAction) {
		if err := visitMembers([]byte(sampleAction[:end])); !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Errorf("%s: %v", sampleAction[:end], err)
		}
	}
}

func FuzzScanner(f *testing.F) {
	f.Add([]byte(sampleAction))
	f.Add([]byte(`"\"0123456\"01234567\\\"\"\"\"\"\""`))
	f.Fuzz(func(t *testing.T, data []byte) {
		if len(data) < maxJSONDepth {
			checkAgainstLibrary(t, data)
		}
	})
}
