package migrate

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/plans"
)

// Inherit merges the options that a user gave with those stamped on the
// target's head, which may be nil, and spells defaults as zero values.
func Inherit(given plans.Options, state *history.TargetState) (plans.Options, error) {
	merged := given
	var stamped plans.Options
	continuing := state != nil && json.Unmarshal([]byte(state.Head.Stamps[history.StampOptions]), &stamped) == nil
	for _, option := range []struct {
		flag, byDefault, stamped string
		value                    *string
	}{
		{"--commit-time", "reader", stamped.CommitTime, &merged.CommitTime},
		{"--source-timezone", "UTC", stamped.SourceTimezone, &merged.SourceTimezone},
		{"--author-key", "", stamped.AuthorKey, &merged.AuthorKey},
		{"--ref", "main", stamped.Ref, &merged.Ref},
		{"--merge-on-read", "skip", stamped.MergeOnRead, &merged.MergeOnRead},
	} {
		earlier := cmp.Or(option.stamped, option.byDefault)
		if continuing && *option.value != "" && *option.value != earlier {
			return merged, conflict(option.flag, *option.value, earlier)
		}
		if *option.value = cmp.Or(*option.value, earlier); *option.value == option.byDefault {
			*option.value = ""
		}
	}
	// A zone that someone has stated is no assumption, even if it is the default.
	merged.SourceTimezone = cmp.Or(given.SourceTimezone, stamped.SourceTimezone)
	if merged.CatalogLocation = cmp.Or(given.CatalogLocation, stamped.CatalogLocation); merged.CatalogLocation == "own" {
		merged.CatalogLocation = ""
	}
	if !continuing {
		return merged, nil
	}
	if version := state.Protocol.IcebergVersion; given.IcebergVersion != 0 && given.IcebergVersion != version {
		return merged, conflict("--iceberg-version", given.IcebergVersion, version)
	}
	// A target of the first release is at the source's root without the option, and may stay there.
	atRoot := state.Location == state.Head.Stamps[history.StampSourceLocation]
	if given.CatalogLocation == plans.CatalogLocationSource && !atRoot || given.CatalogLocation == "own" && stamped.CatalogLocation != "" {
		return merged, conflict("--catalog-location", given.CatalogLocation, cmp.Or(stamped.CatalogLocation, "own"))
	}
	if given.KeepMetaColumns && !stamped.KeepMetaColumns {
		return merged, conflict("--keep-meta-columns", true, false)
	}
	if given.ColumnMapping != "" && stamped.ColumnMapping != "" && given.ColumnMapping != stamped.ColumnMapping {
		return merged, conflict("--column-mapping", given.ColumnMapping, stamped.ColumnMapping)
	}
	merged.AllowMillisTimestamps = given.AllowMillisTimestamps || stamped.AllowMillisTimestamps
	merged.IcebergVersion, merged.KeepMetaColumns = stamped.IcebergVersion, stamped.KeepMetaColumns
	merged.ColumnMapping, merged.RewritePrefixes = cmp.Or(given.ColumnMapping, stamped.ColumnMapping), stamped.RewritePrefixes
	for _, rewrite := range given.RewritePrefixes {
		at := slices.IndexFunc(merged.RewritePrefixes, func(r plans.Rewrite) bool { return r.Old == rewrite.Old })
		if at < 0 {
			merged.RewritePrefixes = append(merged.RewritePrefixes, rewrite)
		} else if earlier := merged.RewritePrefixes[at]; earlier != rewrite {
			return merged, conflict("--rewrite-prefix", rewrite.Old+"="+rewrite.New, earlier.Old+"="+earlier.New)
		}
	}
	return merged, nil
}

func conflict(flag string, given, earlier any) error {
	return fmt.Errorf("%w: %s %v conflicts with the target, which was written with %q; leave the flag out, or plan with --target at a new location",
		plans.ErrUsage, flag, given, fmt.Sprint(earlier))
}
