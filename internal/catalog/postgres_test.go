package catalog

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/lib/pq"
)

// TestDatabaseURLs reads the result back through the driver.
func TestDatabaseURLs(t *testing.T) {
	for _, variable := range []string{"PGSSLMODE", "PGHOST", "PGPORT"} {
		t.Setenv(variable, "")
		check(t, os.Unsetenv(variable))
	}
	for _, c := range []struct{ uri, want string }{
		{"postgresql+psycopg2://ann:h%40sh@db:1/lake?statement_timeout=5", "ann:h@sh db:1 0 lake prefer map[statement_timeout:5]"},
		{"postgresql://ann:pw@db:1/lake?channel_binding=prefer&gssencmode=disable", "ann:pw db:1 0 lake prefer map[]"},
		{"postgresql://[::1]:1/lake?ssl=require", "java:pw ::1:1 0 lake require map[]"},
		{"jdbc:postgresql://db:1/lake?currentSchema=ice&tcpKeepAlive=true", "java:pw db:1 0 lake prefer map[search_path:ice]"},
		{"jdbc:postgresql://db:1/lake?ssl=true&user=ann&password=a%26b", "ann:a&b db:1 0 lake verify-full map[]"},
		{"jdbc:postgresql://db:1/lake?ssl", "java:pw db:1 0 lake verify-full map[]"},
		{"jdbc:postgresql://db:1/lake?ssl=false&gssEncMode=disable", "java:pw db:1 0 lake prefer map[]"},
		{"jdbc:postgresql://db:1/lake?ssl=true&sslmode=verify-ca", "java:pw db:1 0 lake verify-ca map[]"},
		{"jdbc:postgresql://db:1/lake?ssl=true&sslfactory=org.postgresql.ssl.NonValidatingFactory", "java:pw db:1 0 lake require map[]"},
		{"jdbc:postgresql://a,b:2/lake?targetServerType=primary", "java:pw a:5432 1 lake prefer map[]"},
		{"jdbc:postgresql:lake?user=ann&password=pw", "ann:pw localhost:5432 0 lake prefer map[]"},
	} {
		s := settings{"uri": c.uri, "jdbc.schema-version": "V1"}
		if !strings.Contains(c.uri, "@") {
			s = merged(s, settings{"jdbc.user": "java", "jdbc.password": "pw"})
		}
		parameters, err := s.postgresParameters()
		check(t, err)
		got, err := pq.NewConfig(postgresURL(parameters))
		check(t, err)
		said := fmt.Sprintf("%s:%s %s:%d %d %s %s %v",
			got.User, got.Password, got.Host, got.Port, len(got.Multi), got.Database, got.SSLMode, got.Runtime)
		if said != c.want {
			t.Errorf("%s gives %s, want %s", c.uri, said, c.want)
		}
	}
}

func TestDatabaseURLsThatAreRefused(t *testing.T) {
	for _, uri := range []string{
		"jdbc:mysql://db/lake", "postgresql://ann:hush/x@db/lake", "postgresql://ann:1/hush@db/lake", "postgresql://ann:hush?x@db/lake",
		"jdbc:postgresql://db/lake?sslpassword=hush", "jdbc:postgresql://db/lake?channelBinding=require",
		"jdbc:postgresql://db/lake?socketFactory=hush", "jdbc:postgresql://db/lake?sslfactory=hush",
		"postgresql://ann:1?hush@db/lake", "postgresql://db/lake?channel_binding=require", "postgresql://db/lake?requiressl=1",
	} {
		if _, err := (settings{"uri": uri}).postgresParameters(); !errors.Is(err, ErrConfig) || strings.Contains(err.Error(), "hush") {
			t.Errorf("%s: %v", uri, err)
		}
	}
}

func TestPostgresIsHeldToTheCatalogsAuthority(t *testing.T) {
	parameters, err := settings{"uri": "postgresql://db/lake", "ssl.cabundle": "ca.pem"}.postgresParameters()
	if err != nil || parameters.Get("sslmode") != "verify-full" || parameters.Get("sslrootcert") != "ca.pem" {
		t.Errorf("%v, %v", parameters, err)
	}
}

// FuzzDatabaseURL holds that the driver's URL has the same parameters, and that any password arrives as it was encoded.
func FuzzDatabaseURL(f *testing.F) {
	f.Add("jdbc:postgresql://a:1,[::1]/lake?ssl=true&currentSchema=x")
	f.Add("postgresql://ann:h%40sh@/lake?host=/run")
	f.Fuzz(func(t *testing.T, text string) {
		parameters, err := settings{"uri": text}.postgresParameters()
		if err != nil && !errors.Is(err, ErrConfig) {
			t.Error(err)
		}
		address, err := url.Parse(postgresURL(parameters))
		if err != nil || address.Host != "" || address.Query().Encode() != parameters.Encode() {
			t.Errorf("%v gives %v, %v", parameters, address, err)
		}
		for _, uri := range []string{
			"postgresql://" + url.UserPassword("ann", text).String() + "@db/lake",
			"jdbc:postgresql://db/lake?password=" + url.QueryEscape(text),
		} {
			parameters, err := settings{"uri": uri}.postgresParameters()
			if err != nil || parameters.Get("password") != text || parameters.Get("host") != "db" {
				t.Errorf("%s gives %v, %v", uri, parameters, err)
			}
		}
	})
}
