package cloud

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/aws/smithy-go"

	"github.com/xlate-tables/xlate/internal/storage"
)

// stallLimit is how long a store may stay silent in the middle of a request.
const stallLimit = 2 * time.Minute

var errStalled = errors.New("the store stopped answering")

// exchange is what the wire showed of a call to an SDK.
type exchange struct {
	abort context.CancelCauseFunc

	mu      sync.Mutex
	sent    bool
	failure *storage.Failure
}

type exchangeKey struct{}

// permanent is an error about an answer that came whole, so asking again would not help.
type permanent struct{ error }

// withFailure runs a call to an SDK, and reports its failure as the wire showed it.
func withFailure(ctx context.Context, call func(ctx context.Context) error) error {
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	seen := &exchange{abort: abort}
	err := call(context.WithValue(ctx, exchangeKey{}, seen))
	if err == nil {
		return nil
	}
	if wrapped, ok := errors.AsType[permanent](err); ok {
		return wrapped.error
	}
	seen.mu.Lock()
	defer seen.mu.Unlock()
	if seen.failure != nil {
		return seen.failure
	}
	if refused, ok := errors.AsType[smithy.APIError](err); ok && seen.sent {
		// S3 sends 200 before it starts on a slow call, and then the error in the body.
		return &storage.Failure{Status: http.StatusInternalServerError, Code: refused.ErrorCode(), Message: refused.ErrorMessage()}
	}
	if request := new(url.Error); seen.sent && errors.As(err, &request) {
		err = request.Err
	}
	if cause := context.Cause(ctx); cause != nil {
		err = cause
	}
	return &storage.Failure{Cause: err, Unsent: !seen.sent}
}

// recordingTransport is the transport that fills in exchanges.
type recordingTransport struct{ base http.RoundTripper }

func (w recordingTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	// Go's transport would ask for gzip and unpack it, which hides a file's size and bytes.
	if request.Header.Get("Accept-Encoding") == "" {
		request = request.Clone(request.Context())
		request.Header.Set("Accept-Encoding", "identity")
	}
	response, err := w.base.RoundTrip(request)
	seen, ok := request.Context().Value(exchangeKey{}).(*exchange)
	if !ok {
		return response, err
	}
	var failure *storage.Failure
	if err != nil {
		failure = &storage.Failure{Cause: err}
	} else {
		response.Body = &stallBody{response.Body, time.AfterFunc(stallLimit, func() { seen.abort(errStalled) })}
		if response.StatusCode >= http.StatusMultipleChoices {
			failure = failureOf(response)
			failure.Message = storage.RedactHeaders(failure.Message, request.Header)
		}
	}
	seen.mu.Lock()
	defer seen.mu.Unlock()
	// The first failure is the cause; a later request only cleans up after it,
	// or answers a challenge.
	seen.sent = true
	if seen.failure == nil || seen.failure.Status == http.StatusUnauthorized {
		seen.failure = failure
	}
	return response, err
}

// stallBody keeps a timer from firing while bytes arrive.
type stallBody struct {
	io.ReadCloser
	stall *time.Timer
}

func (b *stallBody) Read(p []byte) (int, error) {
	b.stall.Reset(stallLimit)
	defer b.stall.Stop()
	return b.ReadCloser.Read(p)
}

func (b *stallBody) Close() error {
	b.stall.Stop()
	return b.ReadCloser.Close()
}
