package terminal

import "testing"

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
