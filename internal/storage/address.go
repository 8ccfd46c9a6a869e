package storage

import (
	"fmt"
	"regexp"
	"strings"
)

// Address names a bucket.
type Address struct {
	Scheme, Bucket string
	// Host is an Azure account's host. Other stores take theirs from settings.
	Host string
}

// Neither name may hold anything that could steer a request to another host.
var (
	bucketName = regexp.MustCompile(`^[A-Za-z0-9$][A-Za-z0-9._-]*$`)
	azureHost  = regexp.MustCompile(`^(?i)([a-z0-9-]+\.)+` +
		`(core\.(windows\.net|chinacloudapi\.cn|usgovcloudapi\.net)|fabric\.microsoft\.com|storage\.azure\.net)$`)
)

// ParseAddress splits an object store's location into its bucket and key.
func ParseAddress(location string) (address Address, key string, err error) {
	scheme, rest := SplitScheme(Canonical(location))
	address.Scheme = scheme
	address.Bucket, key = splitAuthority(rest)
	form := scheme + "://BUCKET/PATH"
	switch scheme {
	case "s3", "gs":
	case "abfss":
		form = "abfss://CONTAINER@ACCOUNT.dfs.core.windows.net/PATH"
		address.Bucket, address.Host, _ = strings.Cut(address.Bucket, "@")
		if !azureHost.MatchString(address.Host) {
			address.Bucket = ""
		}
	default:
		return address, "", fmt.Errorf("%s: xlate cannot reach %s locations; it takes paths and file, s3, s3a, gs, abfss and wasbs URIs",
			Redact(location), scheme)
	}
	if !strings.HasPrefix(rest, "//") || !bucketName.MatchString(address.Bucket) {
		return address, "", fmt.Errorf("%s: the location does not have the form %s", Redact(location), form)
	}
	return address, key, nil
}

// site is the party that would be shown the user's credentials.
func (a Address) site() string { return a.Scheme + "://" + a.Host }

// String is the bucket's canonical location.
func (a Address) String() string {
	if a.Host != "" {
		return a.Scheme + "://" + a.Bucket + "@" + a.Host
	}
	return a.Scheme + "://" + a.Bucket
}

// IsDirectoryBucket reports whether the bucket is one of S3 Express, or an access point of one.
func (a Address) IsDirectoryBucket() bool {
	return a.Scheme == "s3" && (strings.HasSuffix(a.Bucket, "--x-s3") || strings.HasSuffix(a.Bucket, "--xa-s3"))
}

func (a Address) isTableBucket() bool {
	return a.Scheme == "s3" && strings.HasSuffix(a.Bucket, "--table-s3")
}

func (a Address) isOneLake() bool {
	return strings.HasSuffix(strings.ToLower(a.Host), ".fabric.microsoft.com")
}

// isFabricFolder reports whether only Fabric can make a folder: an item, or what lies at an item's first level.
func isFabricFolder(key string) bool {
	names := strings.Split(strings.ToLower(key), "/")
	return len(names) < 3 || strings.HasSuffix(names[0], ".lakehouse") && names[1] != "files" && names[1] != "tables"
}

// IsAboveTables reports whether a folder is one of OneLake's workspaces or items, which are no tables and refuse to be asked.
func IsAboveTables(dir string) bool {
	if IsLocal(dir) {
		return false
	}
	address, key, err := ParseAddress(dir)
	return err == nil && address.isOneLake() && !strings.Contains(key, "/")
}
