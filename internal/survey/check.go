package survey

import "github.com/xlate-tables/xlate/internal/history"

// CheckSchemas reports, on every kept version, the issues of its schema.
// It calls check once for each run of versions that share a schema.
func (s *Survey) CheckSchemas(check func(*history.Schema) []history.Issue) {
	sameSchema := func(a, b *Version) bool { return a.Schema == b.Schema }
	s.checkRuns(sameSchema, func(v *Version) []history.Issue { return check(v.Schema) })
}

// CheckVersions reports, on every kept version, the issues that check finds.
// It calls check once for each run of versions that share a schema and a Live.
func (s *Survey) CheckVersions(check func(*Version) []history.Issue) {
	s.checkRuns(func(a, b *Version) bool { return a.Schema == b.Schema && a.Live == b.Live }, check)
}

// checkRuns checks the first of each run of alike versions, and reports its issues on the whole run.
func (s *Survey) checkRuns(alike func(a, b *Version) bool, check func(*Version) []history.Issue) {
	var first *Version
	var issues []history.Issue
	for _, v := range s.Kept() {
		if first == nil || !alike(first, v) {
			first = v
			issues = check(v)
		}
		v.Issues = append(v.Issues, issues...)
	}
}

// CheckLayouts reports, on every kept version, the issues of its live layouts.
// It calls check once for each pair of schema and layout, with the first version that has the pair.
func (s *Survey) CheckLayouts(check func(*Version, Example[*history.Layout]) []history.Issue) {
	type pair struct {
		schema *history.Schema
		layout *history.Layout
	}
	cache := map[pair][]history.Issue{}
	for _, v := range s.Kept() {
		for _, example := range v.Live.Layouts {
			key := pair{v.Schema, example.Fact}
			issues, cached := cache[key]
			if !cached {
				issues = check(v, example)
				cache[key] = issues
			}
			v.Issues = append(v.Issues, issues...)
		}
	}
}
