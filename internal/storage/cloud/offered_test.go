package cloud

import (
	"errors"
	"strings"
	"testing"

	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/internal/storage/storagetest"
)

// Opening a bucket makes no request, so these need no endpoint of the user's.
func TestAnEndpointThatOnlyTheCatalogNamesIsRefused(t *testing.T) {
	other := storagetest.Serve(t)
	for name, value := range map[string]string{
		"AWS_ENDPOINT_URL":          "",
		"STORAGE_EMULATOR_HOST":     "",
		"AZURE_STORAGE_ENDPOINT":    "",
		"GOOGLE_OAUTH_ACCESS_TOKEN": "own",
	} {
		t.Setenv(name, value)
	}
	clouds := newConnector(nil)
	address := storage.Address{Bucket: "lake", Host: "test.dfs.core.windows.net"}
	for _, c := range []struct {
		open     storage.Opener
		settings map[string]string
	}{
		{clouds.openS3, map[string]string{storage.Offered + "s3.endpoint": other.URL}},
		{clouds.openGCS, map[string]string{storage.Offered + "gcs.service.host": other.URL}},
		{clouds.openAzure, map[string]string{storage.Offered + storage.Azure.Endpoint: other.URL}},
		{
			clouds.openAzure,
			map[string]string{
				storage.Vended + storage.Azure.Endpoint: other.URL,
				storage.Azure.Endpoint:                  other.URL,
				"adls.sas-token.another":                "sig=vended",
			},
		},
	} {
		_, err := c.open(t.Context(), address, c.settings)
		if !errors.Is(err, storage.ErrNotNamed) || !strings.Contains(err.Error(), other.URL) {
			t.Errorf("%v: %v", c.settings, err)
		}
	}
	_, err := AWSConfig(t.Context(), nil, "s3", map[string]string{"s3.region": "x@" + strings.TrimPrefix(other.URL, "http://") + "/"})
	if err == nil {
		t.Error("a host passed for a region")
	}
}
