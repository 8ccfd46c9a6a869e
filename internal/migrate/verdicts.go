package migrate

import (
	"maps"
	"slices"
	"strings"

	"github.com/xlate-tables/xlate/internal/compat"
	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/internal/survey"
	"github.com/xlate-tables/xlate/plans"
)

// listFindings gathers the survey's issues. A finding about a feature lists every column that has it.
func (p *planner) listFindings() {
	p.plan.Findings = findingsOf(p.survey)
	for i, f := range p.plan.Findings {
		if code := finding.Code(f.Code); len(f.Columns) == 0 && (code == finding.ReaderFault || code == finding.ReaderMisreads) {
			for _, column := range p.features.columns[f.Subject] {
				p.plan.Findings[i].Columns = append(p.plan.Findings[i].Columns, survey.ValidText(column))
			}
		}
	}
}

// judgeReaders lists the target's features, gives each engine's verdict, and holds the required engines to theirs.
func (p *planner) judgeReaders() {
	log := &p.features
	if log.base == "" {
		return
	}
	all := log.all()
	p.plan.Target.Uses = append([]string{log.base}, all...)
	spans := log.spans(string(p.job.To.Info().Format))
	atHead := func(feature string) bool { return slices.Contains(spans[len(spans)-1].features, feature) }
	p.plan.Target.UsesPast = slices.DeleteFunc(all, atHead)
	for _, verdict := range compat.Check(p.plan.Target.Uses) {
		if !verdict.OtherFormat {
			p.plan.Target.Readers = append(p.plan.Target.Readers, byVersion(verdict, spans)...)
		}
		if slices.Contains(p.job.Readers, verdict.Reader) {
			p.survey.Issues = append(p.survey.Issues, verdict.Required(func(feature string) string { return where(feature, spans) })...)
		}
	}
}

// all lists every feature but the base, sorted.
func (l *featureLog) all() []string {
	all := maps.Clone(l.inherited)
	for _, v := range l.versions {
		for _, feature := range v.features {
			all[feature] = true
		}
	}
	delete(all, l.base)
	return slices.Sorted(maps.Keys(all))
}

// span is a run of versions with the same features. Those that the target has already have no ids.
type span struct {
	first, last string
	features    []string
}

// spans divides the target's history. The last span is its head's.
func (l *featureLog) spans(format string) []span {
	everywhere := []string{l.base}
	for _, name := range l.all() {
		if feature, _ := compat.Lookup(format, name); feature.Whole {
			everywhere = append(everywhere, name)
		}
	}
	var spans []span
	if len(l.inherited) > 0 {
		spans = append(spans, span{features: slices.AppendSeq(slices.Clone(everywhere), maps.Keys(l.inherited))})
	}
	if len(l.versions) == 0 {
		head := maps.Clone(l.inherited)
		maps.DeleteFunc(head, func(_ string, atHead bool) bool { return !atHead })
		return append(spans, span{features: slices.AppendSeq(everywhere, maps.Keys(head))})
	}
	for i, v := range l.versions {
		if i == 0 || !slices.Equal(v.features, l.versions[i-1].features) {
			spans = append(spans, span{first: v.id, features: slices.Concat(everywhere, v.features)})
		}
		spans[len(spans)-1].last = v.id
	}
	return spans
}

// extent gathers the spans for which something holds.
func extent(spans []span, holds func(span) bool) (verdict plans.Verdict, count int) {
	first := ""
	for i, s := range spans {
		if !holds(s) {
			first = ""
			continue
		}
		count++
		switch {
		case s.first == "":
			verdict.Head = i == len(spans)-1
			verdict.Earlier = verdict.Earlier || !verdict.Head
		case first == "":
			first = s.first
			verdict.Versions = append(verdict.Versions, versionRange(first, s.last))
		default:
			verdict.Versions[len(verdict.Versions)-1] = versionRange(first, s.last)
		}
	}
	if count == len(spans) {
		return plans.Verdict{}, count
	}
	return verdict, count
}

// byVersion gives one verdict for each kind of support that a reader has for some version.
func byVersion(reader compat.ReaderVerdict, spans []span) (verdicts []plans.Verdict) {
	for _, support := range compat.Supports {
		verdict, count := extent(spans, func(s span) bool { return reader.Only(s.features).Support == support })
		if count > 0 {
			verdict.Reader = reader.Reader
			verdict.Reads = string(support)
			verdicts = append(verdicts, verdict)
		}
	}
	return verdicts
}

// where says which versions have a feature, unless all do.
func where(feature string, spans []span) string {
	verdict, _ := extent(spans, func(s span) bool { return slices.Contains(s.features, feature) })
	return strings.TrimSuffix(", at "+verdict.Scope(), ", at ")
}
