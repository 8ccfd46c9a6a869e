package history

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// The records of a way back, on which an original table is continued with the versions of its cut-over translation.
const (
	// PropertyOriginal, set by a cutover, holds the Original as JSON. It outlasts the versions whose stamps say the same.
	PropertyOriginal = "xlate.original"
	// StampWayBack marks a version that an original got from its translation. It holds the id of that one's cutover.
	StampWayBack = "xlate.way-back"
	// PropertyTookBack lists, with commas, the cutovers whose data files the table has taken back.
	// The version that completes a way back has it as a stamp, from which the writer sets it.
	PropertyTookBack = "xlate.took-back"
)

// Original names the table that a translation was made from, as it stood at the cutover.
type Original struct {
	Format   Format `json:"format"`
	Table    string `json:"table"`
	Location string `json:"location"`
	Version  string `json:"version"`
	// Millis is the version's time.
	Millis int64 `json:"millis"`
}

// TookBack reports whether the table has ended the cutover with that plan id, and owns the data files again.
func (t Table) TookBack(cutover string) bool {
	return cutover != "" && slices.Contains(strings.Split(t.Properties[PropertyTookBack], ","), cutover)
}

// TookBackFrom is TookBack for the other table's cutover.
func (t Table) TookBackFrom(other Table) bool { return t.TookBack(other.Properties[PropertyCutover]) }

// IsReturned reports whether the table's markers come from a way back, and so do not make it a translation.
func (t Table) IsReturned() bool { return t.Properties[PropertyTookBack] != "" && !t.IsCutOver() }

// CheckOnlyAdds refuses a commit that would do more to an original than add versions.
func (c Commit) CheckOnlyAdds() error {
	if c.Base == nil || len(c.Drop)+len(c.Retire) > 0 || c.Mends != nil || c.Erase {
		return errors.New("an original table only gains versions")
	}
	return nil
}

// Leaving returns those of an original's live files, by location, that a version removes or lists anew.
func Leaving[F any](live map[string]*F, v *Version) (map[string]*F, error) {
	leaving := map[string]*F{}
	if v.Whole {
		maps.Copy(leaving, live)
	}
	for _, file := range v.Removed {
		if live[file.Path] == nil {
			return nil, fmt.Errorf("the source removes %s, which the original does not list; translate it to a new --target", file.Path)
		}
		leaving[file.Path] = live[file.Path]
	}
	return leaving, nil
}
