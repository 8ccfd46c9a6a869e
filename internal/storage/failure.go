package storage

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"
)

// The ways in which an object store refuses. Test for them with errors.Is.
var (
	ErrCredentials   = errors.New("the credentials are missing or wrong")
	ErrExpired       = errors.New("the credentials have expired")
	ErrDenied        = errors.New("access is denied")
	ErrNoBucket      = errors.New("the bucket does not exist")
	ErrThrottled     = errors.New("the store keeps throttling requests")
	ErrUnavailable   = errors.New("the store cannot be reached")
	ErrUnconditional = errors.New("the store does not honour conditional writes")
	ErrEncryption    = errors.New("the encryption key cannot be used")
	ErrArchived      = errors.New("the file is archived")
	ErrClock         = errors.New("this machine's clock is wrong")
	ErrFirewall      = errors.New("the store takes no requests from this network")
	ErrRequesterPays = errors.New("the bucket bills whoever asks")
	ErrNoListing     = errors.New("the store lists no folders")
	// ErrNotNamed means that only a table's metadata names the location's store.
	ErrNotNamed = errors.New("the table points at a store that you did not name")

	errRefused    = errors.New("the store refused the request")
	errUploadLost = errors.New("the store lost parts of the upload")
	errNotEmpty   = errors.New("the folder is not empty")
)

// Failure is what came of one failed request. The SDKs' own errors are not
// used: they quote signed URLs, and do not always tell a missing file from a
// missing bucket, which would fake a vacuum.
type Failure struct {
	// Status is 0 if no complete response came.
	Status        int
	Code, Message string
	RetryAfter    time.Duration
	// Region is where S3 says that the bucket is.
	Region string
	// Cause is why no complete response came.
	Cause error
	// Unsent means that no request was made, for want of credentials.
	Unsent bool

	ofListing bool
}

func (f *Failure) Error() string {
	if f.Status == 0 {
		return Redact(f.Cause.Error())
	}
	answer := strings.TrimSpace(fmt.Sprintf("HTTP %d %s", f.Status, f.Code))
	if message := strings.TrimSpace(f.Message); message != "" {
		answer += fmt.Sprintf(": %.600q", Redact(message))
	}
	return answer
}

var (
	credentialsCode = regexp.MustCompile(`^(InvalidAccessKeyId|SignatureDoesNotMatch|InvalidToken|InvalidSecurity|` +
		`AuthenticationFailed|AuthorizationFailure|InvalidAuthenticationInfo)$`)
	throttleCode = regexp.MustCompile(`(?i)SlowDown|Throttl|ServerBusy|LimitExceeded|TooManyRequests`)
	noBucketCode = regexp.MustCompile(`^(NoSuchBucket|ContainerNotFound|FilesystemNotFound|WorkspaceNotFound)$`)
	// A store also answers 404 when something else is missing, such as a KMS key.
	noFileCode = regexp.MustCompile(`(?i)^(|404|NoSuch(Key|Object|File)|(Object|Blob|Path|Resource|File)?NotFound)$`)
	// A precondition also fails for reasons other than a name that is taken.
	otherPrecondition = regexp.MustCompile(`^Lease|violates constraint`)
)

// expiredText takes the word only where it stands alone or in a known code, since a message may name a table of expired things.
var expiredText = regexp.MustCompile(`(?i)(^|[\s(])expired($|[\s,;:)]|\.($|\s))|` +
	`\bexpired_?(token|signature|jwt|AuthenticationToken)(Exception)?\b|(token|request)_?expired(Exception)?\b|` +
	`TokenRefreshRequired|not valid in the specified time frame|signed expiry time`)

// SaysExpired reports whether a refusal's text is about credentials that have expired.
func SaysExpired(text string) bool { return expiredText.MatchString(text) }

// particulars finds, in a refusal's code and message, the causes that share a status with missing rights.
var particulars = []struct {
	kind error
	text *regexp.Regexp
}{
	{ErrClock, regexp.MustCompile(`^RequestTimeTooSkewed |(?i)request date header too `)},
	{ErrArchived, regexp.MustCompile(`^(InvalidObjectState|BlobArchived|BlobBeingRehydrated) `)},
	{ErrRequesterPays, regexp.MustCompile(`(?i)^userProjectMissing |is a requester pays bucket`)},
	{ErrFirewall, regexp.MustCompile(`^(AuthorizationSourceIPMismatch|vpcServiceControls) |in a VPC endpoint policy|` +
		`^AuthorizationFailure (This request is not authorized|$)`)},
	{ErrEncryption, regexp.MustCompile(`(?i)^(KMS[.:]|KeyVault|BlobUsesCustomerSpecifiedEncryption|\w*CustomerEncryption)|` +
		`perform: kms:|\bKMS (key|is not)|server side encryption|encryption parameters|customer-supplied encryption`)},
}

func (f *Failure) isAboutMissingFile() bool {
	return f.Status == http.StatusNotFound && noFileCode.MatchString(f.Code)
}

// particular returns nil for a failure that is no refusal, or has no such cause.
func (f *Failure) particular() error {
	isRefusal := f.Status >= http.StatusBadRequest && f.Status < http.StatusInternalServerError || f.Status == http.StatusNotImplemented
	if !isRefusal || f.isAboutMissingFile() || throttleCode.MatchString(f.Code) {
		return nil
	}
	for _, particular := range particulars {
		if particular.text.MatchString(f.Code + " " + f.Message) {
			return particular.kind
		}
	}
	return nil
}

// kind returns the error that callers test for.
func (f *Failure) kind() error {
	if kind := f.particular(); kind != nil {
		return kind
	}
	refusal := f.Status == http.StatusBadRequest || f.Status == http.StatusUnauthorized || f.Status == http.StatusForbidden
	switch {
	case f.Unsent && SaysExpired(f.Cause.Error()), refusal && SaysExpired(f.Code+" "+f.Message):
		return ErrExpired
	case f.Unsent, f.Status == http.StatusUnauthorized, credentialsCode.MatchString(f.Code):
		return ErrCredentials
	case f.Status == http.StatusTooManyRequests, throttleCode.MatchString(f.Code):
		return ErrThrottled
	case noBucketCode.MatchString(f.Code), f.ofListing && f.Status == http.StatusNotFound && f.Code != "PathNotFound":
		return ErrNoBucket // nothing else is missing when a listing is
	case f.ofListing && (f.Status == http.StatusMethodNotAllowed || f.Status == http.StatusNotImplemented):
		return ErrNoListing
	case f.Code == "DirectoryIsNotEmpty", f.Code == "DirectoryNotEmpty":
		return errNotEmpty
	case f.Status == http.StatusPreconditionFailed && otherPrecondition.MatchString(f.Code+" "+f.Message):
		return errRefused
	case f.Code == "NoSuchUpload", f.Code == "InvalidBlockList":
		return errUploadLost
	case f.Status == http.StatusForbidden:
		return ErrDenied
	case f.isAboutMissingFile():
		return fs.ErrNotExist
	case f.Status == http.StatusPreconditionFailed, f.Code == "BlobAlreadyExists", f.Code == "PathAlreadyExists":
		return fs.ErrExist
	case f.Status == http.StatusRequestedRangeNotSatisfiable:
		return io.ErrUnexpectedEOF
	case f.Status == 0, f.Status >= 500 && f.Status != http.StatusNotImplemented, f.Status == http.StatusRequestTimeout,
		f.Code == "RequestTimeout", f.Code == "ConditionalRequestConflict", f.Code == "OperationAborted":
		return ErrUnavailable
	default:
		return errRefused
	}
}

// attempts is how often the request is worth making in all.
func (f *Failure) attempts() int {
	switch kind := f.kind(); {
	case errors.Is(f.Cause, syscall.ECONNREFUSED) || errors.As(f.Cause, new(*net.DNSError)):
		return 3 // most likely a mistyped endpoint
	case errors.Is(kind, ErrThrottled) || errors.Is(kind, ErrUnavailable):
		return 10
	default:
		return 1
	}
}

var credentialSources = map[string]string{
	"s3":    "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, AWS_PROFILE, or the catalog's s3.* keys",
	"gs":    "GOOGLE_APPLICATION_CREDENTIALS, or the catalog's gcs.* keys",
	"abfss": "AZURE_STORAGE_ACCOUNT_KEY, AZURE_STORAGE_SAS_TOKEN, az login, or the catalog's adls.* keys",
}

const lostUploadAdvice = "check that nothing else aborts uploads or writes this file, and run the command again"

// nextSteps holds the advice that is the same on every cloud.
var nextSteps = map[error]string{
	ErrExpired:     "renew them and run the command again",
	ErrDenied:      "the credentials need to list and read the source, and to write the target",
	ErrThrottled:   "run the command again later, or with fewer requests at once",
	ErrUnavailable: "check the endpoint and the network, then run the command again",
	ErrEncryption: "check that the key is enabled and is the file's, and that the credentials may decrypt with it and, " +
		"to write, make data keys",
	ErrArchived:      "restore it and run the command again, or leave the versions that need it out with --since or --last",
	ErrClock:         "set the clock and run the command again",
	ErrFirewall:      "run xlate where the store's firewall or private endpoint admits it",
	ErrRequesterPays: "to pay, name your project in gcs.user-project or GOOGLE_CLOUD_QUOTA_PROJECT",
	ErrNoListing:     "name a table there through its catalog, and give a --target in another bucket",
	errUploadLost:    lostUploadAdvice,
	errNotEmpty:      "something else has written there",
	errRefused:       "check the storage settings against what it says",

	io.ErrUnexpectedEOF: "the file is shorter than the table says",
}

// explain words a failure for the user, with the store's own reason.
func (f *Failure) explain(location string, address Address, settings map[string]string) error {
	kind := f.kind()
	advice := nextSteps[kind]
	switch {
	case errors.Is(kind, fs.ErrNotExist), errors.Is(kind, fs.ErrExist):
		return fmt.Errorf("%s: %w", Redact(location), kind)
	case errors.Is(kind, ErrCredentials):
		advice = "check " + credentialSources[address.Scheme]
	case errors.Is(kind, ErrNoBucket):
		advice = fmt.Sprintf("check the name %s and the endpoint", address.Bucket)
	case errors.Is(kind, ErrDenied) && address.Scheme == "s3":
		// S3 does not say when that is the reason.
		advice += "; a requester-pays bucket also needs s3.requester-pays or AWS_REQUEST_PAYER"
	}
	// Secrets go before the message is quoted and cut, which could hide them from a search.
	told := *f
	told.Message = RedactValues(f.Message, settings)
	reason := RedactValues(told.Error(), settings)
	return &refusal{f, reason, fmt.Errorf("%s: %w (%s); %s", Redact(location), kind, reason, advice)}
}

// refusal is an explained failure.
type refusal struct {
	failure *Failure
	// reason is the store's answer, without secrets.
	reason string
	error
}

func (r *refusal) Unwrap() error { return r.error }

func hasStatus(err error, statuses ...int) bool {
	var r *refusal
	return errors.As(err, &r) && slices.Contains(statuses, r.failure.Status)
}

// AdviseIfMissing adds the next step to an error that only says that a file is
// missing, as when a table's own clean-up deletes it in the middle of a run.
func AdviseIfMissing(err error) error {
	if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if text := err.Error(); !strings.HasSuffix(text, fs.ErrNotExist.Error()) && !strings.HasSuffix(text, syscall.ENOENT.Error()) {
		return err
	}
	return fmt.Errorf("%w; if the table was being cleaned up meanwhile, run the command again, and otherwise restore the file", err)
}
