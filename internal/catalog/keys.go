package catalog

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/xlate-tables/xlate/internal/storage"
)

// synonyms maps the keys of Java's clients to those that the code reads.
var synonyms = map[string]string{
	"rest.auth.type":                   "auth.type",
	"rest.auth.basic.username":         "auth.basic.username",
	"rest.auth.basic.password":         "auth.basic.password",
	"gcp.auth.credentials-path":        "auth.google.credentials-path",
	"gcp.auth.credentials-json":        "auth.google.credentials-json",
	"gcp.auth.scopes":                  "auth.google.scopes",
	"rest.authorization-url":           "oauth2-server-uri",
	"iceberg.engine.hive.lock-enabled": lockEnabled,
}

// authTypes maps Java's names for the ways to log in.
var authTypes = map[string]string{
	"none":         "noop",
	"legacyoauth2": "oauth2",
	"org.apache.iceberg.rest.auth.noopauthmanager":  "noop",
	"org.apache.iceberg.rest.auth.basicauthmanager": "basic",
	"org.apache.iceberg.rest.auth.oauth2manager":    "oauth2",
	"org.apache.iceberg.aws.restsigv4authmanager":   "sigv4",
	"org.apache.iceberg.gcp.auth.googleauthmanager": "google",
}

// respelled returns the settings with one spelling for each. It leaves those of object stores as they are.
func (s settings) respelled() settings {
	all := settings{}
	for _, key := range slices.Sorted(maps.Keys(s)) {
		if storage.IsOfStore(key) {
			all[key] = s[key]
		} else {
			all[respelledKey(key)] = s[key]
		}
	}
	if kind := authType(all["auth.type"]); kind == "sigv4" {
		all["rest.sigv4-enabled"] = "true"
		all["auth.type"] = authType(all["rest.auth.sigv4.delegate-auth-type"])
	} else if kind != "" {
		all["auth.type"] = kind
	}
	return all
}

func respelledKey(key string) string {
	key = strings.ToLower(key)
	switch {
	case synonyms[key] != "":
		return synonyms[key]
	case strings.HasPrefix(key, "auth."):
		return strings.ReplaceAll(key, "_", "-") // as the environment has to spell them
	case strings.HasPrefix(key, "metastore."):
		return "hive." + key // Hive takes either
	default:
		return key
	}
}

func authType(name string) string {
	name = strings.ToLower(name)
	if known, ok := authTypes[name]; ok {
		return known
	}
	return name
}

// guardsAccess matches the name of a setting that says who the client is, or what protects its connection or files.
var guardsAccess = regexp.MustCompile(`(?i)auth|token|credential|secret|passw|user|principal|login|identity|role|` +
	`kerberos|keytab|gss|jaas|sasl|sspi|ssl|tls|cert|truststore|keystore|proxy|socketfactory|channel_?binding|` +
	`crypt|kms|(\b|_)(sse(\b|_)|sign|acl)|sigv4|access|impersonat|lakeformation|profile|[-_.]key\b`)

// understood matches the keys that guardsAccess does, and that xlate follows or has no need of.
var understood = regexp.MustCompile(`^(` + strings.Join([]string{
	// Stores that xlate does not reach, and keys that are passed on or checked where they are used.
	`(hdfs|hf|oss|header|jdbc)\..*`,
	`user|client-pool-cache-keys|rest\.client\.user-agent`,
	`token|credential|oauth2-server-uri|token-(expires-in-ms|refresh-enabled|exchange-enabled)|auth\.session-timeout-ms`,
	`auth\.(type|basic\.(username|password)|google\.(credentials-path|credentials-json|scopes))`,
	`auth\.oauth2\.(client-id|client-secret|token-url|scope|refresh-margin|expires-in)`,
	`auth\.entra\.(scopes|managed-identity-client-id)`,
	`rest\.(sigv4-enabled|sigv4\.max-retries|signing-region|signing-name|auth\.sigv4\.delegate-auth-type)`,
	`(rest|glue)\.(access-key-id|secret-access-key|session-token|profile-name|role-arn|role-session-name)`,
	`rest\.client\.proxy\.(hostname|port|username|password)`,
	regexp.QuoteMeta(vendingKey),
	`ssl\.(cabundle|client\.cert|client\.key)`,
	`hive\.kerberos-service-name|hive\.metastore\.(use\.ssl|client\.auth\.mode|client\.plain\.(username|password))`,
}, "|") + `)$`)

// otherWays gives the next step for refused keys that have one, by how they start.
var otherWays = []struct{ prefix, step string }{
	{"hive.kerberos", noKerberos},
	{"hive.metastore.kerberos", noKerberos},
	{"hive.metastore.sasl", noKerberos},
	{"hive.metastore.client.kerberos", noKerberos},
	{"hive.metastore.authentication", "it is the server's; set metastore.client.auth.mode to PLAIN or JWT, since " + noKerberosLogin},
	{"hive.metastore.truststore", "export its certificates with keytool -exportcert -rfc, and name that file as ssl.cabundle"},
	{"rest.client.tls", "give PEM files as ssl.cabundle, ssl.client.cert and ssl.client.key"},
	{"glue.lakeformation", "it asks Lake Formation for no credentials, so use a role that reaches the files, and leave the key out"},
}

const (
	noKerberosLogin = "xlate has no Kerberos login"
	noKerberos      = noKerberosLogin + ", so use a metastore that takes a password or a token, or name tables by their locations"
)

// switches are the settings that are true or false.
var switches = []string{
	"rest.sigv4-enabled", "glue.skip-archive", "glue.skip-name-validation",
	"hive.metastore.use.ssl", "hive.metastore.thrift.framed.transport.enabled", lockEnabled,
}

// refuseUnknown keeps xlate from working as somebody else, or with less protection, than the settings ask for.
func (s settings) refuseUnknown() error {
	for _, key := range slices.Sorted(maps.Keys(s)) {
		if storage.IsOfStore(key) || !asksFor(s[key]) {
			continue
		}
		if slices.Contains(switches, key) && !s.isTrue(key) {
			return fmt.Errorf("%w: %s must be true or false", ErrConfig, key)
		}
		if key == "hive.metastore.sasl.enabled" && s.hiveAuthMode() == "plain" {
			continue // only without a password does it mean Kerberos
		}
		if guardsAccess.MatchString(key) && !understood.MatchString(key) && !isPlainTableProperty(key) {
			return unknownKey(key)
		}
	}
	return nil
}

// asksFor reports whether a value turns something on.
func asksFor(value string) bool { return value != "" && !isFalse(value) }

// isPlainTableProperty reports whether Java would only copy a setting to new tables, which it would not encrypt.
func isPlainTableProperty(key string) bool {
	return (strings.HasPrefix(key, "table-") || strings.HasPrefix(key, "view-")) && !strings.Contains(key, "crypt")
}

func unknownKey(key string) error {
	step := "correct its name, or leave it out if xlate may do without it"
	for _, other := range otherWays {
		if strings.HasPrefix(key, other.prefix) {
			step = other.step
		}
	}
	return fmt.Errorf("%w: %.100q concerns identity, encryption or access, and xlate cannot follow it; %s", ErrConfig, key, step)
}
