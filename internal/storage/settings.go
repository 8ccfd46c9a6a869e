package storage

import (
	"maps"
	"slices"
	"strings"
)

// These come before the name of an endpoint's setting when a catalog's server,
// not the user, gave the endpoint.
const (
	// Offered is one that came without credentials. It is never shown the user's.
	Offered = "offered."
	// Vended is one that came with credentials, and is shown no others.
	Vended = "vended."
)

// Provider names the settings of one kind of object store.
type Provider struct {
	// Endpoint is the setting that says where the store is.
	Endpoint string
	// prefixes start the names of all its settings.
	prefixes []string
	// secrets are the settings that hold credentials.
	secrets []string
	// logins are those that choose some other way to log in.
	logins []string
}

// The providers.
var (
	Providers = []Provider{S3, GCS, Azure}

	S3 = Provider{
		Endpoint: "s3.endpoint",
		prefixes: []string{"s3.", "client."},
		secrets:  []string{"s3.access-key-id", "client.access-key-id"},
		logins:   []string{"s3.profile-name", "client.profile-name", "s3.anonymous"},
	}
	GCS = Provider{
		Endpoint: "gcs.service.host",
		prefixes: []string{"gcs."},
		secrets:  []string{"gcs.oauth2.token"},
	}
	Azure = Provider{
		Endpoint: "adls.blob-storage-authority",
		prefixes: []string{"adls."},
		secrets:  []string{"adls.sas-token", "adls.account-key", "adls.token", "adls.connection-string"},
		logins:   []string{"adls.client-secret", "adls.anon"},
	}
)

// neutralSettings say nothing of who the user is.
var neutralSettings = []string{
	"s3.region", "client.region", "s3.force-virtual-addressing", "s3.server-side-encryption", "s3.sse-kms-key-id",
	"adls.blob-storage-scheme",
}

// Owns reports whether a setting is one of the provider's.
func (p Provider) Owns(key string) bool {
	return slices.ContainsFunc(p.prefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
}

// Identifies reports whether a setting may tell the provider who the user is.
func (p Provider) Identifies(key string) bool {
	return p.Owns(key) && key != p.Endpoint && !slices.Contains(neutralSettings, key)
}

// HasSecret reports whether settings hold credentials for the provider.
func (p Provider) HasSecret(settings map[string]string) bool {
	for key, value := range settings {
		if strings.HasPrefix(key, "adls.sas-token.") {
			key = "adls.sas-token" // less the account's name
		}
		if value != "" && slices.Contains(p.secrets, key) {
			return true
		}
	}
	return false
}

// HasLogin reports whether settings say how to log in to the provider.
func (p Provider) HasLogin(settings map[string]string) bool {
	isSet := func(key string) bool { return settings[key] != "" && !strings.EqualFold(settings[key], "false") }
	return p.HasSecret(settings) || slices.ContainsFunc(p.logins, isSet)
}

// withDefaults fills in what a catalog's settings leave open. Two logins are
// never mixed, so an endpoint that came with credentials is shown no others.
func withDefaults(settings, defaults map[string]string) map[string]string {
	all := map[string]string{}
	maps.Copy(all, defaults)
	for _, provider := range Providers {
		if provider.HasLogin(settings) {
			maps.DeleteFunc(all, func(key, _ string) bool { return provider.Identifies(key) })
		}
	}
	for key, value := range settings {
		if value != "" {
			all[key] = value
		}
	}
	return all
}
