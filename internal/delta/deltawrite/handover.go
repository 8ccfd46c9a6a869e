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

// HandOver implements history.Heir.
func (t *Target) HandOver(ctx context.Context, handover history.Handover) error {
	set, unset := t.HandoverProperties(handover)
	a := amendment{
		base: handover.Base, plan: handover.Plan, time: time.Now().Truncate(time.Millisecond), stamps: map[string]string{history.StampPlan: handover.Plan},
		properties: set, unset: unset, mends: handover.Mends, openToWriters: handover.OpenToWriters,
	}
	maps.Copy(a.stamps, handover.Stamps)
	maps.Copy(a.properties, handover.Properties)
	if handover.Base.Properties[history.PropertyCutover] == "" {
		a.tombstonesSince = new(a.time.Add(-handover.Retain))
	}
	return t.amend(ctx, a)
}

// HandoverProperties implements history.Heir.
func (t *Target) HandoverProperties(handover history.Handover) (set map[string]string, unset []string) {
	for _, key := range slices.Sorted(maps.Keys(handover.Base.Properties)) {
		if handover.OpenToWriters && (key == inCommitTimesProperty || strings.HasPrefix(key, "delta.inCommitTimestampEnablement")) {
			unset = append(unset, key)
		}
	}
	return retentionProperties(handover.Retain), unset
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
