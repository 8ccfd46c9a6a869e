package report

import (
	"embed"
	"html/template"
	"io"
	"sync"

	"github.com/dustin/go-humanize"
)

//go:embed document.html page.css
var pageFiles embed.FS

var documentPage = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("document.html").Funcs(template.FuncMap{
		"plain": Plain, "counted": counted[int], "next": func(i int) int { return i + 1 },
		"comma": func(n int) string { return humanize.Comma(int64(n)) },
	}).ParseFS(pageFiles, "document.html", "page.css"))
})

// writeHTML writes one page that needs no other file and runs no script.
func (d *document) writeHTML(w io.Writer) error { return documentPage().Execute(w, d) }
