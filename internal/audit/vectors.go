package audit

import (
	"strings"

	"github.com/xlate-tables/xlate/internal/history"
)

// vectors follows the Puffin files that xlate wrote for an Iceberg target.
type vectors struct {
	// live counts each file's live vectors, and shared holds those that have had several.
	live       map[string]int
	shared     map[string]bool
	lastShared string
}

func (s *vectors) see(v *history.Version, translated bool) {
	if s.live == nil {
		s.live, s.shared = map[string]int{}, map[string]bool{}
	}
	for _, file := range v.Removed {
		if puffin := puffinOf(file); s.live[puffin] > 0 {
			s.live[puffin]--
		}
	}
	for _, file := range v.Added {
		puffin := puffinOf(file)
		if _, known := s.live[puffin]; puffin == "" || !known && !translated {
			continue
		}
		s.live[puffin]++
		if s.live[puffin] > 1 {
			s.shared[puffin] = true
		}
	}
	for puffin := range s.shared {
		if s.live[puffin] == 0 {
			delete(s.shared, puffin)
		}
	}
	if len(s.shared) > 0 {
		s.lastShared = v.ID
	}
}

func puffinOf(file *history.File) string {
	if deletes, ok := file.Deletes.(history.ScannedDeletes); ok {
		if files := deletes.Locations(); len(files) > 0 && strings.HasSuffix(files[0], ".puffin") {
			return files[0]
		}
	}
	return ""
}
