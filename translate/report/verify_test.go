package report_test

import (
	"encoding/xml"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/html"

	"github.com/xlate-tables/xlate/translate/report"
	"github.com/xlate-tables/xlate/verify"
)

// mixedResult has an identical, a different, an unreadable and a lagging
// version. Every text that a table controls is set to text.
func mixedResult(text string) *verify.Result {
	at := time.Date(2026, 3, 12, 14, 2, 0, 0, time.UTC)
	return &verify.Result{
		Verdict: verify.Different, Depth: verify.Rows, Scope: "all", Alignment: "stamps", VersionsCompared: 2,
		Source: verify.Table{Table: text, Format: "delta", Versions: 4}, Target: verify.Table{Table: text, Format: "iceberg", Versions: 3},
		Differences: []verify.Difference{{
			Source: "1", SourceTime: at, Target: "11", Kind: "deletes", Detail: text, File: text, Files: 3, Column: text,
			SourceValue: text, TargetValue: text, Rows: 1200, Samples: []string{text},
		}},
		Uncompared: []verify.Uncompared{
			{Source: "2", SourceTime: at, Target: "12", Reason: "unreadable", Detail: text},
			{Source: "3", SourceTime: at, Reason: "lag", Detail: text, Excused: true},
		},
		Accepted: []verify.Note{{Code: "type-changed", Message: text}}, Notes: []verify.Note{{Code: text, Message: text}},
		Versions: []verify.Version{
			{
				Source:          "0",
				SourceTime:      at,
				SourceAuthor:    text,
				Target:          "10",
				TargetAuthor:    text,
				TargetOperation: text,
				Status:          verify.Identical,
			},
			{Source: "1", SourceTime: at, Target: "11", Status: verify.Different},
			{Source: "2", SourceTime: at, Target: "12", Status: verify.NotCompared},
			{Source: "3", SourceTime: at, Status: verify.NotCompared},
		},
	}
}

func renderVerify(t *testing.T, result *verify.Result, format report.Format) string {
	t.Helper()
	var out strings.Builder
	if err := report.Verify(&out, result, format); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestEveryVerifyReportStatesDepthCoverageAndCause(t *testing.T) {
	for _, format := range []report.Format{report.Text, report.Markdown, report.HTML, report.JUnit} {
		out := renderVerify(t, mixedResult("plain"), format)
		for _, want := range []string{
			"rows: metadata, footers, and every row", "2 versions compared, 2 not", "The first difference is at source version 1.",
			"2026-03-12T14:02:00.000Z", "and 2 other files like it", "1,200 rows", "unreadable", "Accepted by the plan",
		} {
			if !strings.Contains(out, want) {
				t.Errorf("%s lacks %q:\n%s", format, want, out)
			}
		}
	}
}

func TestTableTextStaysTextInVerifyReports(t *testing.T) {
	result := mixedResult("\x1b[2J\u202e\n# <script>alert(1)</script> [a](https://example.com) @team | `x` ]]>")
	for format, forbidden := range map[report.Format][]string{
		"text": {"\n# "}, "junit": {"<script>", "]]>"}, "html": {"<script>"},
		"markdown": {"<script>", "\n# ", "[a]", "https://", "@team", " | `"},
	} {
		out := renderVerify(t, result, format)
		for _, text := range append(forbidden, "\x1b", "\u202e") {
			if strings.Contains(out, text) {
				t.Errorf("%s lets %q through", format, text)
			}
		}
	}
}

func TestVerifyJUnitTellsFailureFromErrorAndSkip(t *testing.T) {
	var document struct {
		Suite struct {
			Tests    int `xml:"tests,attr"`
			Failures int `xml:"failures,attr"`
			Errors   int `xml:"errors,attr"`
			Skipped  int `xml:"skipped,attr"`
			Cases    []struct {
				Failure string `xml:"failure"`
			} `xml:"testcase"`
		} `xml:"testsuite"`
	}
	if err := xml.Unmarshal([]byte(renderVerify(t, mixedResult("a<b"), "junit")), &document); err != nil {
		t.Fatal(err)
	}
	s := document.Suite
	if s.Tests != 5 || s.Failures != 2 || s.Errors != 1 || s.Skipped != 1 || !strings.HasPrefix(s.Cases[2].Failure, "deletes: a<b") {
		t.Errorf("got %+v", s)
	}
	nothing := renderVerify(t, &verify.Result{Verdict: verify.Inconclusive}, "junit")
	if !strings.Contains(nothing, `errors="1"`) {
		t.Errorf("comparing nothing shows green:\n%s", nothing)
	}
}

func TestTheVerifyPageIsSelfContainedAndFoldsLongHistories(t *testing.T) {
	result := mixedResult("plain")
	for i := range 10_000 {
		result.Versions = append(
			result.Versions,
			verify.Version{Source: strconv.Itoa(i), Target: strconv.Itoa(i), Status: verify.Identical},
		)
	}
	out := renderVerify(t, result, "html")
	page, err := html.Parse(strings.NewReader(out))
	if err != nil {
		t.Fatal(err)
	}
	rows := 0
	for node := range page.Descendants() {
		if node.Type == html.ElementNode && node.Data == "tr" {
			rows++
		}
		for _, attribute := range node.Attr {
			if attribute.Key == "src" || attribute.Key == "href" && !strings.HasPrefix(attribute.Val, "#") {
				t.Errorf("the page refers to %s", attribute.Val)
			}
		}
	}
	if rows != 16 || !strings.Contains(out, "9,990 more versions, all identical") || strings.Contains(out, "ZgotmplZ") {
		t.Errorf("the page has %d rows:\n%s", rows, out)
	}
}
