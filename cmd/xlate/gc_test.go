package main

import "testing"

func TestCollectorHeadroomFollowsTheHeap(t *testing.T) {
	for megabytes, want := range map[int64]int{0: 300, 12: 100, 40: 40, 100: 76, 320: 92, 608: 25, 8000: 20} {
		if got := collectorPercent(megabytes << 20); got != want {
			t.Errorf("a heap of %d MB gets %d%%, not %d%%", megabytes, got, want)
		}
	}
}
