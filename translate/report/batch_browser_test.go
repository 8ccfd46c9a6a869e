package report

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

// An outer page clicks the filters in turn, and counts what is left in view.
const filteringPage = `<!doctype html><body onload="const page = frames[0].document, root = page.documentElement;
const shown = selector => [...page.querySelectorAll(selector)].filter(element => element.offsetHeight > 0).length;
document.body.textContent = JSON.stringify(
  ['engines-all', 'engine-0', 'reads', 'reads-not', 'reads-repaired', 'engine-1', 'engines-all'].map(id => {
    page.getElementById(id).click();
    return {Rows: shown('.matrix tbody tr'), Engines: shown('th.engine'), Overflow: root.scrollWidth - root.clientWidth};
  }))"><iframe src="/batch" width="360"></iframe>`

func TestABatchsPageFiltersInABrowser(t *testing.T) {
	report := engineBatch(30, hostileText+strings.Repeat("W", 100))
	report.Tables = report.Tables[:len(report.Tables)-2]
	type view struct{ Rows, Engines, Overflow int }
	var got []view
	err := json.Unmarshal([]byte(bodyInBrowser(t, map[string]string{"/": filteringPage, "/batch": showBatch(t, report, HTML)})), &got)
	want := []view{{28, 2, 0}, {28, 1, 0}, {10, 1, 0}, {18, 1, 0}, {9, 1, 0}, {9, 1, 0}, {28, 2, 0}}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, want %v: %v", got, want, err)
	}
}
