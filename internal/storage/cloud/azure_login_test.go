package cloud

import (
	"errors"
	"strings"
	"testing"

	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/internal/storage/storagetest"
)

// FuzzAzureAccount holds that a connection string which a server gives never leads the environment's token to its endpoint.
func FuzzAzureAccount(f *testing.F) {
	f.Add("BlobEndpoint=https://other.test;SharedAccessSignature=sig=x")
	f.Add("BlobEndpoint=https://other.test")
	f.Add("https://test.dfs.core.windows.net/?sig=x")
	f.Add("https://other.test/path")
	f.Fuzz(func(t *testing.T, text string) {
		t.Setenv("AZURE_STORAGE_CONNECTION_STRING", "SharedAccessSignature="+storagetest.Secret)
		for _, key := range []string{"adls.connection-string", "adls.connection-string.test"} {
			given := settings{key: text, storage.Served + key: text}
			account, err := findAzureAccount("test.dfs.core.windows.net", given)
			isOwn := account.sas == storagetest.Secret && !strings.Contains(text, storagetest.Secret)
			if isOwn && account.endpoint != "https://test.blob.core.windows.net" {
				t.Errorf("%s leads to %s", key, account.endpoint)
			}
			if err != nil && !errors.Is(err, storage.ErrSetting) && !errors.Is(err, storage.ErrNotNamed) {
				t.Error(err)
			}
		}
	})
}
