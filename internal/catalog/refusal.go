package catalog

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/xlate-tables/xlate/internal/storage"
)

// reworded is an error under another text, such as one of package storage's refusals, said of a catalog.
type reworded struct {
	text string
	kind error
}

func (r *reworded) Error() string { return r.text }
func (r *reworded) Unwrap() error { return r.kind }

var (
	errUnavailable = &reworded{"the catalog cannot be reached", storage.ErrUnavailable}
	errThrottled   = &reworded{"the catalog keeps throttling requests", storage.ErrThrottled}
)

func unreachable(err error) error {
	if request := new(url.Error); errors.As(err, &request) {
		err = request.Err
	}
	if errors.As(err, new(*tls.CertificateVerificationError)) {
		return fmt.Errorf("the catalog's certificate is not trusted (%w); check its uri, or give its authority as ssl.cabundle", err)
	}
	return fmt.Errorf("%w (%w); check its uri and the network", errUnavailable, err)
}

var (
	codeName = regexp.MustCompile(`^[\w.:-]{0,100}$`)
	// signedAtAnotherTime is how AWS's services speak of a wrong clock.
	signedAtAnotherTime = regexp.MustCompile(`^Signature (expired|not yet current): `)
)

// refusal explains the statuses that mean the same in every HTTP catalog.
func refusal(status int, code, message string) error {
	if !codeName.MatchString(code) {
		message = strings.TrimSpace(code + " " + message)
		code = ""
	}
	said := fmt.Sprintf("%s: %.300q", strings.TrimSpace(fmt.Sprint("HTTP ", status, " ", code)), message)
	refusesCaller := status == http.StatusUnauthorized || status == http.StatusForbidden
	const authenticationTimeout = 419 // the REST protocol's own
	switch {
	case status <= http.StatusForbidden && signedAtAnotherTime.MatchString(message):
		return fmt.Errorf("%w (%s); set the clock and run the command again", storage.ErrClock, said)
	case status == authenticationTimeout, status <= http.StatusForbidden && storage.SaysExpired(code),
		refusesCaller && storage.SaysExpired(message):
		return fmt.Errorf("%w (%s); renew them and run the command again", storage.ErrExpired, said)
	case status == http.StatusUnauthorized, code == "UnrecognizedClientException", code == "InvalidSignatureException":
		return fmt.Errorf("%w (%s); check the catalog's token, credential or AWS keys", storage.ErrCredentials, said)
	case status == http.StatusForbidden, code == "AccessDeniedException":
		return fmt.Errorf("%w (%s); ask for the right to read the source's entry, and to create and change the target's",
			storage.ErrDenied, said)
	case status == http.StatusTooManyRequests, code == "ThrottlingException":
		return fmt.Errorf("%w (%s); run the command again later", errThrottled, said)
	case status >= http.StatusInternalServerError && status != http.StatusNotImplemented, status == http.StatusRequestTimeout:
		return fmt.Errorf("%w (%s); run the command again later", errUnavailable, said)
	default:
		return fmt.Errorf("the catalog refused the request (%s)", said)
	}
}
