package verify

import "testing"

// CacheFileChanges lowers the limit for one test, which must not be parallel.
func CacheFileChanges(t *testing.T, count int) {
	before := maxCachedChanges
	maxCachedChanges = count
	t.Cleanup(func() { maxCachedChanges = before })
}
