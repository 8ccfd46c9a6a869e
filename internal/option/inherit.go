package option

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/plans"
)

// stamped is the options with which a target was written.
type stamped struct {
	*Values
	// state is nil for a new target.
	state *history.TargetState
}

// Inherit merges the options that a user gave a plan with those stamped on the
// target's head, which may be nil, and spells defaults as zero values.
func Inherit(given plans.Options, state *history.TargetState) (plans.Options, error) {
	merged := Values{Request: Request{Options: given}}
	target := stamped{Values: new(Values)}
	if state != nil && json.Unmarshal([]byte(state.Head.Stamps[history.StampOptions]), &target.Options) == nil {
		target.state = state
	}
	for _, o := range options {
		if o.inherit == nil {
			continue
		}
		if err := o.inherit(o, &merged, target); err != nil {
			return given, err
		}
	}
	return merged.Options, nil
}

// Overlay is Inherit for a command that only reads: where both say how to read
// the source, what the user gave wins.
func Overlay(given, inherited plans.Options) plans.Options {
	top := &Values{Request: Request{Options: given}}
	merged := &Values{Request: Request{Options: inherited}}
	for _, o := range Reading() {
		if o.text != nil {
			*o.text(merged) = cmp.Or(*o.text(top), *o.text(merged))
		} else if o.toggle != nil {
			*o.toggle(merged) = *o.toggle(top) || *o.toggle(merged)
		}
	}
	merged.Options.RewritePrefixes = slices.Concat(inherited.RewritePrefixes, given.RewritePrefixes)
	merged.Options.ColumnTypes = withTypes(inherited.ColumnTypes, given.ColumnTypes)
	return merged.Options
}

// ReadAlike reports whether two sets of options agree on how to read a source, whatever they say of writing a target.
func ReadAlike(a, b plans.Options) bool {
	return reflect.DeepEqual(Overlay(a, plans.Options{}), Overlay(b, plans.Options{}))
}

func (o Option) conflict(given, earlier any) error {
	return fmt.Errorf(
		"%w: --%s %v conflicts with the target, which was written with %q; leave it out, or plan with --target at a new location",
		plans.ErrUsage, o.Name, given, fmt.Sprint(earlier))
}

// fixed is for an option that a target's first plan settles, even by leaving it at its default.
func fixed(byDefault string) func(Option, *Values, stamped) error {
	return func(o Option, merged *Values, target stamped) error {
		value, earlier := o.text(merged), cmp.Or(*o.text(target.Values), byDefault)
		if target.state != nil && *value != "" && *value != earlier {
			return o.conflict(*value, earlier)
		}
		*value = cmp.Or(*value, earlier)
		if *value == byDefault {
			*value = ""
		}
		return nil
	}
}

// inheritZone keeps a zone that someone has stated, even the default: it is then no assumption.
func inheritZone(o Option, merged *Values, target stamped) error {
	stated := cmp.Or(*o.text(merged), *o.text(target.Values))
	err := fixed("UTC")(o, merged, target)
	*o.text(merged) = stated
	return err
}

func fixedOnceGiven(o Option, merged *Values, target stamped) error {
	value, earlier := o.text(merged), *o.text(target.Values)
	if *value != "" && earlier != "" && *value != earlier {
		return o.conflict(*value, earlier)
	}
	*value = cmp.Or(*value, earlier)
	return nil
}

func fixedSwitch(o Option, merged *Values, target stamped) error {
	if target.state != nil && *o.toggle(merged) && !*o.toggle(target.Values) {
		return o.conflict(true, false)
	}
	return onOnceGiven(o, merged, target)
}

func onOnceGiven(o Option, merged *Values, target stamped) error {
	*o.toggle(merged) = *o.toggle(merged) || *o.toggle(target.Values)
	return nil
}

func inheritIcebergVersion(o Option, merged *Values, target stamped) error {
	if target.state == nil {
		return nil
	}
	if given, actual := merged.Options.IcebergVersion, target.state.Protocol.IcebergVersion; given != 0 && given != actual {
		return o.conflict(given, actual)
	}
	merged.Options.IcebergVersion = target.Options.IcebergVersion
	return nil
}

// inheritCatalogLocation goes by where the table is: one of the first release is
// at the source's root without the option, and may stay there.
func inheritCatalogLocation(o Option, merged *Values, target stamped) error {
	given, earlier := merged.Options.CatalogLocation, target.Options.CatalogLocation
	if state := target.state; state != nil {
		atRoot := state.Location == state.Head.Stamps[history.StampSourceLocation]
		if given == plans.CatalogLocationSource && !atRoot || given == plans.CatalogLocationOwn && earlier != "" {
			return o.conflict(given, cmp.Or(earlier, plans.CatalogLocationOwn))
		}
	}
	if given == plans.CatalogLocationOwn {
		given = ""
	}
	merged.Options.CatalogLocation = cmp.Or(given, earlier)
	return nil
}

func mergeRewrites(o Option, merged *Values, target stamped) error {
	if target.state == nil {
		return nil
	}
	all := target.Options.RewritePrefixes
	for _, rewrite := range merged.Options.RewritePrefixes {
		at := slices.IndexFunc(all, func(r plans.Rewrite) bool { return r.Old == rewrite.Old })
		if at < 0 {
			all = append(all, rewrite)
		} else if all[at] != rewrite {
			return o.conflict(rewrite.Old+"="+rewrite.New, all[at].Old+"="+all[at].New)
		}
	}
	merged.Options.RewritePrefixes = all
	return nil
}

// mergeColumnTypes lets a later plan name more columns, or another type, which the next version then has.
func mergeColumnTypes(_ Option, merged *Values, target stamped) error {
	merged.Options.ColumnTypes = withTypes(target.Options.ColumnTypes, merged.Options.ColumnTypes)
	return nil
}
