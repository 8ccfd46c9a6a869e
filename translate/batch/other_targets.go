package batch

import (
	"slices"

	"github.com/xlate-tables/xlate/internal/config"
)

// place is a target that some entry gives, or gave, to a source.
type place struct {
	Source string `json:"source"`
	Target string `json:"target"`
}

func (list index) places() []place {
	var places []place
	for _, e := range list.Tables {
		if e.Target != "" {
			places = append(places, place{e.Source, e.Target})
		}
	}
	return append(places, list.Former...)
}

// formerPlaces returns the targets that an earlier list knew and this one does not, for the sources that it still has.
func (list index) formerPlaces(earlier index) []place {
	sources := map[string]bool{}
	targets := map[string]bool{}
	for _, e := range list.Tables {
		sources[config.RootIdentity(e.Source)] = true
		targets[e.Target] = true
	}
	return slices.DeleteFunc(earlier.places(), func(p place) bool { return targets[p.Target] || !sources[config.RootIdentity(p.Source)] })
}

// otherTargets returns, by an entry's name, where else the batch translates its source, or did.
// Nothing in the source shows a target that lies outside it.
func (list index) otherTargets() map[string][]string {
	bySource := map[string][]string{}
	for _, p := range list.places() {
		source := config.RootIdentity(p.Source)
		bySource[source] = append(bySource[source], p.Target)
	}
	others := map[string][]string{}
	for _, e := range list.Tables {
		all := slices.Clone(bySource[config.RootIdentity(e.Source)])
		others[e.Name] = slices.DeleteFunc(all, func(target string) bool { return target == e.Target })
	}
	return others
}
