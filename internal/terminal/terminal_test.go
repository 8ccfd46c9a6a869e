package terminal

import (
	"os/exec"
	"strings"
	"testing"
)

func TestPlainSpellsOutWhatATerminalWouldObey(t *testing.T) {
	const want = `café\x1b[2J\n\u202e`
	if got := Plain("café\x1b[2J\n\u202e"); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestCommandQuotesOnlyWhatNeedsIt(t *testing.T) {
	const want = `xlate --out=a/b.json '' 'my plan' '$HOME' 'it'\''s'`
	if got := Command("xlate", "--out=a/b.json", "", "my plan", "$HOME", "it's"); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAShellReadsBackEveryWord(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip("needs bash")
	}
	words := []string{"a\nb", "\x1b7", "it's\t\\n!", "\u202egpj", "\xff1", "=ls", "~", "*", "{a,b}", "#", "`id`", "注文", ""}
	command := Command(words...)
	out, err := exec.CommandContext(t.Context(), "bash", "-c", `printf '%s\0' `+command).Output()
	if err != nil || string(out) != strings.Join(words, "\x00")+"\x00" || Plain(command) != command {
		t.Errorf("%s gives %q: %v", command, out, err)
	}
}
