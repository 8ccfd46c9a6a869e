//go:build unix

package outfile

import (
	"io/fs"
	"os"
	"syscall"
	"testing"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expectNew(t *testing.T, path string) fs.FileInfo {
	t.Helper()
	if data, err := os.ReadFile(path); err != nil || string(data) != "new" {
		t.Fatalf("%s holds %q: %v", path, data, err)
	}
	info, err := os.Stat(path)
	check(t, err)
	return info
}

func TestReplaceKeepsTheMode(t *testing.T) {
	t.Chdir(t.TempDir())
	check(t, os.WriteFile("plan.json", nil, 0o666))
	for _, mode := range []fs.FileMode{0o600, 0o640, 0o400, 0o666} {
		check(t, os.Chmod("plan.json", mode))
		check(t, Replace("plan.json", []byte("new")))
		if got := expectNew(t, "plan.json").Mode(); got != mode {
			t.Errorf("%v became %v", mode, got)
		}
	}
	if entries, _ := os.ReadDir("."); len(entries) != 1 {
		t.Errorf("the folder holds %v", entries)
	}
}

func TestReplaceKeepsTheOwner(t *testing.T) {
	t.Chdir(t.TempDir())
	check(t, os.WriteFile("plan.json", nil, 0o640))
	if err := os.Chown("plan.json", 1234, 5678); err != nil {
		t.Skip("needs the right to give files away:", err)
	}
	check(t, Replace("plan.json", []byte("new")))
	if owner := expectNew(t, "plan.json").Sys().(*syscall.Stat_t); owner.Uid != 1234 || owner.Gid != 5678 {
		t.Errorf("it belongs to %d:%d", owner.Uid, owner.Gid)
	}
}

func TestReplaceFollowsLinks(t *testing.T) {
	t.Chdir(t.TempDir())
	check(t, os.Mkdir("links", 0o777))
	check(t, os.Symlink("../plans/today.json", "links/latest"))
	check(t, os.Symlink("links/latest", "plan.json"))
	// The first round makes the file and its folder.
	for _, text := range []string{"old", "new"} {
		check(t, Replace("plan.json", []byte(text)))
	}
	expectNew(t, "plans/today.json")
	if _, err := os.Readlink("plan.json"); err != nil {
		t.Errorf("the link is gone: %v", err)
	}

	check(t, os.Symlink("loop", "loop"))
	if Replace("loop", nil) == nil {
		t.Error("a loop of links was written")
	}
}

func TestReplaceWritesIntoAPipe(t *testing.T) {
	t.Chdir(t.TempDir())
	check(t, syscall.Mkfifo("pipe", 0o600))
	done := make(chan error)
	go func() { done <- Replace("pipe", []byte("new")) }()
	if mode := expectNew(t, "pipe").Mode(); mode.Type() != fs.ModeNamedPipe {
		t.Errorf("the pipe became %v", mode)
	}
	check(t, <-done)
}
