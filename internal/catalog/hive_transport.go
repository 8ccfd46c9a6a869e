package catalog

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/apache/thrift/lib/go/thrift"
)

const dialTimeout = 20 * time.Second

// hiveTransport is how calls reach a metastore. Its settings are those of Hive's own client.
type hiveTransport struct {
	// addresses are tried in turn: HOST:PORT, or URLs if web is set.
	addresses []string
	web       *service
	header    http.Header
	tls       *tls.Config
	// plainLogin is the message of SASL's PLAIN mechanism, if that is used.
	plainLogin string
	framed     bool
}

func newHiveTransport(client *http.Client, s settings) (*hiveTransport, error) {
	t := &hiveTransport{framed: s.isTrue("hive.metastore.thrift.framed.transport.enabled")}
	secure := s.isTrue("hive.metastore.use.ssl") || s["ssl.cabundle"] != "" || s["ssl.client.cert"] != ""
	overHTTP := strings.EqualFold(s["hive.metastore.client.thrift.transport.mode"], "http") || strings.HasPrefix(s["uri"], "http")
	for uri := range strings.SplitSeq(s["uri"], ",") {
		parsed, err := url.Parse(strings.TrimSpace(uri))
		if err != nil || parsed.Hostname() == "" || parsed.Scheme != "thrift" && (!overHTTP || !strings.HasPrefix(parsed.Scheme, "http")) {
			return nil, fmt.Errorf("%w: the uri does not have the form thrift://HOST:PORT", ErrConfig)
		}
		if parsed.Scheme == "thrift" {
			parsed.Host = net.JoinHostPort(parsed.Hostname(), cmp.Or(parsed.Port(), "9083"))
		}
		if overHTTP {
			t.addresses = append(t.addresses, s.metastoreURL(parsed, secure))
		} else {
			t.addresses = append(t.addresses, parsed.Host)
		}
	}
	if overHTTP {
		return t, t.useHTTP(client, s)
	}
	if secure {
		t.tls = &tls.Config{MinVersion: tls.VersionTLS12}
		if err := s.addCertificates(t.tls); err != nil {
			return nil, err
		}
	}
	switch mode := s.hiveAuthMode(); mode {
	case "", "none", "nosasl":
	case "plain":
		if s[plainUserKey] == "" || s[plainPasswordKey] == "" {
			return nil, fmt.Errorf("%w: the login PLAIN needs %s and %s", ErrConfig, plainUserKey, plainPasswordKey)
		}
		t.plainLogin = "\x00" + s[plainUserKey] + "\x00" + s[plainPasswordKey]
	default:
		return nil, unknownHiveLogin(mode)
	}
	return t, nil
}

const (
	plainUserKey     = "hive.metastore.client.plain.username"
	plainPasswordKey = "hive.metastore.client.plain.password"
)

func (s settings) hiveAuthMode() string { return strings.ToLower(s["hive.metastore.client.auth.mode"]) }

func unknownHiveLogin(mode string) error {
	if mode == "kerberos" {
		return fmt.Errorf("%w: hive.metastore.client.auth.mode is KERBEROS; %s", ErrConfig, noKerberos)
	}
	return fmt.Errorf("%w: hive.metastore.client.auth.mode is %q; xlate knows PLAIN for the binary transport, and JWT for HTTP",
		ErrConfig, mode)
}

func (s settings) hiveUser() string {
	user, _, _ := strings.Cut(s["ugi"], ":")
	return cmp.Or(s[plainUserKey], user, os.Getenv("HADOOP_USER_NAME"), os.Getenv("USER"), "xlate")
}

// knowsUser reports whether the transport tells the metastore who calls.
func (t *hiveTransport) knowsUser() bool { return t.web != nil || t.plainLogin != "" }

// connect returns a client, and the function that ends its connection.
func (t *hiveTransport) connect(ctx context.Context) (client thrift.TClient, hangUp func(), err error) {
	if t.web != nil {
		return &thriftOverHTTP{transport: t}, func() {}, nil
	}
	connection, err := t.dial(ctx)
	if err != nil {
		return nil, nil, err
	}
	// An interrupted operation gets a moment to release its lock.
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(2*time.Second, func() { _ = connection.Close() }) })
	hangUp = func() {
		stop()
		_ = connection.Close()
	}
	if t.plainLogin != "" {
		if err := logIn(connection, t.plainLogin); err != nil {
			hangUp()
			return nil, nil, err
		}
	}
	config := &thrift.TConfiguration{SocketTimeout: requestTimeout, MaxFrameSize: thrift.DEFAULT_MAX_MESSAGE_SIZE}
	var transport thrift.TTransport = thrift.NewTBufferedTransport(thrift.NewTSocketFromConnConf(connection, config), 8192)
	if t.framed || t.plainLogin != "" {
		transport = thrift.NewTFramedTransportConf(transport, config)
	}
	protocol := thrift.NewTBinaryProtocolConf(transport, config)
	return thrift.NewTStandardClient(protocol, protocol), hangUp, nil
}

func (t *hiveTransport) dial(ctx context.Context) (connection net.Conn, err error) {
	plain := &net.Dialer{Timeout: dialTimeout}
	dial := plain.DialContext
	if t.tls != nil {
		dial = (&tls.Dialer{NetDialer: plain, Config: t.tls}).DialContext
	}
	for _, address := range t.addresses {
		connection, err = dial(ctx, "tcp", address)
		if err == nil {
			return connection, nil
		}
	}
	return nil, unreachable(err)
}

// transportHint is needed because a metastore answers a client of another transport by hanging up, or with noise.
const transportHint = "check the uri, and whether the metastore needs TLS, a login or HTTP; " + noKerberosLogin

func hungUp(err error) error { return fmt.Errorf("%w (%w); %s", errUnavailable, err, transportHint) }
