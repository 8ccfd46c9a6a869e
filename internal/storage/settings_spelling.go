package storage

import (
	"cmp"
	"maps"
	"strconv"
	"strings"
)

// sharedKeyName stays beside its synonym, since it also promises a key.
const sharedKeyName = "adls.auth.shared-key.account.name"

const kmsKeyID = "s3.sse-kms-key-id"

// synonyms maps one library's name of a setting to the other's, which xlate uses.
var synonyms = map[string]string{
	"client.assume-role.arn":           "client.role-arn",
	"client.assume-role.session-name":  "client.role-session-name",
	"client.assume-role.region":        "client.region",
	sharedKeyName:                      "adls.account-name",
	"adls.auth.shared-key.account.key": "adls.account-key",
	kmsKeyID:                           "s3.sse.key",
}

// encryptionTypes maps the values of s3.server-side-encryption to those of s3.sse.type.
var encryptionTypes = map[string]string{"AES256": "s3", "aws:kms": "kms", "aws:kms:dsse": "dsse-kms"}

// Respelled returns a copy in which each setting that PyIceberg and Java name
// differently has one name, and each switch is "true" or "false". Two names
// that disagree about encryption both stay, for Check to refuse.
func Respelled(settings map[string]string) map[string]string {
	all := map[string]string{}
	maps.Copy(all, settings)
	kind := strings.ToLower(all["s3.sse.type"])
	if other := encryptionTypes[all["s3.server-side-encryption"]]; other != "" && (kind == "" || kind == other) {
		kind = other
		delete(all, "s3.server-side-encryption")
	}
	if kind != "" || all[kmsKeyID] != "" {
		all["s3.sse.type"] = cmp.Or(kind, "kms")
	}
	for other, own := range synonyms {
		if other == kmsKeyID && all[other] != "" && all[own] != "" && all[other] != all[own] {
			continue
		}
		if value := all[other]; value != "" {
			all[own] = cmp.Or(all[own], value)
		}
		if other != sharedKeyName {
			delete(all, other)
		}
	}
	if all["client.credentials-provider"] == awsCredentials+"AnonymousCredentialsProvider" {
		all["s3.anonymous"] = "true"
	}
	for _, key := range switches {
		if on, ok := ParseSwitch(all[key]); ok {
			all[key] = strconv.FormatBool(on)
		}
	}
	return all
}

// ParseSwitch reads the words that PyIceberg takes for true and false.
func ParseSwitch(value string) (on, ok bool) {
	switch strings.ToLower(value) {
	case "true", "t", "yes", "y", "on", "1":
		return true, true
	case "false", "f", "no", "n", "off", "0":
		return false, true
	default:
		return false, false
	}
}

// Below returns the settings that start with a prefix, by the rest of their names.
func Below(settings map[string]string, prefix string) map[string]string {
	found := map[string]string{}
	for key, value := range settings {
		if name, ok := strings.CutPrefix(key, prefix); ok {
			found[name] = value
		}
	}
	return found
}
