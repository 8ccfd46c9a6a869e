package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// Go's default lets garbage grow as large as the live heap. That collects too
// often for a small table, and doubles the memory of a large one.
const (
	leastHeadroom = 12 << 20
	usualHeadroom = 160 << 20 // at most, until it would be under leastPercent
	usualPercent  = 40
	leastPercent  = 20
)

// paceCollector sets the garbage collector's headroom, now and after each
// collection, unless the user has set GOGC.
func paceCollector() {
	if os.Getenv("GOGC") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(collectorPercent(live[0].Value.Uint64()))
	// The sentinel holds a pointer so that it shares its allocation with nothing.
	runtime.AddCleanup(new(*byte), func(struct{}) { paceCollector() }, struct{}{})
}

func collectorPercent(live uint64) int {
	const smallestHeap = 4 << 20 // the runtime scales its first target from this
	live = max(live, smallestHeap)
	headroom := min(max(live*usualPercent/100, leastHeadroom), usualHeadroom)
	return max(int(100*headroom/live), leastPercent)
}
