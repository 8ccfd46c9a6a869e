package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// Go's default lets garbage grow as large as the live heap. That collects too
// often for a tiny table, and costs a small or a huge one too much memory.
const (
	leastHeadroom = 12 << 20
	leastPercent  = 20
	usualPercent  = 40
	// What lies beyond smallHeap gets as much again, since marking it misses the processor's cache.
	smallHeap = 24 << 20
	// roomyHeap is what the headroom may fill, which keeps a million files under 1 GB.
	roomyHeap = 760 << 20
)

// paceCollector sets the garbage collector's headroom, now and after each
// collection, unless the user has set GOGC.
func paceCollector() {
	if os.Getenv("GOGC") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(collectorPercent(int64(live[0].Value.Uint64())))
	// The sentinel holds a pointer so that it shares its allocation with nothing.
	runtime.AddCleanup(new(*byte), func(struct{}) { paceCollector() }, struct{}{})
}

func collectorPercent(live int64) int {
	const smallestHeap = 4 << 20 // the runtime scales its first target from this
	live = max(live, smallestHeap)
	headroom := min(max(leastHeadroom, live*usualPercent/100, live-smallHeap), roomyHeap-live)
	return max(int(100*headroom/live), leastPercent)
}
