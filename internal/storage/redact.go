package storage

import (
	"net/http"
	"regexp"
	"strconv"
	"strings"
)

const redacted = "REDACTED"

var (
	passwordInURI = regexp.MustCompile(`(://[^/:@\s]*):[^@\s]*@`)
	secretSetting = regexp.MustCompile(`(?i)((?:^|[?&;"])` +
		`(?:sig|upload_id|[a-z_-]*(?:signature|token|password|secret|credential|accountkey|accesskeyid))=)[^&;\s"']+`)
)

// Redact hides the passwords, tokens and signatures of the URIs in a text. The
// upload_id of Cloud Storage is a token too: whoever has it can write the file.
func Redact(text string) string {
	return secretSetting.ReplaceAllString(passwordInURI.ReplaceAllString(text, "$1:"+redacted+"@"), "${1}"+redacted)
}

// RedactValues also hides the values of the settings that are secrets, which
// servers and libraries sometimes repeat in their messages.
func RedactValues(text string, settings map[string]string) string {
	for key, value := range settings {
		// The same setting otherwise holds the name of a KMS key, which explains a refusal.
		isCustomerKey := key == "s3.sse.key" && settings["s3.sse.type"] == "custom"
		if !isSecret(key) && !isCustomerKey {
			continue
		}
		// OAuth2's credential is ID:SECRET, and a header may be SCHEME SECRET.
		for _, secret := range []string{value, value[strings.LastIndexAny(value, ": ")+1:]} {
			if len(secret) >= 4 {
				quoted := strconv.Quote(secret)
				text = hide(hide(text, secret), quoted[1:len(quoted)-1])
			}
		}
	}
	return Redact(text)
}

// RedactHeaders hides the credentials that a request carried, wherever they came from.
func RedactHeaders(text string, header http.Header) string {
	sent := map[string]string{}
	for name, values := range header {
		sent[name] = strings.Join(values, " ")
	}
	return RedactValues(text, sent)
}

// hide replaces a secret, and its start where a long quotation was cut short within it.
func hide(text, secret string) string {
	const shortestStart = 8
	pieces := strings.Split(strings.ReplaceAll(text, secret, redacted), `"`)
	for i, piece := range pieces[:len(pieces)-1] {
		for length := min(len(piece), len(secret)); length >= shortestStart; length-- {
			if before, ok := strings.CutSuffix(piece, secret[:length]); ok {
				pieces[i] = before + redacted
				break
			}
		}
	}
	return strings.Join(pieces, `"`)
}

var secretKey = regexp.MustCompile(`(?i)secret|token$|sas-token\.|password|credential$|[-_]key$|account\.key$|` +
	`connection-string|authorization|apikey$|cookie$`)

func isSecret(key string) bool { return secretKey.MatchString(key) }
