package catalog

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/xlate-tables/xlate/internal/storage"
)

var unityOrders = Name{Catalog: "c", Namespace: []string{"db"}, Table: "orders"}

const unityConfig = `{"protocol-version":"1.0","endpoints":["` + loadTableEndpoint + `","` + credentialsEndpoint + `"]}`

// unityAgainst answers by the last name of a request's path. An answer may start with its status, and the rest is a 404.
func unityAgainst(t *testing.T, own settings, answers map[string]string) (*Opened, error) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, known := answers[path.Base(r.URL.Path)]
		status := http.StatusOK
		if !known {
			status = http.StatusNotFound
		}
		if _, err := fmt.Sscanf(body, "%d ", &status); err == nil {
			body = body[len("400 "):]
		}
		w.Header().Set("Content-Type", "application/json")
		answer(w, status, strings.ReplaceAll(body, "LOGIN", r.Header.Get("Authorization")))
	}))
	t.Cleanup(server.Close)
	return Open(With(t.Context(), "c", merged(settings{"type": "unity", "uri": server.URL}, own)), "c")
}

func unityTable(location, rest string) string {
	return `{"metadata":{"table-uuid":"u","table-type":"MANAGED","location":"` + location + `",
		"properties":{"delta.feature.catalogManaged":"supported"}}` + rest + `}`
}

func TestUnityCredentialsReplaceTheUsersLoginAndNameNoEndpoint(t *testing.T) {
	own := settings{
		"s3.profile-name": "own", "s3.role-arn": "own", "s3.region": "eu", "adls.account-key": "own", "gcs.oauth2.token": "own",
	}
	for location, c := range map[string]struct {
		vended  string
		want    settings
		dropped []string
	}{
		"s3a://b/t": {
			`"s3.access-key-id":"k","s3.secret-access-key":"s","s3.session-token":"t",
			"s3.endpoint":"http://127.0.0.1:1","gcs.oauth-token":null`,
			settings{"s3.access-key-id": "k", "s3.secret-access-key": "s", "s3.session-token": "t"},
			[]string{"s3.profile-name", "s3.role-arn"},
		},
		"abfss://b@a.dfs.core.windows.net/t": {
			`"azure.sas-token":"sig=s"`, settings{"adls.sas-token": "sig=s"}, []string{"adls.account-key"},
		},
		"gs://b/t": {`"gcs.oauth-token":"t"`, settings{"gcs.oauth2.token": "t"}, nil},
	} {
		other := `"config":{"s3.access-key-id":"other"}`
		opened, err := unityAgainst(t, own, map[string]string{
			"config": unityConfig, "orders": unityTable(location, `,"latest-table-version":0`),
			"credentials": fmt.Sprintf(`{"storage-credentials":[{"prefix":"%[1]s/","config":{%[2]s}},{"prefix":"%[3]s",%[4]s},
				{"prefix":"%[1]s-longer",%[4]s}]}`, location, c.vended, strings.TrimSuffix(location, "t"), other),
		})
		check(t, err)
		table, err := opened.Load(t.Context(), unityOrders)
		check(t, err)
		got, err := table.Vended.Renew(t.Context())
		check(t, err)
		want := merged(own, c.want)
		for _, key := range c.dropped {
			delete(want, key)
		}
		if diff := cmp.Diff(want, settings(got)); diff != "" {
			t.Errorf("%s: %s", location, diff)
		}
	}
}

func TestUnityAnswersThatCannotBeTrusted(t *testing.T) {
	const file = "00000000000000000001.a-b.json"
	commit := func(version int, file string, size int) string {
		return fmt.Sprintf(`{"version":%d,"file-name":%q,"file-size":%d}`, version, file, size)
	}
	withCommits := func(latest int, commits ...string) string {
		return unityTable("s3://b/t", fmt.Sprintf(`,"latest-table-version":%d,"commits":[%s]`, latest, strings.Join(commits, ",")))
	}
	for loaded, want := range map[string]string{
		unityTable("s3://b/t", ""):                                      "no valid version as the latest",
		withCommits(-1):                                                 "no valid version as the latest",
		withCommits(0, commit(1, file, 9)):                              "lists version 1 and names 0",
		withCommits(1, commit(1, file, 9), commit(1, file, 9)):          "twice",
		withCommits(1, commit(1, file, 0)):                              "no size",
		withCommits(2, commit(2, file, 9)):                              "staged file of version 2",
		withCommits(1, commit(1, "../"+file, 9)):                        "staged file of version 1",
		withCommits(1, commit(1, "00000000000000000001./../x.json", 9)): "staged file of version 1",
		`{}`:                      "not that of Unity Catalog",
		`<html>`:                  "not that of Unity Catalog",
		`404 <html>`:              "the uri is that of a Unity Catalog server",
		`403 {"message":"no"}`:    "ask for USE CATALOG",
		`401 {"message":"LOGIN"}`: "REDACTED",
	} {
		opened, err := unityAgainst(t, settings{"token": "hushhush"}, map[string]string{"config": unityConfig, "orders": loaded})
		check(t, err)
		_, err = opened.Load(t.Context(), unityOrders)
		text := fmt.Sprint(err)
		if !strings.Contains(text, want) || !strings.Contains(text, "db.orders") || strings.Contains(text, "hushhush") {
			t.Errorf("%s gave %v, want %q", loaded, err, want)
		}
	}
}

func TestUnityWithoutTheDeltaAPI(t *testing.T) {
	const entry = `{"name":"orders","table_id":"u","table_type":"MANAGED","data_source_format":"DELTA","storage_location":"gs://b/a%20b",
		"properties":{"delta.feature.catalogOwned-preview":"supported"}}`
	for _, config := range []string{`404 {"error_code":"ENDPOINT_NOT_FOUND"}`, `400 {"error":{"type":"X"}}`, `{"endpoints":[]}`} {
		for latest, ratified := range map[string]bool{"-1": false, "7": true} {
			opened, err := unityAgainst(t, nil, map[string]string{
				"config": config, "c.db.orders": entry, "commits": `{"latest_table_version":` + latest + `}`,
				"temporary-table-credentials": `{"gcp_oauth_token":{"oauth_token":"t"},"expiration_time":1}`,
			})
			check(t, err)
			table, err := opened.Load(t.Context(), unityOrders)
			check(t, err)
			vended, err := table.Vended.Renew(t.Context())
			if table.Location != "gs://b/a b" || (table.Ratified != nil) != ratified || vended["gcs.oauth2.token"] != "t" {
				t.Errorf("%s, latest %s: %+v, %v, %v", config, latest, table, vended, err)
			}
		}
	}
}

func TestUnityLogsInWithAClientSecret(t *testing.T) {
	opened, err := unityAgainst(t, settings{"credential": "id:hushhush"}, map[string]string{
		"token": `{"access_token":"issued"}`, "config": unityConfig, "orders": unityTable("/LOGIN", `,"latest-table-version":0`),
	})
	check(t, err)
	if table, err := opened.Load(t.Context(), unityOrders); err != nil || table.Location != "/Bearer issued" {
		t.Errorf("%+v, %v", table, err)
	}
}

func TestUnitySettingsThatAreWrong(t *testing.T) {
	for want, own := range map[string]settings{
		"write true or false":    {"credentialVending.enabled": "off"},
		"server's address alone": {"uri": "workspace"},
		"needs a uri":            {"uri": ""},
		`no catalog "main"`:      {"warehouse": "main"},
	} {
		_, err := unityAgainst(t, own, map[string]string{"config": `404 {"error":{"type":"NoSuchCatalogException"}}`})
		if !errors.Is(err, ErrConfig) || !strings.Contains(err.Error(), want) {
			t.Errorf("%v gave %v", own, err)
		}
	}
}

func TestUnityWithoutItsTypeGetsAHint(t *testing.T) {
	if _, err := unityAgainst(t, settings{"type": ""}, nil); !strings.Contains(fmt.Sprint(err), "add type: unity") {
		t.Error(err)
	}
}

func FuzzUnityCommits(f *testing.F) {
	f.Add(int64(2), `[{"version":2,"file-name":"00000000000000000002.a.json","file-size":1},
		{"version":1,"file-name":"00000000000000000001.b.json","file-size":1}]`)
	f.Fuzz(func(t *testing.T, latest int64, text string) {
		var commits []deltaCommit
		if json.Unmarshal([]byte(text), &commits) != nil {
			return
		}
		ratified, err := ratify("u", &latest, commits)
		if err != nil {
			return
		}
		before := int64(-1)
		for _, commit := range ratified.Commits {
			inFolder := storage.Dir(storage.Canonical("/staged/"+commit.File)) == "/staged"
			if commit.Version <= before || commit.Version > latest || !inFolder {
				t.Fatalf("accepted %+v after version %d", commit, before)
			}
			before = commit.Version
		}
	})
}
