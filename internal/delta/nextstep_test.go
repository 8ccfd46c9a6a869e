package delta

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/limit"
	"github.com/xlate-tables/xlate/internal/storage"
)

// firstFault reads a table and its deletes.
func firstFault(t *testing.T, root string) error {
	source, err := Open(t.Context(), new(storage.Local), root, Options{})
	if err != nil {
		return err
	}
	for v, err := range source.Versions(t.Context(), history.Scan{}) {
		if err != nil {
			return err
		}
		for _, file := range v.Added {
			if file.Deletes == nil {
				continue
			}
			if _, err := file.Deletes.Positions(t.Context()); err != nil {
				return err
			}
		}
	}
	return nil
}

func TestOnlyDamageAdvisesABackup(t *testing.T) {
	withType := func(columnType string) string {
		return strings.Replace(creation, `\"long\"`, strings.ReplaceAll(columnType, `"`, `\"`), 1)
	}
	withVector := func(storageType, text string) string {
		const add = `{"add":{"path":"a","size":1,"deletionVector":{"storageType":%q,"pathOrInlineDv":%q,"sizeInBytes":12,"cardinality":1}}}`
		return creation + fmt.Sprintf(add, storageType, text)
	}
	const (
		newer   = `{"protocol":{"minReaderVersion":4}}` + "\n"
		feature = `{"protocol":{"minReaderVersion":3,"readerFeatures":["sparkle"]}}` + "\n"
		upgrade = "use a release of xlate"
		restore = "restore the file from a backup"
	)
	deep := strings.Repeat(`{"type":"array","elementType":`, limit.SchemaDepth) + `"long"` + strings.Repeat("}", limit.SchemaDepth)
	wide := `{"type":"struct","fields":[` + strings.Repeat("0,", limit.SchemaFields) + "0]}"
	for _, test := range []struct{ commit, cause, nextStep string }{
		{withType(deep), "limit of 100 levels", "fewer or flatter columns"},
		{withType(wide), "limit of 100000 columns", "fewer or flatter columns"},
		{`{"txn":` + strings.Repeat("[", 2*limit.JSONDepth), "line 1 is nested past the limit", "check what wrote it"},
		{withType(`{"type":"tensor"}`), `unknown type "tensor"`, upgrade},
		{withType(`7`) + newer, "reader version 4", upgrade},
		{creation + feature + `{"add":{"id":1}}`, `reader feature "sparkle"`, upgrade},
		{withVector("z", "x"), `storage type "z"`, upgrade},
		{withVector("i", strings.Repeat("0", 15)), "magic number 0x0", upgrade},
		{withVector("u", "x"), "malformed", restore},
		{withType(`7`), "no valid type", restore},
		{creation + feature + `{"add":{"pa`, "truncated", restore},
	} {
		err := firstFault(t, writeLog(t, test.commit))
		cause, nextStep, _ := strings.Cut(fmt.Sprint(err), "; ")
		if !errors.Is(err, history.ErrDamaged) || !strings.Contains(cause, test.cause) || !strings.Contains(nextStep, test.nextStep) {
			t.Errorf("got %v, want %q and %q", err, test.cause, test.nextStep)
		}
	}
}

func TestAVersionLeftOutForALimitSaysWhatToDo(t *testing.T) {
	_, cause := parseCommit([]byte(`{"txn":`+strings.Repeat("[", 2*limit.JSONDepth)), NoFiles)
	if detail := damageIssue(&DamageError{"1.json", cause}).Detail; !strings.HasSuffix(detail, "; check what wrote it.") {
		t.Error(detail)
	}
}
