package config

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/xlate-tables/xlate/internal/compat"
	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/internal/tables"
	"github.com/xlate-tables/xlate/internal/when"
	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate"
)

// option is a key of the config. Each has the name of a flag of xlate plan.
type option struct {
	// choices, if any, are the only values.
	choices []string
	// many options take a list, and set is called for each element.
	many bool
	// onlyTo is the target format that the option is for. As a default it passes over other tables.
	onlyTo string
	set    func(r *Table, value string) error
}

func plain(set func(r *Table, value string), choices ...string) option {
	return option{choices: choices, set: func(r *Table, value string) error { set(r, value); return nil }}
}

func toggle(set func(r *Table, on bool)) option {
	words := []string{"true", "false", "yes", "no", "on", "off"}
	return plain(func(r *Table, value string) { set(r, slices.Index(words, value)%2 == 0) }, words...)
}

func (o option) only(to string) option { o.onlyTo = to; return o }

var options = map[string]option{
	"to":     plain(func(r *Table, v string) { r.To = v }, "iceberg", "delta"),
	"target": plain(func(r *Table, v string) { r.Target = v }),
	"accept": {many: true, set: addAccepted},
	"iceberg-version": plain(func(r *Table, v string) { r.Options.IcebergVersion, _ = strconv.Atoi(v) },
		"2", "3").only("iceberg"),
	"column-mapping":          plain(func(r *Table, v string) { r.Options.ColumnMapping = v }, "none", "name", "id").only("delta"),
	"footers":                 plain(func(r *Table, v string) { r.AllFooters, r.SampleFooters = v == "all", v == "sample" }, "auto", "sample", "all"),
	"catalog-location":        plain(func(r *Table, v string) { r.Options.CatalogLocation = v }, "own", "source").only("iceberg"),
	"rewrite-prefix":          {many: true, set: addRewrite},
	"commit-time":             plain(func(r *Table, v string) { r.Options.CommitTime = v }, "reader", "commit-info"),
	"source-timezone":         {set: setZone},
	"author-key":              plain(func(r *Table, v string) { r.Options.AuthorKey = v }),
	"ref":                     plain(func(r *Table, v string) { r.Options.Ref = v }),
	"merge-on-read":           plain(func(r *Table, v string) { r.Options.MergeOnRead = v }, "skip", "read-optimized"),
	"keep-meta-columns":       toggle(func(r *Table, on bool) { r.Options.KeepMetaColumns = on }),
	"allow-millis-timestamps": toggle(func(r *Table, on bool) { r.Options.AllowMillisTimestamps = on }).only("iceberg"),
	"by":                      plain(func(r *Table, v string) { r.By = v }),
	"reason":                  plain(func(r *Table, v string) { r.Reason = v }),
	"since":                   {set: setSince},
	"last":                    {set: setLast},
	"prune":                   toggle(func(r *Table, on bool) { r.Prune = on }),
	"readers":                 {many: true, set: addReaders},
	"cutover":                 toggle(func(r *Table, on bool) { r.CutsOver = on }),
	"retain":                  {set: setRetain},
	"open-to-writers":         toggle(func(r *Table, on bool) { r.Cutover.OpenToWriters = on }).only("delta"),
}

// Keys lists the options that a config may give as defaults or for one table.
func Keys() []string { return slices.Sorted(maps.Keys(options)) }

// Choices lists the values of an option that has only a few.
func Choices(key string) []string { return options[key].choices }

// SplitList reads a list with commas or spaces, as people type one.
func SplitList(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ' ' })
}

func addAccepted(r *Table, value string) error {
	for _, code := range SplitList(value) {
		if _, err := plans.Explain(code); err != nil {
			return err
		}
		if finding.Code(code).NeedsApprover() {
			return fmt.Errorf("%s is never accepted in advance; take it out, review the plans, and run xlate approve", code)
		}
		r.Accept = append(r.Accept, code)
	}
	return nil
}

func addReaders(r *Table, value string) error {
	for name := range strings.SplitSeq(value, ",") {
		reader, err := compat.Canonical(name)
		if err != nil {
			return err
		}
		r.Readers = append(r.Readers, reader)
	}
	return nil
}

func setSince(r *Table, value string) (err error) {
	r.since = value
	r.Since, err = when.Parse(value, time.Now())
	return err
}

func setLast(r *Table, value string) (err error) {
	if r.Last, err = strconv.Atoi(value); err != nil || r.Last < 1 {
		return fmt.Errorf("%q is not a count; give the number of versions to keep, in digits alone and at least 1", value)
	}
	return nil
}

func setRetain(r *Table, value string) (err error) {
	if r.Cutover.Retain = translate.Forever; !strings.EqualFold(value, "forever") {
		r.Cutover.Retain, err = when.Duration(value)
	}
	return err
}

func setZone(r *Table, value string) error {
	r.Options.SourceTimezone = value
	if _, err := (tables.Options{Options: r.Options}).Zone(); err != nil {
		return fmt.Errorf("%q is not an IANA zone; give one such as Europe/Berlin", value)
	}
	return nil
}

func addRewrite(r *Table, value string) error {
	rewrite, err := SplitRewrite(value)
	r.Options.RewritePrefixes = append(r.Options.RewritePrefixes, rewrite)
	return err
}

// SplitRewrite reads OLD=NEW. It allows for equals signs in the paths, as in
// env=prod, by splitting where an absolute location starts.
func SplitRewrite(text string) (plans.Rewrite, error) {
	var candidates []plans.Rewrite
	for i, c := range text {
		if c == '=' && i > 0 && i+1 < len(text) && (strings.Count(text, "=") == 1 || storage.IsAbsolute(text[i+1:])) {
			candidates = append(candidates, plans.Rewrite{Old: text[:i], New: text[i+1:]})
		}
	}
	if len(candidates) != 1 {
		return plans.Rewrite{}, fmt.Errorf("%q is not OLD=NEW, with NEW an absolute location if either holds an equals sign", text)
	}
	return candidates[0], nil
}

// settings holds options' values by key. An empty value stands for xlate's own default.
type settings map[string]*yaml.Node

// request applies a table's own settings, and the defaults that it leaves alone.
func (d *document) request(defaults, own settings) Table {
	var request Table
	// The target's format comes first, since it decides which other options apply.
	for _, key := range append([]string{"to"}, slices.DeleteFunc(Keys(), func(key string) bool { return key == "to" })...) {
		value, isOwn := own[key]
		only := options[key].onlyTo
		switch applies := only == "" || only == request.To || request.To == ""; {
		case !isOwn && applies:
			d.set(&request, key, defaults[key])
		case applies:
			d.set(&request, key, value)
		case isOwn && !isNull(value):
			d.problem(value, "%s goes with to: %s; take it out", key, only)
		}
	}
	return request
}

func (d *document) set(request *Table, key string, node *yaml.Node) {
	option, values := options[key], []*yaml.Node{node}
	if option.many {
		values = items(node)
	}
	for _, value := range values {
		text := d.text(value, key)
		if option.choices != nil {
			text = strings.ToLower(text)
		}
		switch {
		case text == "":
		case option.choices != nil && !slices.Contains(option.choices, text):
			d.problem(value, "%s is %q; give one of: %s", key, value.Value, strings.Join(option.choices, ", "))
		default:
			if err := option.set(request, text); err != nil {
				d.problem(value, "%s: %s", key, cause(err))
			}
		}
	}
}

// cause is an error's text, for use within another usage error.
func cause(err error) string { return strings.TrimPrefix(err.Error(), plans.ErrUsage.Error()+": ") }
