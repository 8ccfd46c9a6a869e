package storage

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestDefaultsNeverMixWithACatalogsLogin(t *testing.T) {
	type settings = map[string]string
	defaults := settings{"s3.access-key-id": "own", "s3.session-token": "own", "s3.endpoint": "own", "s3.region": "own"}
	for name, c := range map[string]struct{ catalog, want settings }{
		"no catalog": {nil, defaults},
		"a role to take": {
			settings{"s3.role-arn": "role", "s3.endpoint": ""},
			settings{"s3.access-key-id": "own", "s3.session-token": "own", "s3.endpoint": "own", "s3.region": "own", "s3.role-arn": "role"},
		},
		"a key under the other prefix": {
			settings{"client.access-key-id": "vended"},
			settings{"client.access-key-id": "vended", "s3.endpoint": "own", "s3.region": "own"},
		},
		"an endpoint with its key": {
			settings{"s3.access-key-id": "vended", "s3.endpoint": "vended"},
			settings{"s3.access-key-id": "vended", "s3.endpoint": "vended", "s3.region": "own"},
		},
	} {
		if diff := cmp.Diff(c.want, withDefaults(c.catalog, defaults)); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestLayersReplaceEachOtherUnderEitherName(t *testing.T) {
	type settings = map[string]string
	for name, c := range map[string]struct{ below, above, want settings }{
		"a key of another kind": {
			settings{"s3.sse.type": "custom", "s3.sse.key": "secret", "s3.sse.md5": "digest"},
			settings{"s3.server-side-encryption": "aws:kms"},
			settings{"s3.sse.type": "kms"},
		},
		"the same kind": {
			settings{"s3.sse-kms-key-id": "lake"}, settings{"s3.sse.type": "kms"}, settings{"s3.sse.type": "kms", "s3.sse.key": "lake"},
		},
		"another login": {
			settings{"s3.access-key-id": "own", "client.assume-role.arn": "role", "s3.acl": "private"},
			settings{"s3.access-key-id": "vended"},
			settings{"s3.access-key-id": "vended", "s3.acl": "private"},
		},
		"the style of paths": {
			settings{"s3.path-style-access": "true"},
			settings{"s3.force-virtual-addressing": "Yes"},
			settings{"s3.force-virtual-addressing": "true"},
		},
	} {
		if diff := cmp.Diff(c.want, withDefaults(c.above, c.below)); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestSettingsThatAreRefusedByName(t *testing.T) {
	const key = "MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3ODlhYmNkZWY="
	// Each line has settings, of which the error must name the first.
	for _, line := range []string{
		"s3.sse.type=aes", "s3.see.type=kms", "s3.sse.key=hush", "s3.sse.key=hush s3.sse.type=custom", "s3.sse.context=hush",
		"s3.sse.md5=hush s3.sse.type=custom s3.sse.key=" + key, "s3.server-side-encryption=kms", "s3.acl=everyone", "s3.ACL=private",
		"s3.access-grants.enabled=true", "s3.write.table-tag-enabled=true", "s3.remote-signing-enabled=true", "s3.signer=hush",
		"s3.path-style-access=perhaps", "s3.access-key-id=hush", "s3.proxy-uri=hush", "s3.client-factory-impl=hush",
		"client.factory=hush", "client.factory=" + assumeRoleFactory, "client.credentials-provider=hush",
		"client.assume-role.timeout-sec=1h", "client.assume-role.policy=hush", "http-client.proxy-endpoint=hush",
		"gcs.encryption-key=hush", "gcs.requester-pays=true", "gcs.access=read_only", "gcs.credentials-file=hush",
		"gcs.encryption-key=" + key + " gcs.decryption-key=N" + key[1:],
		"adls.credential=hush", "adls.token-credential-provider=hush", "adls.account-host=hush", "adls.client-secret=hush",
		"adls.auth.shared-key.account.name=hush", "adls.client-id=hush adls.tenant-id=hush",
		"s3.server-side-encryption=aws:kms s3.sse.type=none", "s3.sse-kms-key-id=hush s3.sse.key=hush2",
	} {
		err := checkLine(line)
		name, _, _ := strings.Cut(line, "=")
		if !errors.Is(err, ErrSetting) || !strings.Contains(err.Error(), name) || strings.Contains(err.Error(), "hush") {
			t.Errorf("%s: %v", line, err)
		}
	}
}

func TestSettingsThatPass(t *testing.T) {
	for _, line := range []string{
		"s3.multipart.part-size-bytes=1 s3.staging-dir=/ s3.delete.batch-size=1 s3.delete.num-threads=1 s3.preload-client-enabled=true",
		"s3.connect-timeout=1 s3.request-timeout=1 s3.retry-strategy-impl=x s3.chunked-encoding-enabled=false s3.newer-buffer=1",
		"s3.access-grants.enabled=false s3.remote-signing-enabled=false s3.signer.uri=x s3.proxy-uri= s3.sse.type=NONE",
		"s3.remote-signing-enabled=true s3.signer=x s3.access-key-id=x s3.secret-access-key=x s3.session-token-expires-at-ms=1",
		"s3.server-side-encryption=aws:kms s3.sse.type=KMS s3.sse-kms-key-id=lake s3.sse.key=lake",
		"client.legacy-md5-plugin-enabled=true client.refresh-credentials-endpoint=x http-client.type=apache",
		"gcs.project-id=x gcs.bucket=x gcs.channel.read.chunk-size-bytes=1 gcs.oauth2.token-expires-at=1 gcs.version-aware=false",
		"adls.read.block-size-bytes=1 adls.sas-token-expires-at-ms.a=1 adls.account-host=a.blob.core.windows.net token=x",
	} {
		if err := checkLine(line); err != nil {
			t.Errorf("%s: %v", line, err)
		}
	}
}

func checkLine(line string) error {
	settings := map[string]string{}
	for pair := range strings.FieldsSeq(line) {
		key, value, _ := strings.Cut(pair, "=")
		settings[key] = value
	}
	return errors.Join(S3.Check(settings), GCS.Check(settings), Azure.Check(settings))
}
