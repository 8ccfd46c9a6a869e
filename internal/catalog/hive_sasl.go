package catalog

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/xlate-tables/xlate/internal/storage"
)

// The statuses of Thrift's SASL messages.
const (
	saslStart = iota + 1
	saslOK
	saslBad
	saslError
	saslComplete
)

// logIn has SASL's PLAIN exchange. Each message is a status, a length and that many bytes.
func logIn(connection net.Conn, login string) error {
	message := func(status byte, text string) []byte {
		return append(binary.BigEndian.AppendUint32([]byte{status}, uint32(len(text))), text...)
	}
	var head [5]byte
	err := connection.SetDeadline(time.Now().Add(dialTimeout))
	if err == nil {
		_, err = connection.Write(append(message(saslStart, "PLAIN"), message(saslComplete, login)...))
	}
	if err == nil {
		_, err = io.ReadFull(connection, head[:])
	}
	if err != nil {
		return hungUp(err)
	}
	const longest = 1 << 16
	length := binary.BigEndian.Uint32(head[1:])
	if head[0] < saslBad || head[0] > saslComplete || length > longest {
		return errNotThrift
	}
	said := make([]byte, length)
	if _, err := io.ReadFull(connection, said); err != nil {
		return hungUp(err)
	}
	switch {
	case head[0] == saslComplete:
		return nil
	case bytes.HasPrefix(said, []byte("Unsupported mechanism")):
		return fmt.Errorf("the metastore takes no password (%.300q), and so most likely wants Kerberos; %s", said, noKerberos)
	default:
		return fmt.Errorf("%w (%.300q); check %s and its password", storage.ErrCredentials, said, plainUserKey)
	}
}
