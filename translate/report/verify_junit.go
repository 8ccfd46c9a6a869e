package report

import (
	"encoding/xml"
	"io"
	"strings"

	"github.com/xlate-tables/xlate/verify"
)

type junitSuite struct {
	XMLName    xml.Name        `xml:"testsuite"`
	Name       string          `xml:"name,attr"`
	Tests      int             `xml:"tests,attr"`
	Failures   int             `xml:"failures,attr"`
	Errors     int             `xml:"errors,attr"`
	Skipped    int             `xml:"skipped,attr"`
	Properties []junitProperty `xml:"properties>property"`
	Cases      []junitCase     `xml:"testcase"`
}

type junitProperty struct {
	Name  string `xml:"name,attr"`
	Value string `xml:"value,attr"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	Failure *junitMessage `xml:"failure"`
	Error   *junitMessage `xml:"error"`
	Skipped *junitMessage `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitMessage struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// verifyJUnit writes a suite for each result: one test for its verdict, and one
// for each version. A version that went unchecked with no excuse is an error,
// not a skip, so that CI does not show it green.
func verifyJUnit(w io.Writer, results ...*verify.Result) error {
	var document struct {
		XMLName xml.Name `xml:"testsuites"`
		Suites  []junitSuite
	}
	for _, result := range results {
		document.Suites = append(document.Suites, verification{result}.suite())
	}
	data, err := xml.MarshalIndent(document, "", "  ")
	if err == nil {
		_, err = io.WriteString(w, xml.Header+string(data)+"\n")
	}
	return err
}

func (v verification) suite() junitSuite {
	suite := junitSuite{Name: Plain(v.Source.Table)}
	for _, fact := range v.Facts() {
		suite.Properties = append(suite.Properties, junitProperty{strings.ToLower(fact.Label), Plain(fact.Text)})
	}
	var text strings.Builder
	_ = verifyText(&text, v.Result) // a builder never fails
	verdict, message := junitCase{Name: "verdict at depth " + string(v.Depth)}, &junitMessage{Plain(v.Headline()), text.String()}
	switch v.Verdict {
	case verify.Different:
		verdict.Failure = message
	case verify.Inconclusive:
		verdict.Error = message
	default:
		verdict.Output = text.String()
	}
	suite.add(verdict)
	for _, c := range v.versionCases() {
		suite.add(c)
	}
	return suite
}

func (v verification) versionCases() []junitCase {
	starting, uncompared := map[[2]string][]verify.Difference{}, map[[2]string]verify.Uncompared{}
	// A target's version is unique; a source's needs its time.
	key := func(source, time, target string) [2]string {
		if target != "" {
			return [2]string{target}
		}
		return [2]string{source, time}
	}
	for _, d := range v.Differences {
		k := key(d.Source, versionTime(d.SourceTime), d.Target)
		starting[k] = append(starting[k], d)
	}
	for _, u := range v.Uncompared {
		uncompared[key(u.Source, versionTime(u.SourceTime), u.Target)] = u
	}
	cases := make([]junitCase, len(v.Versions))
	for i, version := range v.Versions {
		c, k := &cases[i], key(version.Source, versionTime(version.SourceTime), version.Target)
		if c.Name = Plain("version " + version.Source + " at " + versionTime(version.SourceTime)); version.Source == "" {
			c.Name = Plain("target version " + version.Target)
		}
		switch u := uncompared[k]; {
		case version.Status == verify.Different:
			c.Failure = junitFailure(starting[k])
		case version.Status == verify.NotCompared && u.Excused:
			c.Skipped = &junitMessage{Message: Plain(u.Reason + ": " + u.Detail)}
		case version.Status == verify.NotCompared:
			c.Error = &junitMessage{Message: Plain(u.Reason + ": " + u.Detail)}
		}
	}
	return cases
}

func junitFailure(differences []verify.Difference) *junitMessage {
	if len(differences) == 0 {
		return &junitMessage{Message: "A difference that is reported at another version holds here too."}
	}
	var lines []string
	for _, d := range differences {
		lines = append(lines, Plain(d.Kind+": "+d.Detail))
		for _, fact := range explainDifference(d).Facts {
			lines = append(lines, Plain("  "+fact.Label+": "+fact.Text))
		}
	}
	return &junitMessage{lines[0], strings.Join(lines, "\n")}
}

func (s *junitSuite) add(c junitCase) {
	c.Class = s.Name
	s.Cases, s.Tests = append(s.Cases, c), s.Tests+1
	switch {
	case c.Failure != nil:
		s.Failures++
	case c.Error != nil:
		s.Errors++
	case c.Skipped != nil:
		s.Skipped++
	}
}
