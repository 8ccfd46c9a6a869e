package limit

import (
	"bytes"
	"errors"
	"fmt"
	"go/ast"
	"go/constant"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"maps"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/dustin/go-humanize"
)

func TestThePageStatesEveryLimit(t *testing.T) {
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, "limit.go", nil, 0)
	if err != nil {
		t.Fatal(err)
	}
	checked, err := new(types.Config).Check("limit", files, []*ast.File{file}, nil)
	page, readErr := os.ReadFile("../../docs/limits.md")
	if err := errors.Join(err, readErr); err != nil {
		t.Fatal(err)
	}
	coded := map[string]uint64{}
	stated := map[string]uint64{}
	for _, name := range checked.Scope().Names() {
		coded[name], _ = constant.Uint64Val(checked.Scope().Lookup(name).(*types.Const).Val())
	}
	for _, row := range regexp.MustCompile("(?m)^\\| `(\\w+)` \\| ([^|]+) \\|").FindAllStringSubmatch(string(page), -1) {
		stated[row[1]], err = humanize.ParseBytes(row[2])
		if err != nil {
			t.Error(err)
		}
	}
	if !maps.Equal(coded, stated) {
		t.Errorf("the code has %v\nand docs/limits.md %v", coded, stated)
	}
}

func TestDecompressKeepsAllUpToTheLimit(t *testing.T) {
	text := bytes.Repeat([]byte("0123456789"), 1<<20)
	for _, maxSize := range []int{1 << 20, 9 << 20} {
		for _, size := range []int{0, maxSize - 1, maxSize, maxSize + 1} {
			got, err := Decompress(func() (io.Reader, error) { return bytes.NewReader(text[:size]), nil }, int64(maxSize))
			if past := size > maxSize; past != errors.Is(err, ErrPast) || !past && !bytes.Equal(got, text[:size]) {
				t.Errorf("%d bytes under a limit of %d give %d, %v", size, maxSize, len(got), err)
			}
		}
	}
}

func TestNextStepFitsTheCause(t *testing.T) {
	for want, cause := range map[string]error{
		"restore":         io.ErrUnexpectedEOF,
		"smaller parts":   PastBytes(Page),
		"flatter columns": PastSchema(SchemaDepth, "levels"),
		"use a release":   Unsupported("a codec"),
	} {
		if got := NextStep(fmt.Errorf("wrapped: %w", cause), "restore"); !strings.Contains(got, want) {
			t.Errorf("%v: got %q, want %q", cause, got, want)
		}
	}
}
