package catalog

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"

	"github.com/xlate-tables/xlate/internal/storage"
)

// answering starts a server that says one thing to each client, and returns its uri.
func answering(t *testing.T, status byte, text string) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			connection, err := listener.Accept()
			if err != nil {
				return
			}
			_, _ = connection.Write(append(binary.BigEndian.AppendUint32([]byte{status}, uint32(len(text))), text...))
			_ = connection.(*net.TCPConn).CloseWrite()
			_, _ = io.Copy(io.Discard, connection)
			_ = connection.Close()
		}
	}()
	return "thrift://" + listener.Addr().String()
}

func TestEachWayToAKerberosMetastoreSaysSo(t *testing.T) {
	uri := answering(t, saslBad, "Unsupported mechanism type PLAIN")
	for _, own := range []settings{
		nil,
		{"metastore.client.auth.mode": "PLAIN", plainUserKey: "ann", plainPasswordKey: "hush"},
		{"metastore.client.auth.mode": "KERBEROS"},
		{"metastore.authentication": "KERBEROS"},
		{"metastore.client.kerberos.principal": "hive/_HOST"},
		{"metastore.sasl.enabled": "true"},
		{"hive.kerberos-authentication": "true"},
	} {
		c, err := Open(With(t.Context(), "c", merged(own, settings{"uri": uri})), "c")
		if err == nil {
			err = c.CheckNamespace(t.Context(), orders)
		}
		if !strings.Contains(fmt.Sprint(err), "xlate has no Kerberos") || errors.Is(err, storage.ErrCredentials) {
			t.Errorf("%v: %v", own, err)
		}
	}
}

func TestHiveSendsNoPasswordInTheClearWhereTLSIsAskedFor(t *testing.T) {
	for _, word := range []string{"true", "Yes", "1"} {
		transport, err := newHiveTransport(nil, settings{"uri": "thrift://127.0.0.1", "hive.metastore.use.ssl": word})
		if err != nil || transport.tls == nil {
			t.Errorf("%s: %v", word, err)
		}
	}
}

func TestHiveIsToldOfAUserWithoutAGroup(t *testing.T) {
	_, c := serveMetastore(t)
	c.(*Opened).Catalog.(*hive).settings["ugi"] = "bob"
	if err := c.CheckNamespace(t.Context(), orders); !strings.Contains(fmt.Sprint(err), "another user") {
		t.Error(err)
	}
}
