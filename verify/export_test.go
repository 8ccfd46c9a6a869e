package verify

import "testing"

// HoldFileChanges lowers the limit for one test, which must not be parallel.
func HoldFileChanges(t *testing.T, count int) {
	before := maxHeldChanges
	maxHeldChanges = count
	t.Cleanup(func() { maxHeldChanges = before })
}
