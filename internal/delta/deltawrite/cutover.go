package deltawrite

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/xlate-tables/xlate/internal/history"
)

// CutOver implements history.Target.
func (t *Target) CutOver(ctx context.Context, cutover history.Cutover) error {
	set, unset := t.CutoverProperties(cutover)
	a := amendment{
		base:       cutover.Base,
		plan:       cutover.Plan,
		time:       time.Now().Truncate(time.Millisecond),
		stamps:     map[string]string{history.StampPlan: cutover.Plan},
		properties: set, unset: slices.Concat(unset, cutover.Unset),
		mends: cutover.Mends, openToWriters: cutover.OpenToWriters,
	}
	maps.Copy(a.stamps, cutover.Stamps)
	maps.Copy(a.properties, cutover.Properties)
	if !cutover.Base.IsCutOver() {
		a.tombstonesSince = new(a.time.Add(-cutover.Retain))
	}
	return t.amend(ctx, a)
}

// CutoverProperties implements history.Target.
func (t *Target) CutoverProperties(cutover history.Cutover) (set map[string]string, unset []string) {
	for _, key := range slices.Sorted(maps.Keys(cutover.Base.Properties)) {
		if cutover.OpenToWriters && (key == inCommitTimesProperty || strings.HasPrefix(key, "delta.inCommitTimestampEnablement")) {
			unset = append(unset, key)
		}
	}
	return retentionProperties(cutover.Retain), unset
}

func retentionProperties(retain time.Duration) map[string]string {
	return map[string]string{
		fileRetentionProperty: interval(retain),
		logRetentionProperty:  interval(retain),
		logCleanupProperty:    strconv.FormatBool(retain < history.Forever),
	}
}

func interval(d time.Duration) string {
	const day = 24 * time.Hour
	if d%day == 0 {
		return fmt.Sprintf("interval %d days", d/day)
	}
	return fmt.Sprintf("interval %d seconds", (d+time.Second-1)/time.Second)
}

// ExpiryHazards implements history.Target. VACUUM spares every live file, and looks only below the table.
func (t *Target) ExpiryHazards(context.Context, string) (version, outside string, err error) {
	return "", "", nil
}
