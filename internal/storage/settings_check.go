package storage

import (
	"cmp"
	"crypto/md5"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/xrash/smetrics"
)

// ErrSetting means that going on would ignore what a setting says of identity, encryption or access.
var ErrSetting = errors.New("xlate cannot follow a storage setting")

// weighty finds the names that speak of identity, encryption or access.
var weighty = regexp.MustCompile(`(?i)crypt|kms|acl|auth|oauth|credential|secret|token|password|identity|impersonat|tenant|` +
	`principal|permission|policy|grant|access|account|profile|provider|factory|proxy|endpoint|owner|payer|pays|anon|sign|cert|` +
	`(^|[._-])(sse|cse|keys?|role|sts|sas|iam|msi|user|tags?|ssl|tls|scopes?|lock|retention)($|[._-])`)

// IsWeighty reports whether a setting's name speaks of identity, encryption or access.
func IsWeighty(key string) bool { return weighty.MatchString(key) }

// CheckSetting refuses a setting of any provider's that is wrong in itself.
// No error repeats a value, which may be a secret.
func CheckSetting(key, value string) error {
	for key, value := range Respelled(map[string]string{key: value}) {
		for _, provider := range Providers {
			if problem := provider.problemWith(key, value); problem != "" {
				return fmt.Errorf("%w: %s", ErrSetting, problem)
			}
		}
	}
	return nil
}

// Check refuses the provider's settings if one cannot be followed, or lacks its companion.
func (p Provider) Check(settings map[string]string) error {
	settings = Respelled(settings)
	maps.DeleteFunc(settings, func(key, _ string) bool { return !p.Owns(key) })
	var problems []string
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		problems = append(problems, p.problemWith(key, settings[key]))
	}
	if problem := cmp.Or(append(problems, s3Conflict(settings), gcsConflict(settings), azureConflict(settings))...); problem != "" {
		return fmt.Errorf("%w: %s", ErrSetting, problem)
	}
	return nil
}

const waiveAdvice = "set it to an empty value in your own configuration"

func (p Provider) problemWith(key, value string) string {
	switch {
	case !p.Owns(key), value == "":
		return ""
	case slices.Contains(switches, key) && value != "true" && value != "false":
		return key + " must be true or false"
	case unsupported[key] != "" && isSet(value):
		return fmt.Sprintf("%s is not supported; %s, and %s", key, unsupported[key], waiveAdvice)
	case choices[key] != nil && !slices.Contains(choices[key], value):
		return fmt.Sprintf("%s must be one of %s; choose one, or %s", key, strings.Join(choices[key], ", "), waiveAdvice)
	case key == "client.assume-role.timeout-sec", key == "gcs.impersonate.lifetime-seconds":
		if seconds, err := strconv.ParseInt(value, 10, 32); err != nil || seconds <= 0 {
			return key + " must be a number of seconds"
		}
	case key == "gcs.encryption-key", key == "gcs.decryption-key":
		if CustomerKey(value) == nil {
			return key + notAKey
		}
	case key == "adls.account-host" && !azureHost.MatchString(value):
		return fmt.Sprintf("%s names a host that is not Microsoft's; give it as %s, and %s", key, Azure.Endpoint, waiveAdvice)
	case !p.knows(key):
		return p.problemWithUnknown(key)
	}
	return ""
}

func (p Provider) followed() []string {
	return slices.Concat([]string{p.Endpoint}, p.secrets, p.logins, p.identity, p.protection, p.neutral)
}

func (p Provider) knows(key string) bool {
	return listed(p.followed(), key) || listed(p.harmless, key) || unsupported[key] != "" || choices[key] != nil || synonyms[key] != ""
}

// problemWithUnknown passes a name unless it is weighty, or a slip of the hand away from one that xlate follows.
func (p Provider) problemWithUnknown(key string) string {
	const longestName = 100
	for _, known := range slices.Concat(p.followed(), slices.Sorted(maps.Keys(synonyms))) {
		if len(key) < longestName && smetrics.WagnerFischer(strings.ToLower(key), known, 1, 1, 1) <= 2 {
			return fmt.Sprintf("%q is unknown; write %s", key, known)
		}
	}
	if IsWeighty(key) {
		return fmt.Sprintf("%.100q is unknown, and seems to be about identity, encryption or access; "+
			"use a key of docs/storage.md, or if it does not matter, %s", key, waiveAdvice)
	}
	return ""
}

const notAKey = " must be a key of 256 bits, in base64"

// CustomerKey decodes an encryption key that the user holds, or returns nil.
func CustomerKey(text string) []byte {
	key, err := base64.StdEncoding.DecodeString(text)
	if err != nil || len(key) != 32 {
		return nil
	}
	return key
}

// CustomerKeyMD5 is the digest that S3 wants beside such a key.
func CustomerKeyMD5(text string) string {
	sum := md5.Sum(CustomerKey(text))
	return base64.StdEncoding.EncodeToString(sum[:])
}

func s3Conflict(settings map[string]string) string {
	kind := settings["s3.sse.type"]
	key := settings["s3.sse.key"]
	digest := settings["s3.sse.md5"]
	role := cmp.Or(settings["s3.role-arn"], settings["client.role-arn"])
	switch {
	case settings["s3.server-side-encryption"] != "":
		return "s3.server-side-encryption and s3.sse.type disagree; give one"
	case settings[kmsKeyID] != "":
		return kmsKeyID + " and s3.sse.key disagree; give one"
	case key != "" && (kind == "" || kind == "s3"):
		return "s3.sse.key would go unused; set s3.sse.type to kms, dsse-kms or custom"
	case kind == "custom" && CustomerKey(key) == nil:
		return "s3.sse.type is custom, so s3.sse.key" + notAKey
	case kind == "custom" && digest != "" && digest != CustomerKeyMD5(key):
		return "s3.sse.md5 is not the digest of s3.sse.key; correct it or leave it out"
	case settings["client.factory"] == assumeRoleFactory && role == "" && !S3.HasSecret(settings):
		return "client.factory assumes a role; name it in client.assume-role.arn"
	case isSet(settings["s3.remote-signing-enabled"]) && role == "" && !S3.HasLogin(settings):
		return "s3.remote-signing-enabled" + remoteSigning
	case settings["s3.signer"] != "" && role == "" && !S3.HasLogin(settings):
		return "s3.signer" + remoteSigning
	}
	for _, prefix := range []string{"s3.", "client."} {
		if (settings[prefix+"access-key-id"] == "") != (settings[prefix+"secret-access-key"] == "") {
			return fmt.Sprintf("%saccess-key-id and %[1]ssecret-access-key belong together; give both", prefix)
		}
	}
	return ""
}

const remoteSigning = " asks the catalog to sign each request, which is not supported; give s3.profile-name or s3.access-key-id, " +
	"or to use the environment's credentials, " + waiveAdvice

func gcsConflict(settings map[string]string) string {
	forWriting := settings["gcs.encryption-key"]
	forReading := settings["gcs.decryption-key"]
	switch {
	case forWriting != "" && forReading != "" && forWriting != forReading:
		return "gcs.encryption-key and gcs.decryption-key differ, but readers use one key for all of a table's files; give one"
	case isSet(settings["gcs.requester-pays"]) && cmp.Or(settings["gcs.user-project"], settings["gcs.project-id"]) == "":
		return "gcs.requester-pays needs the project that pays; name it in gcs.user-project"
	default:
		return ""
	}
}

func azureConflict(settings map[string]string) string {
	switch {
	case settings["adls.client-secret"] != "" && (settings["adls.tenant-id"] == "" || settings["adls.client-id"] == ""):
		return "adls.client-secret needs adls.tenant-id and adls.client-id; give all three"
	case settings["adls.client-id"] != "" && !Azure.HasLogin(settings):
		return "adls.client-id would go unused; give adls.client-secret too, or move it to AZURE_CLIENT_ID for a managed identity"
	case settings[sharedKeyName] != "" && settings["adls.account-key"] == "":
		return sharedKeyName + " needs adls.auth.shared-key.account.key; give both"
	default:
		return ""
	}
}
