package storage

// The providers, with the settings of PyIceberg and of Iceberg's Java library as Respelled leaves them.
var (
	Providers  = []Provider{S3, GCS, Azure}
	providerOf = map[string]Provider{"s3": S3, "gs": GCS, "abfss": Azure}

	S3 = Provider{
		Endpoint: "s3.endpoint",
		prefixes: []string{"s3.", "client.", "http-client."},
		secrets:  []string{"s3.access-key-id", "client.access-key-id"},
		logins:   []string{"s3.profile-name", "client.profile-name", "s3.anonymous"},
		identity: []string{
			"s3.secret-access-key", "s3.session-token", "s3.role-arn", "s3.role-session-name",
			"client.secret-access-key", "client.session-token", "client.role-arn", "client.role-session-name",
			"client.assume-role.external-id", "client.assume-role.timeout-sec", "client.assume-role.tags.",
			"client.factory", "client.credentials-provider", "s3.client-factory-impl",
			"s3.remote-signing-enabled", "s3.signer",
		},
		protection: []string{"s3.sse.type", "s3.sse.key", "s3.sse.md5", "s3.acl", "s3.write.tags.", "s3.write.storage-class"},
		neutral: []string{
			"s3.region", "client.region", "s3.path-style-access", "s3.force-virtual-addressing", "s3.access-points.",
			"s3.use-arn-region-enabled", "s3.acceleration-enabled", "s3.dualstack-enabled", "s3.checksum-enabled",
			"s3.requester-pays", "s3.delete-enabled", "s3.delete.tags.",
		},
		harmless: []string{
			"s3.session-token-expires-at-ms", "client.refresh-credentials-endpoint", "client.refresh-credentials-enabled",
			"client.credentials-provider.", "s3.signer.", "s3.access-grants.fallback-to-iam", "s3.cross-region-access-enabled",
			"s3.resolve-region", "s3.analytics-accelerator.", "s3.crt.", "s3.multipart.", "s3.retry.", "s3.directory-bucket.",
			"http-client.apache.", "http-client.urlconnection.",
			"http-client.proxy-use-system-property-values", "http-client.proxy-use-environment-variable-values",
		},
	}
	GCS = Provider{
		Endpoint: "gcs.service.host",
		prefixes: []string{"gcs."},
		secrets:  []string{"gcs.oauth2.token"},
		logins:   []string{"gcs.no-auth"},
		identity: []string{
			"gcs.impersonate.service-account", "gcs.impersonate.lifetime-seconds", "gcs.impersonate.delegates",
			"gcs.impersonate.scopes", "gcs.access",
		},
		protection: []string{"gcs.encryption-key", "gcs.decryption-key"},
		neutral:    []string{"gcs.user-project", "gcs.requester-pays", "gcs.project-id"},
		harmless: []string{
			"gcs.oauth2.token-expires-at", "gcs.oauth2.refresh-credentials-endpoint", "gcs.oauth2.refresh-credentials-enabled",
			"gcs.client-lib-token", "gcs.session-kwargs", "gcs.user-agent",
		},
	}
	Azure = Provider{
		Endpoint: "adls.blob-storage-authority",
		prefixes: []string{"adls."},
		secrets:  []string{"adls.sas-token", "adls.sas-token.", "adls.account-key", "adls.token", "adls.connection-string"},
		logins:   []string{"adls.client-secret", "adls.anon"},
		identity: []string{
			"adls.account-name", sharedKeyName, "adls.tenant-id", "adls.client-id",
			"adls.connection-string.", "adls.token-credential-provider",
		},
		neutral: []string{"adls.blob-storage-scheme", "adls.account-host"},
		harmless: []string{
			"adls.sas-token-expires-at-ms", "adls.sas-token-expires-at-ms.", "adls.refresh-credentials-endpoint",
			"adls.refresh-credentials-enabled", "adls.token-credential-provider.", "adls.dfs-storage-authority", "adls.dfs-storage-scheme",
		},
	}
)

// switches are the settings that are true or false.
var switches = []string{
	"s3.anonymous", "s3.path-style-access", "s3.force-virtual-addressing", "s3.use-arn-region-enabled", "s3.acceleration-enabled",
	"s3.dualstack-enabled", "s3.checksum-enabled", "s3.requester-pays", "s3.delete-enabled", "s3.remote-signing-enabled",
	"s3.access-grants.enabled", "s3.write.table-tag-enabled", "s3.write.namespace-tag-enabled",
	"gcs.no-auth", "gcs.requester-pays", "adls.anon",
}

const (
	assumeRoleFactory = "org.apache.iceberg.aws.AssumeRoleAwsClientFactory"
	awsCredentials    = "software.amazon.awssdk.auth.credentials."
)

// choices holds the values that xlate can follow. It cannot load a Java class, and stands in only for these.
var choices = map[string][]string{
	"s3.sse.type":               {"none", "s3", "kms", "dsse-kms", "custom"},
	"s3.server-side-encryption": {"AES256", "aws:kms", "aws:kms:dsse"},
	"s3.acl": {
		"private", "public-read", "public-read-write", "authenticated-read", "aws-exec-read",
		"bucket-owner-read", "bucket-owner-full-control",
	},
	"client.factory":         {assumeRoleFactory, "org.apache.iceberg.aws.AwsClientFactories$DefaultAwsClientFactory"},
	"s3.client-factory-impl": {"org.apache.iceberg.aws.s3.DefaultS3FileIOAwsClientFactory"},
	"client.credentials-provider": {
		awsCredentials + "DefaultCredentialsProvider", awsCredentials + "AnonymousCredentialsProvider",
		"org.apache.iceberg.aws.s3.VendedCredentialsProvider",
	},
	"gcs.access":                     {"full_control", "read_write"},
	"adls.token-credential-provider": {"org.apache.iceberg.azure.AdlsTokenCredentialProviders$DefaultTokenCredentialProvider"},
}

// unsupported holds the next step for each setting that xlate knows and cannot follow.
var unsupported = map[string]string{
	"s3.access-grants.enabled":       "give the credentials that S3 Access Grants returns as s3.access-key-id and its companions",
	"s3.write.table-tag-enabled":     "give the tag as s3.write.tags.iceberg.table",
	"s3.write.namespace-tag-enabled": "give the tag as s3.write.tags.iceberg.namespace",
	"s3.proxy-uri":                   "name the proxy in HTTPS_PROXY",
	"http-client.proxy-endpoint":     "name the proxy in HTTPS_PROXY",
	"adls.credential":                "give adls.account-key, adls.sas-token or adls.token",
}
