package hudi

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/xlate-tables/xlate/internal/history"
)

// A version holds every commit up to a time, less those that had not completed.
// These stamps record both, where they are not the version's own time and none.
const (
	stampThrough = "xlate.hudi.through"
	stampPending = "xlate.hudi.pending"
)

// arrange puts commits in the order in which a translation received them: by
// requested time, except that one that a version did not wait for follows it.
func arrange(commits []*instant, translated []map[string]string) []*instant {
	order := make([]*instant, 0, len(commits))
	var waiting []*instant
	for _, stamps := range translated {
		id := stamps[history.StampSourceVersion]
		through := cmp.Or(stamps[stampThrough], id)
		for len(commits) > 0 && commits[0].requested <= through {
			waiting = append(waiting, commits[0])
			commits = commits[1:]
		}
		pending := strings.Split(stamps[stampPending], ",")
		var own, still []*instant
		for _, at := range waiting {
			switch {
			case at.requested == id:
				own = append(own, at)
			case slices.Contains(pending, at.requested):
				still = append(still, at)
			default:
				order = append(order, at)
			}
		}
		order = append(order, own...)
		waiting = still
	}
	return slices.Concat(order, waiting, commits)
}

// frontier tracks which commits the versions so far hold.
type frontier struct {
	through string
	// ahead are the writes after through, completed or not, in order.
	ahead  []string
	passed map[string]bool
}

func newFrontier(commits []*instant, pending map[string]bool) *frontier {
	f := &frontier{ahead: slices.Collect(maps.Keys(pending)), passed: map[string]bool{}}
	for _, at := range commits {
		f.ahead = append(f.ahead, at.requested)
	}
	slices.Sort(f.ahead)
	return f
}

func (f *frontier) take(id string) {
	f.through = max(f.through, id)
	for len(f.ahead) > 0 && f.ahead[0] <= f.through {
		f.passed[f.ahead[0]] = true
		f.ahead = f.ahead[1:]
	}
	delete(f.passed, id)
}

// stamps returns what arrange needs to know of the version.
func (f *frontier) stamps(id string) map[string]string {
	stamps := map[string]string{}
	if f.through != id {
		stamps[stampThrough] = f.through
	}
	if len(f.passed) > 0 {
		stamps[stampPending] = strings.Join(slices.Sorted(maps.Keys(f.passed)), ",")
	}
	return stamps
}
