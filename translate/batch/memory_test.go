package batch

import (
	"runtime"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestOnlyTheOldestTableReadsWhileMemoryIsShort(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var short atomic.Bool
		short.Store(true)
		g := &gate{short: short.Load}
		turns := []*turn{g.enter(), g.enter(), g.enter()}
		var reading atomic.Int32
		for _, turn := range turns {
			go func() { turn.wait(t.Context()); reading.Add(1) }()
		}
		for want, step := range []func(){func() {}, turns[0].leave, func() { short.Store(false) }} {
			step()
			time.Sleep(time.Minute)
			if got := int(reading.Load()); got != want+1 {
				t.Errorf("step %d: %d tables read, want %d", want, got, want+1)
			}
		}
	})
}

func TestMemoryIsShortPastTheBound(t *testing.T) {
	const size = 64 << 20
	runtime.GC()
	g := newGate(2*liveHeap() + size)
	before := g.short()
	held := make([]byte, size)
	runtime.GC()
	if before || !g.short() {
		t.Errorf("short is %v before and %v after using the bound up", before, g.short())
	}
	runtime.KeepAlive(held)
}
