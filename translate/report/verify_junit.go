package report

import (
	"strings"
	"time"

	"github.com/xlate-tables/xlate/internal/terminal"
	"github.com/xlate-tables/xlate/verify"
)

// verifySuite has one test for the verdict, and one for each version.
func verifySuite(result *verify.Result) junitSuite {
	suite := newSuite(result.Source.Table, verifyFacts(result))
	verdict := junitCase{Name: "verdict at depth " + string(result.Depth)}
	message := &junitMessage{terminal.Plain(verifyHeadline(result)), verifyDocument(result, Text).text()}
	switch result.Verdict {
	case verify.Different:
		verdict.Failure = message
	case verify.Inconclusive:
		verdict.Error = message
	default:
		verdict.Output = message.Text
	}
	suite.add(verdict)
	for _, c := range versionCases(result) {
		suite.add(c)
	}
	return suite
}

type versionKey struct{ source, time, target string }

// keyOf prefers the target's version, which is unique. A source's needs its time.
func keyOf(source string, at time.Time, target string) versionKey {
	if target != "" {
		return versionKey{target: target}
	}
	return versionKey{source: source, time: versionTime(at)}
}

// versionCases makes a version that went unchecked with no excuse an error,
// not a skip, so that CI does not show it green.
func versionCases(result *verify.Result) []junitCase {
	starting := map[versionKey][]verify.Difference{}
	for _, d := range result.Differences {
		key := keyOf(d.Source, d.SourceTime, d.Target)
		starting[key] = append(starting[key], d)
	}
	uncompared := map[versionKey]verify.Uncompared{}
	for _, u := range result.Uncompared {
		uncompared[keyOf(u.Source, u.SourceTime, u.Target)] = u
	}
	var cases []junitCase
	for _, version := range result.Versions {
		name := "version " + version.Source + " at " + versionTime(version.SourceTime)
		if version.Source == "" {
			name = "target version " + version.Target
		}
		c := junitCase{Name: terminal.Plain(name)}
		key := keyOf(version.Source, version.SourceTime, version.Target)
		switch u := uncompared[key]; {
		case version.Status == verify.Different:
			c.Failure = junitFailure(starting[key])
		case version.Status == verify.NotCompared && u.Excused:
			c.Skipped = &junitMessage{Message: terminal.Plain(u.Reason + ": " + u.Detail)}
		case version.Status == verify.NotCompared:
			c.Error = &junitMessage{Message: terminal.Plain(u.Reason + ": " + u.Detail)}
		}
		cases = append(cases, c)
	}
	return cases
}

func junitFailure(differences []verify.Difference) *junitMessage {
	if len(differences) == 0 {
		return &junitMessage{Message: "A difference that is reported at another version holds here too."}
	}
	var lines []string
	for _, d := range differences {
		lines = append(lines, terminal.Plain(d.Kind+": "+d.Detail))
		for _, f := range differenceFacts(d) {
			lines = append(lines, terminal.Plain("  "+f.Label+": "+f.Text))
		}
	}
	return &junitMessage{lines[0], strings.Join(lines, "\n")}
}
