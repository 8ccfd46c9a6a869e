package catalog

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
)

// notFound is a 404, whose meaning depends on what was asked for.
type notFound struct{ error }

// unsupported says that the server lacks the call.
type unsupported struct{ error }

// clash is a 409. Servers give one for a lost race, and also for what they will never take.
type clash struct {
	error
	// kind is the server's name for the error.
	kind string
}

var raceKind = regexp.MustCompile(`^$|Commit|Concurrent|Conflict|^TransactionFailed$`)

// asRace adds errMoved to an error by which the server says that another commit came first.
func asRace(err error) error {
	if refused, ok := errors.AsType[clash](err); ok && raceKind.MatchString(refused.kind) {
		return fmt.Errorf("%w: %w", errMoved, err)
	}
	return err
}

func restError(status int, body []byte) error {
	var answer struct {
		Error   struct{ Message, Type string }
		Message string // where AWS's gateways put it
	}
	_ = json.Unmarshal(body, &answer) // a proxy's page leaves the status to speak
	kind := answer.Error.Type
	message := cmp.Or(answer.Error.Message, answer.Message)
	switch {
	case status == http.StatusNotFound && kind == "NoSuchNamespaceException":
		return noNamespace()
	case status == http.StatusNotFound:
		return notFound{refusal(status, kind, message)}
	case status == http.StatusConflict:
		return clash{refusal(status, kind, message), kind}
	case status == http.StatusMethodNotAllowed, status == http.StatusNotAcceptable, status == http.StatusNotImplemented:
		return unsupported{refusal(status, kind, message)}
	// Polaris's two refusals of a place look like a lack of rights.
	case status == http.StatusForbidden && strings.HasPrefix(message, "Invalid locations"):
		return fmt.Errorf("the catalog does not allow the table's location (%.1000q); add the source's root to its allowedLocations",
			message)
	case status == http.StatusForbidden && strings.Contains(message, "conflicts with existing table or namespace"):
		return fmt.Errorf("the table's location overlaps another's (%.1000q); remove that entry, or set %s on the catalog",
			message, polarisOverlap)
	default:
		return refusal(status, kind, message)
	}
}
