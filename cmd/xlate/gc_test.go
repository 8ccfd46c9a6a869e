package main

import "testing"

func TestCollectorHeadroomShrinksAsTheHeapGrows(t *testing.T) {
	for megabytes, want := range map[uint64]int{0: 300, 12: 100, 100: 40, 640: 25, 8000: 20} {
		if got := collectorPercent(megabytes << 20); got != want {
			t.Errorf("a heap of %d MB gets %d%%, not %d%%", megabytes, got, want)
		}
	}
}
