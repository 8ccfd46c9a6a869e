package sshsign

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/xlate-tables/xlate/internal/limit"
)

// Signers is an allowed_signers file: which keys may sign under which names, and when.
type Signers struct {
	// Path and SHA256 identify the file.
	Path, SHA256 string
	entries      []entry
}

type entry struct {
	names, namespaces       patterns
	key                     []byte
	authority               bool
	validAfter, validBefore time.Time
}

// LoadSigners reads an allowed_signers file.
func LoadSigners(path string) (*Signers, error) {
	data, err := limit.ReadFile(path, limit.Keys)
	if err != nil {
		return nil, fmt.Errorf("%w; give an allowed_signers file, as ssh-keygen and git use", err)
	}
	return parseSigners(path, string(data))
}

// parseSigners refuses a line that it does not wholly understand, since an option that it skipped could be a restriction.
func parseSigners(path, text string) (*Signers, error) {
	signers := &Signers{Path: path, SHA256: fmt.Sprintf("%x", sha256.Sum256([]byte(text)))}
	// Windows PowerShell's > writes UTF-16.
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), text)
	if err != nil {
		return nil, fmt.Errorf("%s is not text (%w); save it as UTF-8", path, err)
	}
	for i, line := range strings.Split(text, "\n") {
		line = strings.TrimSpace(line)
		if strings.Contains(line, "\r") {
			return nil, fmt.Errorf("%s, line %d: a carriage return hides what follows it; save the file with Unix or Windows line ends", path, i+1)
		}
		if line == "" || line[0] == '#' {
			continue
		}
		e, err := parseEntry(line)
		if err != nil {
			return nil, fmt.Errorf("%s, line %d: %w; write NAME [OPTIONS] KEY-TYPE KEY, as man ssh-keygen describes", path, i+1, err)
		}
		signers.entries = append(signers.entries, e)
	}
	return signers, nil
}

var entryLine = regexp.MustCompile(`^(?:"([^"]+)"|([^"\s]+))\s+(.+)$`)

func parseEntry(line string) (entry, error) {
	match := entryLine.FindStringSubmatch(line)
	if match == nil {
		return entry{}, errors.New("it has no name and key")
	}
	key, _, options, _, err := ssh.ParseAuthorizedKey([]byte(match[3]))
	if err != nil {
		return entry{}, errors.New("no public key follows the name")
	}
	e := entry{names: strings.Split(match[1]+match[2], ","), key: key.Marshal()}
	seen := map[string]bool{}
	for _, option := range options {
		name, value, _ := strings.Cut(option, "=")
		name = strings.ToLower(name)
		if seen[name] {
			return entry{}, fmt.Errorf("it has the option %s twice", name)
		}
		seen[name] = true
		if err := e.setOption(name, value); err != nil {
			return entry{}, err
		}
	}
	return e, nil
}

func (e *entry) setOption(name, quoted string) (err error) {
	value := strings.Trim(quoted, `"`)
	switch {
	case name == "cert-authority" && quoted == "":
		e.authority = true
	case name != "namespaces" && name != "valid-after" && name != "valid-before":
		err = fmt.Errorf("it has the unknown option %q", name)
	case quoted != `"`+value+`"`:
		err = fmt.Errorf("the value of %s is not in double quotes", name)
	case name == "namespaces":
		e.namespaces = strings.Split(value, ",")
	case name == "valid-after":
		e.validAfter, err = parseTime(value)
	default:
		e.validBefore, err = parseTime(value)
	}
	return err
}

var timeText = regexp.MustCompile(`^(\d{8}|\d{12}|\d{14})((?i)Z|UTC)?$`)

// parseTime takes a time without a Z as local, as ssh-keygen does.
func parseTime(text string) (time.Time, error) {
	if match := timeText.FindStringSubmatch(text); match != nil {
		zone := time.Local
		if match[2] != "" {
			zone = time.UTC
		}
		at, err := time.ParseInLocation("20060102150405"[:len(match[1])], match[1], zone)
		if err == nil && at.Unix() > 0 {
			return at, nil
		}
	}
	return time.Time{}, fmt.Errorf("%q is not a time such as 20260312Z or 202603121402Z", text)
}

// Allow says why a key may not sign under a name at a time, or returns nil.
func (s *Signers) Allow(name string, key ssh.PublicKey, namespace string, at time.Time) error {
	var refusal error
	certificate, _ := key.(*ssh.Certificate)
	listed := key.Marshal()
	for _, e := range s.entries {
		own := !e.authority && bytes.Equal(e.key, listed)
		issued := e.authority && certificate != nil && bytes.Equal(e.key, certificate.SignatureKey.Marshal())
		if !own && !issued || !e.names.match(name) {
			continue
		}
		refusal = e.allow(namespace, at)
		if refusal == nil && issued {
			refusal = checkCertificate(certificate, name, at)
		}
		if refusal == nil {
			return nil
		}
	}
	if refusal == nil {
		return fmt.Errorf("%s does not list the key %s for %q", s.Path, Fingerprint(key), name)
	}
	return fmt.Errorf("by %s, the key %s %w", s.Path, Fingerprint(key), refusal)
}

func (e *entry) allow(namespace string, at time.Time) error {
	switch at = at.Truncate(time.Second); {
	case e.namespaces != nil && !e.namespaces.match(namespace):
		return fmt.Errorf("may not sign in the namespace %s", namespace)
	case at.Before(e.validAfter):
		return fmt.Errorf("is not valid before %s", e.validAfter.UTC().Format(time.RFC3339))
	case !e.validBefore.IsZero() && at.After(e.validBefore):
		return fmt.Errorf("expired at %s", e.validBefore.UTC().Format(time.RFC3339))
	default:
		return nil
	}
}

func checkCertificate(certificate *ssh.Certificate, name string, at time.Time) error {
	if certificate.CertType != ssh.UserCert || !slices.Contains(certificate.ValidPrincipals, name) {
		return fmt.Errorf("has no user certificate for %q", name)
	}
	checker := ssh.CertChecker{
		Clock: func() time.Time { return at },
		// They restrict logins, and ssh-keygen ignores them too.
		SupportedCriticalOptions: slices.Collect(maps.Keys(certificate.CriticalOptions)),
	}
	if err := checker.CheckCert(name, certificate); err != nil {
		return fmt.Errorf("has a certificate that does not hold at %s (%w)", at.UTC().Format(time.RFC3339), err)
	}
	return nil
}

// patterns is OpenSSH's pattern list: * and ? are wild, and a match of one that starts with ! refuses.
type patterns []string

func (list patterns) match(text string) bool {
	matched := false
	for _, pattern := range list {
		pattern, negated := strings.CutPrefix(pattern, "!")
		if !matchPattern(pattern, text) {
			continue
		}
		if negated {
			return false
		}
		matched = true
	}
	return matched
}

// matchPattern is not path.Match, to which slashes, brackets and backslashes are special.
func matchPattern(pattern, text string) bool {
	p, t := 0, 0
	afterStar, starEnd := -1, 0 // where to go back to, so that the last star takes one more byte
	for t < len(text) {
		switch {
		case p < len(pattern) && pattern[p] == '*':
			p++
			afterStar, starEnd = p, t
		case p < len(pattern) && (pattern[p] == '?' || pattern[p] == text[t]):
			p++
			t++
		case afterStar >= 0:
			starEnd++
			p, t = afterStar, starEnd
		default:
			return false
		}
	}
	return strings.Trim(pattern[p:], "*") == ""
}
