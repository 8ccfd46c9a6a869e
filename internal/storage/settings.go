package storage

import (
	"maps"
	"slices"
	"strings"
)

// These come before the name of a setting that a catalog's server, not the user, gave.
const (
	// Offered is an endpoint that came without credentials. It is never shown the user's.
	Offered = "offered."
	// Vended is an endpoint that came with credentials, and is shown no others.
	Vended = "vended."
	// Served repeats the value of a setting for which marksOrigin holds.
	Served = "served."
)

// Provider names the settings of one kind of object store. In its lists, a name
// that ends in a dot stands for all that start with it.
type Provider struct {
	// Endpoint is the setting that says where the store is.
	Endpoint string
	// prefixes start the names of all its settings.
	prefixes []string
	// secrets are the settings that hold credentials.
	secrets []string
	// logins are those that choose some other way to log in.
	logins []string
	// identity holds the other settings that say who the user is.
	identity []string
	// protection holds those that say how a new file is encrypted, and who may read it.
	protection []string
	// neutral holds the rest that xlate follows.
	neutral []string
	// harmless holds those that only tune another library's client, or renew what xlate renews by itself.
	harmless []string
}

func listed(names []string, key string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		return key == name || strings.HasSuffix(name, ".") && strings.HasPrefix(key, name)
	})
}

// Owns reports whether a setting is one of the provider's.
func (p Provider) Owns(key string) bool { return listed(p.prefixes, key) }

// IsOfStore reports whether a setting concerns an object store.
func IsOfStore(key string) bool {
	return slices.ContainsFunc(Providers, func(p Provider) bool { return p.Owns(key) })
}

// OfStores picks the settings that concern object stores.
func OfStores(settings map[string]string) map[string]string {
	chosen := map[string]string{}
	for key, value := range settings {
		if IsOfStore(key) {
			chosen[key] = value
		}
	}
	return chosen
}

// Identifies reports whether a setting may tell the provider who the user is.
func (p Provider) Identifies(key string) bool {
	return listed(p.secrets, key) || listed(p.logins, key) || listed(p.identity, key)
}

// HasSecret reports whether settings hold credentials for the provider.
func (p Provider) HasSecret(settings map[string]string) bool {
	for key, value := range settings {
		if value != "" && listed(p.secrets, key) {
			return true
		}
	}
	return false
}

// HasLogin reports whether settings say how to log in to the provider.
func (p Provider) HasLogin(settings map[string]string) bool {
	return p.HasSecret(settings) || slices.ContainsFunc(p.logins, func(key string) bool { return isSet(settings[key]) })
}

func isSet(value string) bool { return value != "" && !strings.EqualFold(value, "false") }

// marksOrigin reports whether a client must know that a server gave a setting.
// An endpoint that a server names is shown none of the user's keys.
func marksOrigin(key string) bool {
	return listed([]string{"s3.sse.key", "gcs.encryption-key", "gcs.decryption-key", "adls.connection-string.", "adls.sas-token."}, key)
}

// KeepUsersWord corrects all, in which a server's settings lie over the user's own.
// A server cannot switch off encryption, and the user can waive what xlate would refuse.
func KeepUsersWord(all, own, served map[string]string) {
	own = Respelled(own)
	for key, value := range served {
		if marksOrigin(key) && own[key] != value {
			all[Served+key] = value
		}
	}
	if all["s3.sse.type"] == "none" {
		for _, key := range []string{"s3.sse.type", "s3.sse.key", "s3.sse.md5"} {
			all[key] = own[key]
		}
	}
	for key, value := range own {
		mayBlock := listed([]string{"s3.remote-signing-enabled", "s3.signer", "s3.delete-enabled", "s3.delete.tags."}, key)
		if given := all[key]; given != "" && (mayBlock || CheckSetting(key, given) != nil) {
			all[key] = value
		}
	}
}

// Overlay puts a layer of settings over all, under one spelling. It first
// removes those that belong with a setting that the layer replaces.
func Overlay(all, layer map[string]string) {
	layer = Respelled(layer)
	for key, value := range layer {
		if value == "" || key == "s3.sse.type" && (all[key] == "" || all[key] == value) {
			continue
		}
		for _, dependent := range dependents[key] {
			delete(all, dependent)
		}
	}
	maps.Copy(all, layer)
}

var dependents = map[string][]string{
	"s3.access-key-id":            {"s3.session-token", "s3.role-arn", "client.role-arn"},
	"s3.sse.type":                 {"s3.sse.key", "s3.sse.md5"},
	"s3.sse.key":                  {"s3.sse.md5"},
	"s3.path-style-access":        {"s3.force-virtual-addressing"},
	"s3.force-virtual-addressing": {"s3.path-style-access"},
	"gcs.oauth2.token":            {"gcs.impersonate.service-account"},
}

// withDefaults fills in what a catalog's settings leave open. Two logins are
// never mixed, so an endpoint that came with credentials is shown no others.
func withDefaults(settings, defaults map[string]string) map[string]string {
	all := Respelled(defaults)
	settings = Respelled(settings)
	maps.DeleteFunc(settings, func(_, value string) bool { return value == "" })
	for _, provider := range Providers {
		if provider.HasLogin(settings) {
			maps.DeleteFunc(all, func(key, _ string) bool { return provider.Identifies(key) })
		}
	}
	Overlay(all, settings)
	return all
}

// ProtectedAs returns the access with the encryption, grants and tags that a
// catalog serves for one table, but not that table's credentials.
func (a Access) ProtectedAs(table Access) Access {
	protection := map[string]string{}
	for key, value := range table.Settings {
		if slices.ContainsFunc(Providers, func(p Provider) bool { return listed(p.protection, strings.TrimPrefix(key, Served)) }) {
			protection[key] = value
		}
	}
	a.Settings = Respelled(a.Settings)
	Overlay(a.Settings, protection)
	return a
}
