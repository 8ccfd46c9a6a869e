package catalog

import (
	"cmp"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/lib/pq"

	"github.com/xlate-tables/xlate/internal/storage"
)

var errNotDatabase = fmt.Errorf("%w: the uri is neither sqlite:///FILE nor postgresql://USER:PASSWORD@HOST/DATABASE, "+
	"with special characters percent-encoded", ErrConfig)

// postgresParameters returns the driver's parameters for a URL of libpq or of JDBC, and the settings jdbc.*.
func (s settings) postgresParameters() (url.Values, error) {
	uri, _ := s.database()
	scheme, rest, _ := strings.Cut(uri, ":")
	rest, query, _ := strings.Cut(rest, "?")
	inURL, err := url.ParseQuery(query)
	if err != nil || scheme != "postgresql" && scheme != "postgres" {
		return nil, errNotDatabase
	}
	parameters, err := postgresAddress(rest)
	if err != nil {
		return nil, err
	}
	ofJava := s.postgresCertificates()
	for key, value := range s {
		if name, ok := strings.CutPrefix(key, "jdbc."); ok && value != "" {
			ofJava[name] = value
		}
	}
	for name := range inURL {
		lower := strings.ToLower(name)
		switch {
		case strings.Contains(name, "@"): // the rest of a password with a question mark
			return nil, errNotDatabase
		case strings.HasPrefix(s["uri"], "jdbc:"), jdbcNames[lower] != "", slices.Contains(beyondDriver, lower):
			ofJava[lower] = inURL.Get(name)
		default:
			parameters[name] = inURL[name]
		}
	}
	if err := addJDBC(parameters, ofJava); err != nil {
		return nil, err
	}
	// Other clients default to "prefer", where this driver requires TLS.
	parameters.Set("sslmode", cmp.Or(parameters.Get("sslmode"), os.Getenv("PGSSLMODE"), "prefer"))
	parameters.Set("connect_timeout", cmp.Or(parameters.Get("connect_timeout"), "20"))
	return parameters, nil
}

// beyondDriver holds the parameters of other clients that this driver would send to the server, after the password.
var beyondDriver = []string{"ssl", "requiressl", "sslpassword", "sslcrl", "sslcrldir", "channel_binding", "gssencmode"}

// postgresCertificates gives JDBC's names to the settings with which other catalogs take their certificates.
func (s settings) postgresCertificates() map[string]string {
	properties := map[string]string{}
	for name, file := range map[string]string{
		"sslrootcert": s["ssl.cabundle"], "sslcert": s["ssl.client.cert"], "sslkey": cmp.Or(s["ssl.client.key"], s["ssl.client.cert"]),
	} {
		if file != "" {
			properties[name] = file
			properties["ssl"] = "true"
		}
	}
	return properties
}

// postgresAddress reads //USER:PASSWORD@HOST:PORT,HOST:PORT/DATABASE, any part of which may be absent, or JDBC's bare DATABASE.
func postgresAddress(text string) (url.Values, error) {
	var authority string
	database := strings.TrimPrefix(text, "/")
	if rest, ok := strings.CutPrefix(text, "//"); ok {
		authority, database, _ = strings.Cut(rest, "/")
	}
	at := strings.LastIndexByte(authority, '@')
	user, password, _ := strings.Cut(authority[:max(at, 0)], ":")
	var hosts, ports []string
	for server := range strings.SplitSeq(authority[at+1:], ",") {
		parsed, err := url.Parse("//" + server)
		if err != nil || strings.Contains(server, "#") {
			return nil, errNotDatabase
		}
		hosts = append(hosts, parsed.Hostname())
		ports = append(ports, parsed.Port())
	}
	for i := 0; len(ports) > 1 && i < len(ports); i++ {
		ports[i] = cmp.Or(ports[i], "5432")
	}
	parameters := url.Values{}
	for name, escaped := range map[string]string{
		"user": user, "password": password, "dbname": database, "host": strings.Join(hosts, ","), "port": strings.Join(ports, ","),
	} {
		value, err := url.PathUnescape(escaped)
		if err != nil || name == "dbname" && strings.Contains(escaped, "@") { // the rest of a password with a slash
			return nil, errNotDatabase
		}
		if value != "" {
			parameters.Set(name, value)
		}
	}
	return parameters, nil
}

// jdbcNames maps the properties of PostgreSQL's JDBC driver, in lower case, that only need another name.
var jdbcNames = map[string]string{
	"user": "user", "password": "password", "options": "options",
	"sslmode": "sslmode", "sslcert": "sslcert", "sslkey": "sslkey", "sslrootcert": "sslrootcert", "sslnegotiation": "sslnegotiation",
	"currentschema": "search_path", "search_path": "search_path", "applicationname": "application_name",
	"connecttimeout": "connect_timeout", "logintimeout": "connect_timeout",
}

var jdbcServerTypes = map[string]string{
	"primary": "primary", "master": "primary", "secondary": "standby", "slave": "standby",
	"prefersecondary": "prefer-standby", "preferslave": "prefer-standby",
}

// addJDBC leaves out what only tunes Java's driver, which this one would send to the server as a parameter.
func addJDBC(parameters url.Values, properties map[string]string) error {
	var verifyMode string
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		value := properties[name]
		lower := strings.ToLower(value)
		switch {
		case jdbcNames[name] != "":
			parameters.Set(jdbcNames[name], value)
		case name == "ssl" && (value == "" || lower == "true"):
			verifyMode = "verify-full"
		case name == "ssl" && lower != "false":
			verifyMode = value // asyncpg's name for sslmode
		case name == "sslfactory" && lower == "org.postgresql.ssl.nonvalidatingfactory":
			if verifyMode != "" {
				verifyMode = "require"
			}
		case name == "sslfactory" && lower == "org.postgresql.ssl.defaultjavasslfactory":
			// The driver trusts the system's authorities unless it is given others.
		case name == "sslfactory" && lower == "org.postgresql.ssl.libpqfactory":
		case name == "targetservertype" && jdbcServerTypes[lower] != "":
			parameters.Set("target_session_attrs", jdbcServerTypes[lower])
		case guardsAccess.MatchString(name) && asksFor(value) && !slices.Contains([]string{"disable", "allow", "prefer"}, lower):
			return unknownKey(name)
		}
	}
	if verifyMode != "" && !parameters.Has("sslmode") {
		parameters.Set("sslmode", verifyMode)
	}
	return nil
}

// postgresURL has nothing but parameters, since a URL's own host cannot be a list.
func postgresURL(parameters url.Values) string { return "postgresql://?" + parameters.Encode() }

func sqlError(err error) error {
	refused := new(pq.Error)
	switch {
	case errors.As(err, new(*net.OpError)), errors.Is(err, driver.ErrBadConn), errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return unreachable(err)
	case !errors.As(err, &refused):
		return err
	}
	switch code := string(refused.Code); {
	case strings.HasPrefix(code, "28"):
		return fmt.Errorf("%w (%s); check the user and password in the uri", storage.ErrCredentials, refused.Message)
	case code == "42501":
		return fmt.Errorf("%w (%s)", storage.ErrDenied, refused.Message)
	// The server is stopping, starting or full, or gave up on one of two transactions.
	case strings.HasPrefix(code, "57P"), code == "53300", code == "40001", code == "40P01":
		return fmt.Errorf("%w (%s); run the command again later", errUnavailable, refused.Message)
	default:
		return err
	}
}
