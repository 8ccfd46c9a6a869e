package verify

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/xlate-tables/xlate/internal/history"
)

// claim is the source version that a marker names. It pairs versions,
// and is never evidence that they agree.
type claim struct {
	history.Mark // the time is zero unless xlate stamped it
	format       history.Format
	by           *marker
}

// marker is one tool's way to name the source version.
type marker struct {
	name string
	read func(stamps map[string]string) claim
}

var (
	stampMarker = &marker{AlignmentStamps, readStamps}
	markers     = []*marker{
		stampMarker, {AlignmentXTable, readXTable}, {AlignmentUniForm, readUniForm}, {AlignmentIcebergAction, readActionTag},
	}
)

func readStamps(stamps map[string]string) claim {
	mark, _ := history.SourceMark(stamps)
	return claim{Mark: mark, format: history.Format(stamps[history.StampSourceFormat])}
}

func readXTable(stamps map[string]string) claim {
	var sync struct{ SourceTableFormat, SourceIdentifier string }
	if text := stamps["XTABLE_METADATA"]; text == "" || json.Unmarshal([]byte(text), &sync) != nil {
		return claim{}
	}
	return claim{Mark: history.Mark{ID: sync.SourceIdentifier}, format: history.Format(strings.ToLower(sync.SourceTableFormat))}
}

func readUniForm(stamps map[string]string) claim {
	return claim{Mark: history.Mark{ID: cmp.Or(stamps["delta-version"], stamps["converted_delta_version"])}, format: history.Delta}
}

var actionTag = regexp.MustCompile(`\bdelta-version-(\d+)\b`)

func readActionTag(stamps map[string]string) claim {
	if match := actionTag.FindStringSubmatch(stamps[stampTags]); match != nil {
		return claim{Mark: history.Mark{ID: match[1]}, format: history.Delta}
	}
	return claim{}
}

func (c *commit) noteClaim(m *marker, stamps map[string]string) {
	if claim := m.read(stamps); claim.ID != "" {
		claim.by = m
		c.claims = append(c.claims, claim)
	}
}

// claimBy is empty if the marker says nothing of the commit.
func (c *commit) claimBy(m *marker) claim {
	for _, claim := range c.claims {
		if claim.by == m {
			return claim
		}
	}
	return claim{}
}

// claimHeadByProperties serves the tools that mark the table, not each version.
func (o *outline) claimHeadByProperties() {
	for _, m := range markers {
		if len(o.commits) > 0 && !slices.ContainsFunc(o.commits, func(c commit) bool { return c.claimBy(m).ID != "" }) {
			o.commits[len(o.commits)-1].noteClaim(m, o.Properties)
		}
	}
}

// findMarker returns the marker by which target names versions of source, or nil.
func findMarker(source history.Table, target *outline) *marker {
	for _, m := range markers {
		for i := range target.commits {
			c := &target.commits[i]
			if claim := c.claimBy(m); claim.ID == "" || claim.format != source.Format {
				continue
			}
			if m != stampMarker || c.sourceTable == source.ID || c.sourceAddress == source.Location {
				return m
			}
		}
	}
	if target.cutOver && source.Format != target.Format && !source.Derived {
		return stampMarker // it has expired every version that xlate wrote
	}
	return nil
}

// claimOf returns what the pair's marker says of a version of the target.
func (p *pair) claimOf(target int) history.Mark {
	if p.marker == nil {
		return history.Mark{}
	}
	return p.target.commits[target].claimBy(p.marker).Mark
}
