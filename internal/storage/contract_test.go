package storage_test

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/internal/storage/storagetest"
)

func TestContractOnLocalDisk(t *testing.T) {
	storagetest.Contract(t, storage.New(), storage.Canonical(t.TempDir()))
}

func TestFailedFlushStaysWithItsTable(t *testing.T) {
	store := storage.New()
	dir := storage.Canonical(t.TempDir())
	staged := dir + "/broken/_iceberg/metadata/manifest"
	if err := errors.Join(store.Stage(t.Context(), staged, nil), os.Remove(staged)); err != nil {
		t.Fatal(err)
	}
	if err := store.Publish(t.Context(), storage.AtOnce, storage.File{Location: dir + "/sound/_iceberg/metadata/v1"}); err != nil {
		t.Errorf("another table fails: %v", err)
	}
	if err := store.Publish(t.Context(), storage.AtOnce, storage.File{Location: dir + "/broken/_iceberg/metadata/v1"}); err == nil {
		t.Error("a table is published without its staged file")
	}
}

func TestFlushThatFailsOnceStillFailsItsTable(t *testing.T) {
	store := storage.New()
	dir := storage.Canonical(t.TempDir())
	staged := dir + "/broken/_iceberg/metadata/manifest"
	if err := errors.Join(store.Stage(t.Context(), staged, nil), os.Remove(staged)); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(staged, staged); err != nil {
		t.Skip("no symbolic links:", err)
	}
	other := store.Publish(t.Context(), storage.AtOnce, storage.File{Location: dir + "/sound/_iceberg/metadata/v1"})
	if err := errors.Join(other, os.Remove(staged), os.WriteFile(staged, nil, 0o666)); err != nil {
		t.Fatal(err)
	}
	if err := store.Publish(t.Context(), storage.AtOnce, storage.File{Location: dir + "/broken/_iceberg/metadata/v1"}); err == nil {
		t.Error("a table is published although another's flush met its failure")
	}
}

func TestSpelling(t *testing.T) {
	for _, c := range []struct{ typed, canonical, respelled string }{
		{"s3a://b/t/", "s3://b/t", "s3a://b/t"},
		{"S3://b/t", "s3://b/t", "s3://b/t"},
		{"s3n://AKIA:se/cret@b/t", "s3://b/t", "s3n://b/t"},
		{"s3://b/t/at=a:b@c", "s3://b/t/at=a:b@c", "s3://b/t/at=a:b@c"},
		{"wasbs://c@a.blob.core.windows.net/t", "abfss://c@a.dfs.core.windows.net/t", "wasbs://c@a.blob.core.windows.net/t"},
		{"abfs://c@a.dfs.core.windows.net", "abfss://c@a.dfs.core.windows.net", "abfs://c@a.dfs.core.windows.net"},
		{"file:///t", "/t", "/t"},
	} {
		canonical := storage.Canonical(c.typed)
		if respelled := storage.Speller(c.typed, "gs://other")(canonical); canonical != c.canonical || respelled != c.respelled {
			t.Errorf("%s is %s, respelled %s; want %s, %s", c.typed, canonical, respelled, c.canonical, c.respelled)
		}
	}
}

func TestAddressesCannotNameOtherHosts(t *testing.T) {
	for _, location := range []string{
		"abfss://c@example.invalid/t", "abfss://c@a.dfs.core.windows.net.example.invalid/t", "abfss://a.dfs.core.windows.net/t",
		"s3://example.invalid:80/t", "s3://b#/t", "s3:///t", "s3:/b/t", "hdfs://node/t", "https://example.invalid/t",
	} {
		if address, _, err := storage.ParseAddress(location); err == nil {
			t.Errorf("%s is taken for %+v", location, address)
		}
	}
	address, key, err := storage.ParseAddress("abfss://sales@onelake.dfs.fabric.microsoft.com/lake.Lakehouse/Tables/t")
	if err != nil || address.Bucket != "sales" || key != "lake.Lakehouse/Tables/t" {
		t.Errorf("OneLake: %+v, %q, %v", address, key, err)
	}
}

// FuzzLocation holds that a bucket's location is its address and key, and that the address has nothing to steer a request.
func FuzzLocation(f *testing.F) {
	for _, location := range []string{"s3a://key:se/cret@b/t/", "wasbs://c@a.blob.core.windows.net/t", "GS://b", "file://localhost/t/.."} {
		f.Add(location)
	}
	f.Fuzz(func(t *testing.T, location string) {
		address, key, err := storage.ParseAddress(location)
		if err != nil {
			return
		}
		joined := strings.TrimSuffix(storage.Join(address.String(), key), "/")
		if joined != storage.Canonical(location) || strings.ContainsAny(address.Bucket+address.Host, "/\\:@?#% ") {
			t.Errorf("%q is %+v and %q", location, address, key)
		}
	})
}

func TestRedact(t *testing.T) {
	for text, want := range map[string]string{
		"s3a://AKIA:se/cret@b/t":                     "s3a://AKIA:REDACTED@b/t",
		"postgresql://me:1234@db/x?password=hush":    "postgresql://me:REDACTED@db/x?password=REDACTED",
		"abfss://c@a/t?sv=1&sig=hush%3D&se=2":        "abfss://c@a/t?sv=1&sig=REDACTED&se=2",
		"s3://b/t?X-Amz-Signature=hush is not there": "s3://b/t?X-Amz-Signature=REDACTED is not there",
		"s3://b/token=1/at=a:b@c":                    "s3://b/token=1/at=a:b@c",
	} {
		if got := storage.Redact(text); got != want {
			t.Errorf("%s becomes %s, want %s", text, got, want)
		}
	}
}

func TestRemoteTablesReachOnlyNamedLocalFiles(t *testing.T) {
	dir := storage.Canonical(t.TempDir())
	store := storage.WithoutLocalFiles(storage.New(), dir+"/named")
	if _, err := store.Read(t.Context(), dir+"/named/file"); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("a named folder: %v", err)
	}
	for _, location := range []string{dir + "/other", dir + "/named/../other", dir + "/named-too/file"} {
		_, read := store.Read(t.Context(), location)
		_, sizes := store.Sizes(t.Context(), []string{location})
		if !errors.Is(read, storage.ErrNotNamed) || !errors.Is(sizes, storage.ErrNotNamed) {
			t.Errorf("%s: %v, %v", location, read, sizes)
		}
	}
}
