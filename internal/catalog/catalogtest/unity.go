package catalogtest

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// UnityToken is the only login that a Unity takes, and VendedSecret is in each credential that it gives out.
const (
	UnityToken   = "unity-bearer-token"
	VendedSecret = "vended-hush-hush"
)

// UnityPage is how many tables, or commits of the older API, a Unity gives at a time.
const UnityPage = 2

// Unity stands in for the reading half of Unity Catalog's published API. It has one schema, c.db.
type Unity struct {
	server
	state UnityState
}

// UnityState is all that a Unity knows.
type UnityState struct {
	// Old leaves out the Delta API.
	Old    bool
	Tables map[string]*UnityTable
	// Vended counts the credentials so far. The key of the newest is VendedKey of that.
	Vended        int
	RefuseVending bool
	// Requests holds the method and path of each.
	Requests []string
	// Before, if set, runs ahead of each answer.
	Before func(state *UnityState, r *http.Request)
}

// UnityTable is an entry. Type is MANAGED, and Format is DELTA, unless they are set.
type UnityTable struct {
	ID, Location, Type, Format string
	// DecidesCommits means that it is catalog-managed. Commits are in order.
	DecidesCommits bool
	Latest         int64
	Commits        []UnityCommit
}

// UnityCommit is a ratified commit that the catalog still holds.
type UnityCommit struct {
	Version, Size int64
	File          string
	Time          time.Time
}

// VendedKey is the access key of a Unity's nth credential.
func VendedKey(n int) string { return "vendedkey" + strconv.Itoa(n) }

// NewUnity starts a server without tables.
func NewUnity(t testing.TB) *Unity {
	u := &Unity{state: UnityState{Tables: map[string]*UnityTable{}}}
	u.start(t, u.state.answer)
	return u
}

// Settings define the catalog.
func (u *Unity) Settings() map[string]string {
	return map[string]string{"type": "unity", "uri": u.url, "token": UnityToken}
}

// Do reads or changes the state between two requests.
func (u *Unity) Do(change func(state *UnityState)) {
	u.mu.Lock()
	defer u.mu.Unlock()
	change(&u.state)
}

func (s *UnityState) answer(r *http.Request) (int, document) {
	path, _ := strings.CutPrefix(r.URL.Path, "/api/2.1/unity-catalog")
	s.Requests = append(s.Requests, r.Method+" "+path)
	if s.Before != nil {
		s.Before(s, r)
	}
	if login := r.Header.Get("Authorization"); login != "Bearer "+UnityToken {
		return olderError(http.StatusUnauthorized, "UNAUTHENTICATED", "Invalid login: "+login)
	}
	if rest, ok := strings.CutPrefix(path, "/delta/v1"); ok && !s.Old && r.Method == http.MethodGet {
		return s.deltaAPI(rest, r)
	}
	name, isTable := strings.CutPrefix(r.Method+" "+path, "GET /tables/c.db.")
	switch {
	case isTable && s.Tables[name] == nil:
		return olderError(http.StatusNotFound, "TABLE_NOT_FOUND", "Table not found")
	case isTable:
		return http.StatusOK, s.Tables[name].info(name)
	case name == "GET /tables":
		return s.list(r)
	case name == "GET /delta/preview/commits", name == "POST /temporary-table-credentials":
		return s.byID(r)
	default:
		return http.StatusNotFound, nil
	}
}

func olderError(status int, code, message string) (int, document) {
	return status, document{"error_code": code, "message": message}
}

func deltaError(status int, kind string) (int, document) {
	return status, document{"error": document{"type": kind, "code": status, "message": "refused"}}
}

func (s *UnityState) deltaAPI(path string, r *http.Request) (int, document) {
	const load = "GET /v1/catalogs/{catalog}/schemas/{schema}/tables/{table}"
	if path == "/config" && r.URL.Query().Get("catalog") != "c" {
		return deltaError(http.StatusNotFound, "NoSuchCatalogException")
	}
	if path == "/config" {
		return http.StatusOK, document{"protocol-version": "1.0", "endpoints": []string{load, load + "/credentials"}}
	}
	name, inSchema := strings.CutPrefix(path, "/catalogs/c/schemas/db/tables/")
	name, forCredentials := strings.CutSuffix(name, "/credentials")
	table := s.Tables[name]
	switch {
	case !inSchema:
		return deltaError(http.StatusNotFound, "NoSuchSchemaException")
	case table == nil:
		return deltaError(http.StatusNotFound, "NoSuchTableException")
	case table.Format != "" || table.Type != "" && table.Type != "EXTERNAL":
		return deltaError(http.StatusBadRequest, "UnsupportedTableFormatException")
	case !forCredentials:
		return http.StatusOK, table.loaded()
	case s.RefuseVending || r.URL.Query().Get("operation") != "READ":
		return deltaError(http.StatusForbidden, "PermissionDeniedException")
	}
	s.Vended++
	config := document{"s3.access-key-id": VendedKey(s.Vended), "s3.secret-access-key": VendedSecret, "s3.session-token": VendedSecret}
	expiry := time.Now().Add(time.Hour).UnixMilli()
	credential := document{"prefix": table.Location, "operation": "READ", "expiration-time-ms": expiry, "config": config}
	return http.StatusOK, document{"storage-credentials": []document{credential}}
}

func (t *UnityTable) properties() document {
	if !t.DecidesCommits {
		return document{}
	}
	return document{"delta.feature.catalogManaged": "supported", "io.unitycatalog.tableId": t.ID}
}

func (t *UnityTable) loaded() document {
	answer := document{"metadata": document{
		"table-uuid": t.ID, "table-type": cmp.Or(t.Type, "MANAGED"), "location": t.Location, "properties": t.properties(),
	}}
	if !t.DecidesCommits {
		return answer
	}
	commits := []document{}
	for _, commit := range slices.Backward(t.Commits) {
		commits = append(commits, commit.spelled("-"))
	}
	answer["commits"] = commits
	answer["latest-table-version"] = t.Latest
	return answer
}

// spelled joins the words of keys as one of the two APIs does.
func (c UnityCommit) spelled(join string) document {
	file := "file" + join
	millis := c.Time.UnixMilli()
	return document{
		"version": c.Version, "timestamp": millis, file + "name": c.File, file + "size": c.Size,
		file + "modification" + join + "timestamp": millis,
	}
}

func (t *UnityTable) info(name string) document {
	return document{
		"name": name, "table_id": t.ID, "table_type": cmp.Or(t.Type, "MANAGED"), "data_source_format": cmp.Or(t.Format, "DELTA"),
		"storage_location": t.Location, "properties": t.properties(),
	}
}

func (s *UnityState) list(r *http.Request) (int, document) {
	query := r.URL.Query()
	if query.Get("catalog_name") != "c" || query.Get("schema_name") != "db" {
		return olderError(http.StatusNotFound, "SCHEMA_NOT_FOUND", "Schema not found")
	}
	var tables []document
	last := query.Get("page_token")
	for _, name := range slices.Sorted(maps.Keys(s.Tables)) {
		if len(tables) == UnityPage {
			return http.StatusOK, document{"tables": tables, "next_page_token": last}
		}
		if name > last {
			tables = append(tables, s.Tables[name].info(name))
			last = name
		}
	}
	return http.StatusOK, document{"tables": tables}
}

// byID answers the older API's two calls that name a table in their body.
func (s *UnityState) byID(r *http.Request) (int, document) {
	var request struct {
		ID        string `json:"table_id"`
		URI       string `json:"table_uri"`
		Start     int64  `json:"start_version"`
		End       *int64 `json:"end_version"`
		Operation string
	}
	if err := decode(r.Body, &request); err != nil {
		return olderError(http.StatusBadRequest, "INVALID_ARGUMENT", err.Error())
	}
	tables := slices.Collect(maps.Values(s.Tables))
	at := slices.IndexFunc(tables, func(t *UnityTable) bool { return t.ID == request.ID })
	switch {
	case at < 0:
		return olderError(http.StatusNotFound, "TABLE_NOT_FOUND", "Table not found")
	case r.Method == http.MethodPost && (s.RefuseVending || request.Operation != "READ"):
		return olderError(http.StatusForbidden, "PERMISSION_DENIED", "Access denied")
	case r.Method == http.MethodPost:
		s.Vended++
		keys := document{"access_key_id": VendedKey(s.Vended), "secret_access_key": VendedSecret, "session_token": VendedSecret}
		return http.StatusOK, document{"aws_temp_credentials": keys, "gcp_oauth_token": nil}
	case request.URI != tables[at].Location:
		return olderError(http.StatusBadRequest, "INVALID_ARGUMENT", fmt.Sprintf("%s is not the table's uri", request.URI))
	}
	var commits []document
	for _, commit := range tables[at].Commits {
		if commit.Version >= request.Start && (request.End == nil || commit.Version <= *request.End) && len(commits) < UnityPage {
			commits = append(commits, commit.spelled("_"))
		}
	}
	slices.Reverse(commits) // any order is allowed
	return http.StatusOK, document{"commits": commits, "latest_table_version": tables[at].Latest}
}
