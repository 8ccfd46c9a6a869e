package report

import (
	_ "embed" // for the page
	"html/template"
	"sync"
)

//go:embed fleet.html
var fleetPageText string

// fleetPage needs no other file and runs no script.
var fleetPage = sync.OnceValue(func() *template.Template {
	page := template.Must(template.New("fleet").Funcs(template.FuncMap{"plain": Plain}).Parse(fleetPageText))
	return template.Must(page.ParseFS(pageFiles, "page.css"))
})
