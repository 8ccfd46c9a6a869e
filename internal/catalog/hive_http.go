package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/apache/thrift/lib/go/thrift"
)

func (s settings) metastoreURL(uri *url.URL, secure bool) string {
	scheme := "http"
	if secure || uri.Scheme == "https" {
		scheme = "https"
	}
	configured := cmp.Or(s["hive.metastore.client.thrift.http.path"], s["hive.metastore.server.thrift.http.path"], "metastore")
	return scheme + "://" + uri.Host + "/" + cmp.Or(strings.Trim(uri.EscapedPath(), "/"), strings.Trim(configured, "/"))
}

func (t *hiveTransport) useHTTP(client *http.Client, s settings) (err error) {
	t.header = s.headers()
	t.header.Set("Content-Type", "application/x-thrift")
	switch mode := s.hiveAuthMode(); {
	case mode == "jwt" && s["token"] == "":
		return fmt.Errorf("%w: the login JWT needs a token, or HMS_JWT in the environment", ErrConfig)
	case mode != "" && mode != "jwt" && mode != "none" && mode != "nosasl":
		return unknownHiveLogin(mode)
	case s["token"] != "":
		t.header.Set("Authorization", "Bearer "+s["token"])
	default:
		t.header.Set("X-Actor-Username", s.hiveUser())
	}
	t.web, err = newService(client, s)
	if err != nil {
		return err
	}
	t.web.authorise = func(*http.Request, []byte) error { return nil }
	t.web.interpret = func(status int, body []byte) error { return refusal(status, "", string(body)) }
	return nil
}

// thriftOverHTTP posts each call, and stays with the first address that answers.
type thriftOverHTTP struct {
	transport *hiveTransport
	address   int
}

func (c *thriftOverHTTP) Call(ctx context.Context, method string, arguments, result thrift.TStruct) (thrift.ResponseMeta, error) {
	const sequence = 1
	buffer := thrift.NewTMemoryBuffer()
	protocol := thrift.NewTBinaryProtocolConf(buffer, nil)
	client := thrift.NewTStandardClient(protocol, protocol)
	if err := client.Send(ctx, protocol, sequence, method, arguments); err != nil {
		return thrift.ResponseMeta{}, err
	}
	t := c.transport
	for {
		answer, _, err := t.web.attempt(ctx, http.MethodPost, t.addresses[c.address], t.header, buffer.Bytes())
		if network, ok := errors.AsType[*net.OpError](err); ok && network.Op == "dial" && c.address+1 < len(t.addresses) {
			c.address++
			continue
		} else if err != nil {
			return thrift.ResponseMeta{}, err
		}
		buffer.Reset()
		_, _ = buffer.Write(answer) // to memory
		return thrift.ResponseMeta{}, client.Recv(ctx, protocol, sequence, method, result)
	}
}
