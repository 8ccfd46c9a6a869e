package sshsign

import (
	"errors"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/hiddeco/sshsig"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/xlate-tables/xlate/internal/sshsign/signtest"
)

const (
	message = "a statement\n"
	owner   = "owner@example.com"
)

func TestMain(m *testing.M) {
	_ = os.Unsetenv("SSH_AUTH_SOCK")
	os.Exit(m.Run())
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func noTerminal(string) ([]byte, error) { return nil, errors.New("no terminal") }

// newKey has ssh-keygen make one, and returns its private file.
func newKey(t *testing.T, kind, passphrase string) string {
	path := filepath.Join(t.TempDir(), "key")
	args := []string{"-q", "-t", kind, "-N", passphrase, "-a", "1", "-f", path}
	if kind == "rsa" {
		args = append(args, "-b", "2048")
	}
	must(signtest.Keygen(t, "", args...))
	return path
}

func publicOf(path string) string { return string(must(os.ReadFile(path + ".pub"))) }

func signWith(path string) string {
	key := must(OpenKey(path, noTerminal))
	defer key.Close()
	return must(Sign(key, Approvals, message))
}

func accepts(signers, name, message, signature string, at time.Time) bool {
	list, err := LoadSigners(signers)
	if err != nil {
		return false
	}
	key, err := Check(Approvals, message, signature)
	return err == nil && list.Allow(name, key, Approvals, at) == nil
}

func TestEachSideChecksTheOthersSignatures(t *testing.T) {
	for _, kind := range []string{"ed25519", "ecdsa", "rsa"} {
		t.Run(kind, func(t *testing.T) {
			key := newKey(t, kind, "")
			authority := newKey(t, "ed25519", "")
			must(signtest.Keygen(t, "", "-q", "-s", authority, "-I", "id", "-n", owner, key+".pub"))
			for file, line := range map[string]string{
				key:               owner + " " + publicOf(key),
				key + "-cert.pub": "*@example.com cert-authority " + publicOf(authority),
			} {
				signers := signtest.File(t, line)
				for maker, signature := range map[string]string{
					"xlate":             signWith(file),
					"ssh-keygen":        must(signtest.Keygen(t, message, "-Y", "sign", "-f", file, "-n", Approvals)),
					"ssh-keygen sha256": must(signtest.Keygen(t, message, "-Y", "sign", "-f", file, "-n", Approvals, "-O", "hashalg=sha256")),
				} {
					for text, want := range map[string]bool{message: true, message + " ": false} {
						ours := accepts(signers, owner, text, signature, time.Now())
						theirs := signtest.KeygenAccepts(t, signers, owner, Approvals, text, signature)
						if ours != want || theirs != want {
							t.Errorf("%s's signature with %s, of %q: xlate says %v and ssh-keygen %v", maker, filepath.Base(file), text, ours, theirs)
						}
					}
				}
			}
		})
	}
}

func TestAllowedSignersMeanWhatTheyDoToSSHKeygen(t *testing.T) {
	key, other, authority := newKey(t, "ed25519", ""), newKey(t, "ed25519", ""), newKey(t, "ed25519", "")
	certified := func(args ...string) string {
		must(signtest.Keygen(t, "", append(append([]string{"-q", "-s", authority, "-I", "id"}, args...), key+".pub")...))
		return signWith(key + "-cert.pub")
	}
	plain := signWith(key)
	const issuer = "*@example.com cert-authority CA"
	at := time.Date(2026, 3, 12, 14, 2, 0, 0, time.UTC)
	for _, c := range []struct {
		file, signature string
		want            bool
	}{
		{"owner@example.com KEY", plain, true},
		{"# a comment\n\n  owner@example.com\tKEY", plain, true},
		{"dba@example.com,owner@example.com KEY", plain, true},
		{`"owner@example.com,some one" KEY`, plain, true},
		{"*@example.com KEY", plain, true},
		{"own?r@*.com KEY", plain, true},
		{"*@example.com,!owner@* KEY", plain, false},
		{"!dba@example.com KEY", plain, false},
		{"Owner@example.com KEY", plain, false},
		{"[o]wner@example.com KEY", plain, false},
		{"owner@example.com OTHER\ndba@example.com KEY", plain, false},
		{"", plain, false},
		{`owner@example.com namespaces="git" KEY`, plain, false},
		{`owner@example.com NAMESPACES="git,xlate-*" KEY`, plain, true},
		{`owner@example.com namespaces="*,!xlate-approval" KEY`, plain, false},
		{`owner@example.com namespaces="" KEY`, plain, false},
		{`owner@example.com valid-before="20260312140200Z" KEY`, plain, true},
		{`owner@example.com valid-before="20260312140159Z" KEY`, plain, false},
		{`owner@example.com valid-before="20260312Z" KEY`, plain, false},
		{`owner@example.com valid-after="202603121402Z" KEY`, plain, true},
		{`owner@example.com valid-after="202603121403Z" KEY`, plain, false},
		{`owner@example.com valid-after="20260101",valid-before="20270101" KEY`, plain, true},
		{"owner@example.com valid-before=\"20200101\" KEY\nowner@example.com KEY", plain, true},
		{`owner@example.com valid-before=20270101 KEY`, plain, false},
		{`owner@example.com valid-before="soon" KEY`, plain, false},
		{`owner@example.com expiry-time="20270101" KEY`, plain, false},
		{"owner@example.com cert-authority KEY", plain, false},
		{issuer, certified("-n", owner), true},
		{"owner@example.com CA", certified("-n", owner), false},
		{"owner@example.com KEY", certified("-n", owner), false},
		{"*@example.com cert-authority OTHER", certified("-n", owner), false},
		{issuer, certified("-n", "dba@example.com"), false},
		{issuer, certified(), false},
		{issuer, certified("-n", owner, "-h"), false},
		{issuer, certified("-n", owner, "-V", "20260101:20260201"), false},
		{issuer, certified("-n", owner, "-V", "20260101:20260401", "-O", "force-command=true"), true},
		{"owner@example.com KEY", must(signtest.Keygen(t, message, "-Y", "sign", "-f", key, "-n", "git")), false},
	} {
		text := strings.NewReplacer("KEY", publicOf(key), "OTHER", publicOf(other), "CA", publicOf(authority)).Replace(c.file)
		signers := signtest.File(t, text)
		ours := accepts(signers, owner, message, c.signature, at)
		theirs := signtest.KeygenAccepts(t, signers, owner, Approvals, message, c.signature, "-O", "verify-time=20260312140200Z")
		if ours != c.want || theirs != c.want {
			t.Errorf("%q: xlate says %v and ssh-keygen %v, want %v", c.file, ours, theirs, c.want)
		}
	}
}

// startAgent serves a key on a socket in the test's own folder.
func startAgent(t *testing.T, private any) {
	keys := agent.NewKeyring()
	must(0, keys.Add(agent.AddedKey{PrivateKey: private}))
	t.Chdir(t.TempDir()) // a socket's path must be short
	listener := must(net.Listen("unix", "agent"))
	t.Cleanup(func() { _ = listener.Close() })
	t.Setenv("SSH_AUTH_SOCK", "agent")
	go func() {
		for {
			connection, err := listener.Accept()
			if err != nil {
				return
			}
			_ = agent.ServeAgent(keys, connection) // which ends when the client hangs up
			_ = connection.Close()
		}
	}()
}

func TestALockedKeySignsThroughTheAgentOrItsPassphrase(t *testing.T) {
	for _, kind := range []string{"ed25519", "rsa"} {
		t.Run(kind, func(t *testing.T) {
			path := newKey(t, kind, "open sesame")
			signers, publicOnly := signtest.File(t, owner+" "+publicOf(path)), signtest.File(t, publicOf(path))
			typing := func(text string) AskPassphrase { return func(string) ([]byte, error) { return []byte(text), nil } }
			for file, ask := range map[string]AskPassphrase{path: typing("wrong"), path + ".pub": noTerminal, publicOnly: noTerminal} {
				if _, err := OpenKey(file, ask); err == nil || !strings.Contains(err.Error(), "ssh-add") {
					t.Errorf("%s without an agent: %v", file, err)
				}
			}
			signatures := []string{must(Sign(must(OpenKey(path, typing("open sesame"))), Approvals, message))}
			startAgent(t, must(ssh.ParseRawPrivateKeyWithPassphrase(must(os.ReadFile(path)), []byte("open sesame"))))
			for i, signature := range append(signatures, signWith(path), signWith(publicOnly)) {
				if !signtest.KeygenAccepts(t, signers, owner, Approvals, message, signature) {
					t.Errorf("ssh-keygen refuses signature %d", i)
				}
			}
			if _, err := OpenKey(signtest.File(t, publicOf(newKey(t, "ed25519", ""))), noTerminal); err == nil {
				t.Error("the agent signed for a key that it does not hold")
			}
		})
	}
}

func TestAnRSACertificateMayNotSignWithSHA1(t *testing.T) {
	key := newKey(t, "rsa", "")
	must(signtest.Keygen(t, "", "-q", "-s", newKey(t, "ed25519", ""), "-I", "id", "-n", owner, key+".pub"))
	weak := must(sshsig.Sign(strings.NewReader(message), must(OpenKey(key+"-cert.pub", noTerminal)), sshsig.HashSHA512, Approvals))
	if _, err := Check(Approvals, message, string(sshsig.Armor(weak))); err == nil || !strings.Contains(err.Error(), "SHA-1") {
		t.Errorf("got %v", err)
	}
}

func TestABadLineIsNamed(t *testing.T) {
	person := signtest.NewPerson(t, owner)
	path := signtest.File(t, person.Line(), person.Line(`valid-until="20270101"`))
	if _, err := LoadSigners(path); err == nil || !strings.Contains(err.Error(), path+`, line 2: it has the unknown option "valid-until"`) {
		t.Errorf("got %v", err)
	}
}

func TestLineEndsOfAllowedSigners(t *testing.T) {
	person := signtest.NewPerson(t, owner)
	ending := func(end string) string { return strings.ReplaceAll("\ufeff# the team\n"+person.Line(), "\n", end) }
	utf16 := must(unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder().String(ending("\r\n")))
	for _, text := range []string{ending(" \r\n"), utf16} {
		if err := must(parseSigners("file", text)).Allow(owner, person.PublicKey(), Approvals, time.Now()); err != nil {
			t.Error(err)
		}
	}
	if _, err := parseSigners("file", ending("\r")); err == nil || !strings.Contains(err.Error(), "line 1: a carriage return") {
		t.Errorf("got %v", err)
	}
}

func TestPatternsMatchAsARegularExpressionDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pattern, text := rapid.StringMatching(`[ab*?]{0,6}`).Draw(t, "pattern"), rapid.StringMatching(`[ab*]{0,6}`).Draw(t, "text")
		want := regexp.MustCompile("^" + strings.NewReplacer("*", ".*", "?", ".").Replace(pattern) + "$").MatchString(text)
		if matchPattern(pattern, text) != want {
			t.Errorf("want %v", want)
		}
	})
}

func FuzzSigners(f *testing.F) {
	person, stranger := signtest.NewPerson(f, owner), signtest.NewPerson(f, owner)
	f.Add(person.Line(`namespaces="xlate-*"`, `valid-before="20270101Z"`), must(Sign(person, Approvals, message)))
	f.Fuzz(func(t *testing.T, text, signature string) {
		if _, err := Check(Approvals, message+"never signed", signature); err == nil {
			t.Error("a signature holds for another message")
		}
		if signers, err := parseSigners("file", text); err == nil && signers.Allow(owner, stranger.PublicKey(), Approvals, time.Now()) == nil {
			t.Error("a key that is not listed is allowed")
		}
	})
}
