package report

import (
	_ "embed"
	"html/template"
	"io"
	"sync"

	"github.com/xlate-tables/xlate/verify"
)

//go:embed verify.html
var verifyPageText string

var verifyPage = sync.OnceValue(func() *template.Template {
	page := template.Must(template.New("verify").Funcs(template.FuncMap{
		"plain": Plain, "time": versionTime, "counted": counted[int], "counted64": counted[int64],
	}).Parse(verifyPageText))
	return template.Must(page.ParseFS(pageFiles, "page.css"))
})

// verifyHTML writes a verify result as one page that needs no other file and runs no script.
func verifyHTML(w io.Writer, result *verify.Result) error {
	v := verification{result}
	shown, more := v.Explained(len(v.Differences))
	return verifyPage().Execute(w, struct {
		verification
		Shown     []explained
		More      int
		Stretches []stretch
	}{v, shown, more, stretchesOf(v.Versions)})
}

// stretch is consecutive versions with one status, which the same tables have.
type stretch struct {
	Status             verify.Verdict
	InSource, InTarget bool
	Count              int
	// First and Last are the versions shown. Folded counts those between.
	First, Last []verify.Version
	Folded      int
}

func stretchesOf(versions []verify.Version) []stretch {
	const shownWhole, shownAtEachEnd = 200, 5
	var stretches []stretch
	for i, v := range versions {
		n := len(stretches) - 1
		if n < 0 || stretches[n].Status != v.Status || stretches[n].InSource != (v.Source != "") || stretches[n].InTarget != (v.Target != "") {
			stretches, n = append(stretches, stretch{Status: v.Status, InSource: v.Source != "", InTarget: v.Target != ""}), n+1
		}
		s := &stretches[n]
		s.Count++
		s.First = versions[i+1-s.Count : i+1]
		if len(versions) > shownWhole && s.Count > 3*shownAtEachEnd {
			s.First, s.Last, s.Folded = s.First[:shownAtEachEnd], s.First[s.Count-shownAtEachEnd:], s.Count-2*shownAtEachEnd
		}
	}
	return stretches
}
