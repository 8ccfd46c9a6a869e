package storage

import (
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
