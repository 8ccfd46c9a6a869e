package catalog

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	hms "github.com/beltran/gohive/hive_metastore"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/internal/storage/storagetest"
)

func vet(t *testing.T, c *Opened, table string) Vetting {
	t.Helper()
	name, err := ParseName("catalog://c/" + table)
	check(t, err)
	alone := func(context.Context) (bool, error) { return false, nil }
	v, err := c.Vet(t.Context(), NewTable{Name: name, Format: history.Iceberg, Location: "s3://lake/sales/t", HasNeighbours: alone})
	check(t, err)
	return v
}

// restNamespaces serves namespaces, each of which needs its parent.
type restNamespaces struct {
	config, properties string
	have               []string
	// refusal, if set, answers a creation, which lands all the same if raced.
	refusal int
	raced   bool
}

func (s *restNamespaces) open(t *testing.T) *Opened {
	c, err := openAgainst(t, nil, func(w http.ResponseWriter, r *http.Request) {
		var request struct{ Namespace []string }
		_ = json.NewDecoder(r.Body).Decode(&request) // a GET has no body
		_, asked, _ := strings.Cut(r.URL.Path, "/namespaces/")
		switch levels := request.Namespace; {
		case strings.HasSuffix(r.URL.Path, "/config"):
			answer(w, http.StatusOK, "{"+s.config+"}")
		case len(levels) > 1 && !slices.Contains(s.have, strings.Join(levels[:len(levels)-1], "\x1f")):
			answer(w, http.StatusBadRequest, "{}")
		case len(levels) > 0:
			if s.refusal == 0 || s.raced {
				s.have = append(s.have, strings.Join(levels, "\x1f"))
			}
			answer(w, max(s.refusal, http.StatusOK), "{}")
		case asked == "":
			var listed [][]string
			for _, name := range s.have {
				if name[:max(strings.LastIndex(name, "\x1f"), 0)] == r.URL.Query().Get("parent") {
					listed = append(listed, strings.Split(name, "\x1f"))
				}
			}
			_ = json.NewEncoder(w).Encode(document{"namespaces": listed})
		case slices.Contains(s.have, asked):
			answer(w, http.StatusOK, `{"properties": {`+s.properties+"}}")
		default:
			answer(w, http.StatusNotFound, `{"error": {"type": "NoSuchNamespaceException"}}`)
		}
	})
	check(t, err)
	return c
}

func TestRESTCreatesEachMissingLevel(t *testing.T) {
	server := &restNamespaces{have: []string{"eu", "eu\x1fsales"}}
	c := server.open(t)
	v := vet(t, c, "eu.slaes.raw.t")
	want := []string{"catalog://c/eu.slaes", "catalog://c/eu.slaes.raw"}
	if !slices.Equal(v.NewNamespaces(), want) || v.Similar != "catalog://c/eu.sales" {
		t.Errorf("got %+v", v)
	}
	check(t, errors.Join(c.CreateNamespaces(t.Context(), v.Missing), c.CreateNamespaces(t.Context(), v.Missing)))
	if again := vet(t, c, "eu.slaes.raw.t"); len(server.have) != 4 || again.Missing != nil {
		t.Errorf("the server has %q, and lacks %v", server.have, again.Missing)
	}
	if similar := vet(t, c, "hr.t").Similar; similar != "" {
		t.Errorf("hr passes for %s", similar)
	}
}

func TestOnlyAnExistingNamespaceShowsALostRace(t *testing.T) {
	for _, status := range []int{http.StatusConflict, http.StatusInternalServerError, http.StatusForbidden} {
		for _, raced := range []bool{true, false} {
			c := (&restNamespaces{refusal: status, raced: raced}).open(t)
			err := c.CreateNamespaces(t.Context(), vet(t, c, "hr.t").Missing)
			denied := status == http.StatusForbidden && !raced
			if (err == nil) != raced || errors.Is(err, fs.ErrExist) || errors.Is(err, storage.ErrDenied) != denied {
				t.Errorf("HTTP %d, raced %v: %v", status, raced, err)
			}
		}
	}
}

func TestAServersRulesHoldInANewNamespace(t *testing.T) {
	polaris := restNamespaces{config: `"defaults": {"default-base-location": "s3://lake"}`}
	lakekeeper := restNamespaces{have: []string{"db"}, properties: `"namespace_id": "1", "location": "s3://lake/1"`}
	for _, c := range []struct {
		server          restNamespaces
		table, obstacle string
	}{
		{polaris, "sales.t", ""},
		{polaris, "hr.t", "below s3://lake/hr"},
		{lakekeeper, "hr.t", ""},
		{restNamespaces{have: lakekeeper.have, properties: `"namespace_id": "1", "location": "s3://other/1"`}, "hr.t", "its own storage"},
		{lakekeeper, "hr.a+b", "plus sign"},
		{restNamespaces{config: `"endpoints": ["` + registerEndpoint + `"]`}, "hr.t", "lets no client create one"},
	} {
		if got := vet(t, c.server.open(t), c.table).Obstacle; !strings.Contains(got, c.obstacle) || (got == "") != (c.obstacle == "") {
			t.Errorf("%s: got %q, want %q", c.table, got, c.obstacle)
		}
	}
}

func TestGlueIsTheSameCatalogOnceItHasTheDatabase(t *testing.T) {
	for _, have := range [][]string{{"sale"}, nil} {
		storagetest.Serve(t)
		database := func(name string) document { return document{"Name": name, "CatalogId": "012345678901"} }
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			var request struct {
				Name          string
				DatabaseInput struct{ Name string }
			}
			_ = json.NewDecoder(r.Body).Decode(&request) // STS gets a form
			switch operation := strings.TrimPrefix(r.Header.Get("X-Amz-Target"), "AWSGlue."); {
			case operation == "":
				_, _ = fmt.Fprint(w, "<GetCallerIdentityResponse><GetCallerIdentityResult><Account>012345678901</Account>"+
					"</GetCallerIdentityResult></GetCallerIdentityResponse>")
			case operation == "CreateDatabase":
				have = append(have, request.DatabaseInput.Name)
				answer(w, http.StatusOK, "{}")
			case operation == "GetDatabases":
				var all []document
				for _, name := range have {
					all = append(all, database(name))
				}
				_ = json.NewEncoder(w).Encode(document{"DatabaseList": all})
			case slices.Contains(have, request.Name):
				_ = json.NewEncoder(w).Encode(document{"Database": database(request.Name)})
			default:
				answer(w, http.StatusBadRequest, `{"__type": "EntityNotFoundException"}`)
			}
		}))
		t.Cleanup(server.Close)
		t.Setenv("AWS_ENDPOINT_URL", server.URL)
		t.Setenv("AWS_ENDPOINT_URL_STS", server.URL)
		c, err := Open(With(t.Context(), "c", settings{
			"type": "glue", "glue.region": "us-east-1", "glue.access-key-id": "test", "glue.secret-access-key": "test-secret",
		}), "c")
		check(t, err)
		v := vet(t, c, "sales.t")
		if (v.Similar == "catalog://c/sale") != (have != nil) {
			t.Errorf("beside %v: %+v", have, v)
		}
		before, err := c.Identity(t.Context(), v.Missing[0])
		check(t, errors.Join(err, c.CreateNamespaces(t.Context(), v.Missing)))
		after, err := c.Identity(t.Context(), v.Missing[0])
		if err != nil || before != after || !strings.HasSuffix(after, " 012345678901") || !slices.Contains(have, "sales") {
			t.Errorf("%q became %q (%v), with %v", before, after, err, have)
		}
	}
}

func (m *metastore) GetAllDatabases(context.Context) ([]string, error) { return []string{"db"}, nil }

func (m *metastore) CreateDatabase(_ context.Context, database *hms.Database) error {
	m.databases = map[string]*hms.Database{database.Name: database}
	return m.refusal
}

func TestHiveCreatesADatabaseOfOnePlainWord(t *testing.T) {
	m, client := serveMetastore(t)
	c := client.(*Opened)
	v := vet(t, c, "dbs.t")
	m.between(func() { m.refusal = &hms.MetaException{Message: "duplicate key, as the loser of a race gets"} })
	check(t, c.CreateNamespaces(t.Context(), v.Missing))
	m.between(func() {
		made := m.databases["dbs"]
		if v.Similar != "catalog://c/db" || made == nil || made.GetOwnerName() != "ann" || made.GetOwnerType() != hms.PrincipalType_USER {
			t.Errorf("got %+v and %+v", v, made)
		}
	})
	for table, want := range map[string]string{
		"eu.sales.t": "catalog://c/eu_sales", "Web-Data.t": "catalog://c/web_data", strings.Repeat("a", 129) + ".t": "up to 128",
	} {
		if got := vet(t, c, table).Obstacle; !strings.Contains(got, want) {
			t.Errorf("%s: got %q", table, got)
		}
	}
}
