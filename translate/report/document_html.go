package report

import (
	"embed"
	"html/template"
	"io"
	"sync"

	"github.com/xlate-tables/xlate/internal/terminal"
)

//go:embed document.html page.css matrix.html matrix.css
var pageFiles embed.FS

var documentPage = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("document.html").Funcs(template.FuncMap{
		"plain":   terminal.Plain,
		"counted": counted[int],
		"comma":   number[int],
		"next":    func(i int) int { return i + 1 },
		"column":  func(engine int) int { return engine + 2 }, // CSS counts from 1, and the table's name comes first
	}).ParseFS(pageFiles, "document.html", "page.css", "matrix.html", "matrix.css"))
})

// writeHTML writes one page that needs no other file and runs no script.
func (d *document) writeHTML(w io.Writer) error { return documentPage().Execute(w, d) }
