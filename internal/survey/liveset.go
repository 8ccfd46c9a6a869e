package survey

import (
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/xlate-tables/xlate/internal/history"
)

// counter counts the live files for which each fact holds.
type counter[T comparable] struct {
	counts   map[T]int
	examples []Example[T]
}

// add changes a fact's count, and reports whether it came or went.
func (c *counter[T]) add(fact T, path string, delta int) bool {
	if c.counts == nil {
		c.counts = map[T]int{}
	}
	c.counts[fact] += delta
	switch c.counts[fact] {
	case 0:
		delete(c.counts, fact)
		c.examples = slices.DeleteFunc(c.examples, func(e Example[T]) bool { return e.Fact == fact })
	case delta:
		c.examples = append(c.examples, Example[T]{fact, path})
	default:
		return false
	}
	return true
}

// liveSet follows the facts of a source's live files.
type liveSet struct {
	// files gives each file's index into kinds, by the hash of its path. Holding
	// no pointers, it costs the garbage collector nothing.
	files map[xxh3.Uint128]int
	// kinds holds each set of facts once, for all the files that share it.
	kinds []*facts
	// shared lists the indexes into kinds for each layout.
	shared map[*history.Layout][]int
	// unusual holds, by path, the facts that are not in kinds.
	unusual map[string]*facts
	faults  map[string]error
	layouts counter[*history.Layout]
	traits  counter[Trait]
	current *Live
}

// unshared stands in for an index into kinds when a file's facts are in unusual.
const unshared = -1

func newLiveSet() *liveSet {
	return &liveSet{
		files:   map[xxh3.Uint128]int{},
		shared:  map[*history.Layout][]int{},
		unusual: map[string]*facts{},
		faults:  map[string]error{},
	}
}

func (l *liveSet) has(path string) bool {
	_, live := l.files[xxh3.HashString128(path)]
	return live
}

func (l *liveSet) add(path string, f *facts) {
	kind := unshared
	if f.fault != nil {
		l.faults[path] = f.fault
	} else {
		kind = l.kindOf(f)
	}
	l.files[xxh3.HashString128(path)] = kind
	if kind == unshared {
		l.unusual[path] = f
	}
	l.count(path, f, 1)
}

func (l *liveSet) kindOf(f *facts) int {
	const maxShared = 32 // so that the search stays short
	known := l.shared[f.layout]
	if at := slices.IndexFunc(known, func(kind int) bool { return slices.Equal(l.kinds[kind].traits, f.traits) }); at >= 0 {
		return known[at]
	}
	if len(known) == maxShared {
		return unshared
	}
	l.shared[f.layout] = append(known, len(l.kinds))
	l.kinds = append(l.kinds, f)
	return len(l.kinds) - 1
}

// remove returns the file's facts, or nil if it had none.
func (l *liveSet) remove(path string) *facts {
	hash := xxh3.HashString128(path)
	kind, live := l.files[hash]
	if !live {
		return nil
	}
	f := l.unusual[path]
	if kind != unshared {
		f = l.kinds[kind]
	}
	delete(l.files, hash)
	delete(l.unusual, path)
	delete(l.faults, path)
	l.count(path, f, -1)
	return f
}

func (l *liveSet) count(path string, f *facts, delta int) {
	if f.layout != nil && l.layouts.add(f.layout, path, delta) {
		l.current = nil
	}
	for _, trait := range f.traits {
		if l.traits.add(trait, path, delta) {
			l.current = nil
		}
	}
}

func (l *liveSet) snapshot() *Live {
	if l.current == nil {
		l.current = &Live{Layouts: slices.Clone(l.layouts.examples), Traits: slices.Clone(l.traits.examples)}
	}
	return l.current
}

// firstFault returns the fault of the live file whose path sorts first.
func (l *liveSet) firstFault() (first string, fault error) {
	for path, err := range l.faults {
		if fault == nil || path < first {
			first = path
			fault = err
		}
	}
	return first, fault
}
