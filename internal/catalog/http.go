package catalog

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"runtime"
	"strconv"
	"time"

	"github.com/xlate-tables/xlate/internal/limit"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/internal/storage/cloud"
)

const (
	requestTimeout = 5 * time.Minute
	// maxRequests keeps a batch within what catalogs usually allow one client.
	maxRequests = 16
)

// service is a catalog's HTTP endpoint.
type service struct {
	client *http.Client
	slots  chan struct{}
	// authorise adds credentials to a request.
	authorise func(request *http.Request, body []byte) error
	// interpret turns a response that is no success into an error.
	interpret func(status int, body []byte) error
}

// newService sends requests through a copy of the caller's client, which may be nil.
func newService(given *http.Client, s settings) (*service, error) {
	client := cloud.WithoutRedirects(given)
	client.Timeout = cmp.Or(client.Timeout, requestTimeout)
	opened := &service{client: client, slots: make(chan struct{}, maxRequests)}
	proxy := s.proxy()
	if client.Transport != nil && s["ssl.cabundle"] == "" && s["ssl.client.cert"] == "" && proxy == nil {
		return opened, nil
	}
	var transport *http.Transport
	switch base := client.Transport.(type) {
	case nil:
		transport = cloud.NewTransport()
	case *http.Transport:
		transport = base.Clone()
	default:
		return nil, fmt.Errorf("%w: ssl.* and a proxy cannot be added to the HTTP client's transport; set them there instead", ErrConfig)
	}
	if transport.TLSClientConfig == nil {
		transport.TLSClientConfig = &tls.Config{MinVersion: tls.VersionTLS12}
	}
	if proxy != nil {
		transport.Proxy = http.ProxyURL(proxy)
	}
	client.Transport = transport
	runtime.AddCleanup(opened, (*http.Transport).CloseIdleConnections, transport)
	return opened, s.addCertificates(transport.TLSClientConfig)
}

// proxy is nil unless Java's settings name one. The environment's then applies.
func (s settings) proxy() *url.URL {
	const prefix = "rest.client.proxy."
	if s[prefix+"hostname"] == "" {
		return nil
	}
	proxy := &url.URL{Scheme: "http", Host: net.JoinHostPort(s[prefix+"hostname"], cmp.Or(s[prefix+"port"], "80"))}
	if user := s[prefix+"username"]; user != "" {
		proxy.User = url.UserPassword(user, s[prefix+"password"])
	}
	return proxy
}

func (s settings) addCertificates(config *tls.Config) error {
	if bundle := s["ssl.cabundle"]; bundle != "" {
		config.RootCAs = x509.NewCertPool()
		certificates, err := os.ReadFile(bundle)
		if err != nil || !config.RootCAs.AppendCertsFromPEM(certificates) {
			return fmt.Errorf("%w: ssl.cabundle, %s, is no file of PEM certificates", ErrConfig, bundle)
		}
	}
	if file := s["ssl.client.cert"]; file != "" {
		certificate, err := tls.LoadX509KeyPair(file, cmp.Or(s["ssl.client.key"], file))
		if err != nil {
			return fmt.Errorf("%w: ssl.client: %w", ErrConfig, err)
		}
		config.Certificates = []tls.Certificate{certificate}
	}
	return nil
}

// call makes a request, and repeats it while that may help.
func (s *service) call(ctx context.Context, method, address string, header http.Header, body []byte) (answer []byte, err error) {
	err = retry(ctx, func() (wait time.Duration, err error) {
		answer, wait, err = s.attempt(ctx, method, address, header, body)
		return wait, err
	})
	return answer, err
}

// errBadURL stands in for the parser's error, which quotes the address and any password in it.
var errBadURL = fmt.Errorf("%w: the uri is not a valid URL; percent-encode any special characters in its password", ErrConfig)

func (s *service) attempt(ctx context.Context, method, address string, header http.Header, body []byte) ([]byte, time.Duration, error) {
	s.slots <- struct{}{}
	defer func() { <-s.slots }()
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return nil, 0, errBadURL
	}
	request.Header = header.Clone()
	if err := s.authorise(request, body); err != nil {
		return nil, 0, err
	}
	response, err := s.client.Do(request)
	if err != nil {
		return nil, 0, unreachable(err)
	}
	defer func() { _ = response.Body.Close() }()
	answer, err := io.ReadAll(io.LimitReader(response.Body, limit.Response+1))
	if err != nil {
		return nil, 0, unreachable(err)
	}
	if len(answer) > limit.Response {
		return nil, 0, fmt.Errorf("the catalog's answer is %w; check its uri, or expire the table's old snapshots",
			limit.PastBytes(limit.Response))
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		seconds, _ := strconv.Atoi(response.Header.Get("Retry-After")) // 0 if it is absent or a date
		refused := s.interpret(response.StatusCode, answer)
		return nil, time.Duration(seconds) * time.Second, &reworded{storage.RedactHeaders(refused.Error(), request.Header), refused}
	}
	return answer, 0, nil
}

var errRepeatedPage = errors.New("the catalog repeats a page of its listing without end")

// eachPage calls fetch with the token that it last returned, until that is empty.
func eachPage(fetch func(token string) (next string, err error)) error {
	seen := map[string]bool{}
	for token := ""; !seen[token]; {
		seen[token] = true
		next, err := fetch(token)
		if err != nil || next == "" {
			return err
		}
		token = next
	}
	return errRepeatedPage
}
