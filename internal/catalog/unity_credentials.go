package catalog

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strings"

	"github.com/xlate-tables/xlate/internal/storage"
)

// The setting is spelled as for Delta's client in Spark.
const (
	vendingName = "credentialVending.enabled"
	vendingKey  = "credentialvending.enabled"
	useOwn      = "set " + vendingName + " to false for the catalog"
)

func (c *unity) vends() bool { return !strings.EqualFold(c.settings[vendingKey], "false") }

// vended asks only to read, and only when Renew is called.
func (c *unity) vended(name Name, entry *unityEntry) storage.Access {
	return storage.Access{
		ReadOnly: "That lies in the source's folder, for which Unity Catalog vends credentials that only read. " +
			"Give --target a folder outside it or, if your own credentials can read and write there, " + useOwn + ".",
		Renew: func(ctx context.Context) (map[string]string, error) {
			credential, err := c.credential(ctx, entry)
			var all map[string]string
			if err == nil {
				all, err = c.storageSettings(credential)
			}
			if errors.Is(err, storage.ErrDenied) || errors.Is(err, errNoCredential) || errors.As(err, new(badRequest)) {
				err = fmt.Errorf("%w; to read the files with your own credentials, %s", err, useOwn)
			}
			if err != nil {
				return nil, c.settings.failed(name, fmt.Errorf("asking for credentials: %w", err))
			}
			return all, nil
		},
	}
}

var errNoCredential = errors.New("the catalog gave none for the table's location, as when the table has just been replaced")

// credential returns one under the Delta API's keys.
func (c *unity) credential(ctx context.Context, entry *unityEntry) (settings, error) {
	if entry.deltaPath == "" {
		return c.temporaryCredential(ctx, entry.ID)
	}
	var answer struct {
		Credentials []struct {
			Prefix string
			Config settings
		} `json:"storage-credentials"`
	}
	err := c.exchange(ctx, http.MethodGet, entry.deltaPath+"/credentials?operation=READ", nil, &answer)
	var chosen settings
	longest := ""
	location := storage.Canonical(entry.URI) + "/"
	for _, credential := range answer.Credentials {
		prefix := storage.Canonical(credential.Prefix) + "/"
		if strings.HasPrefix(location, prefix) && len(prefix) > len(longest) {
			chosen = credential.Config
			longest = prefix
		}
	}
	return chosen, err
}

func (c *unity) temporaryCredential(ctx context.Context, tableID string) (settings, error) {
	var answer struct {
		AWS   settings `json:"aws_temp_credentials"`
		Azure settings `json:"azure_user_delegation_sas"`
		GCP   settings `json:"gcp_oauth_token"`
	}
	err := c.exchange(ctx, http.MethodPost, "/temporary-table-credentials", document{"table_id": tableID, "operation": "READ"}, &answer)
	return settings{
		"s3.access-key-id":     answer.AWS["access_key_id"],
		"s3.secret-access-key": answer.AWS["secret_access_key"],
		"s3.session-token":     answer.AWS["session_token"],
		"azure.sas-token":      answer.Azure["sas_token"],
		"gcs.oauth-token":      answer.GCP["oauth_token"],
	}, err
}

// credentialKeys maps the Delta API's keys to those of package storage. No other is taken, so the server names no endpoint.
var credentialKeys = map[string]string{
	"s3.access-key-id":     "s3.access-key-id",
	"s3.secret-access-key": "s3.secret-access-key",
	"s3.session-token":     "s3.session-token",
	"azure.sas-token":      "adls.sas-token",
	"gcs.oauth-token":      "gcs.oauth2.token",
}

// storageSettings puts a credential in place of the user's own login.
func (c *unity) storageSettings(credential settings) (map[string]string, error) {
	vended := map[string]string{}
	for theirs, ours := range credentialKeys {
		if value := credential[theirs]; value != "" {
			vended[ours] = value
		}
	}
	all := storage.Respelled(storage.OfStores(c.settings))
	found := false
	for _, provider := range storage.Providers {
		if provider.HasSecret(vended) {
			found = true
			maps.DeleteFunc(all, func(key, _ string) bool { return provider.Identifies(key) })
		}
	}
	if !found {
		return nil, errNoCredential
	}
	maps.Copy(all, vended)
	return all, nil
}
