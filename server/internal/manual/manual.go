// Package manual serves the pages of docs/ as HTML, so that a tenant has the manual of the very server that it calls.
package manual

import (
	"bytes"
	"cmp"
	_ "embed" // for the page and its style
	"html/template"
	"net/http"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/paddock-sandbox/paddock"
)

// Path is where the manual is served. The page docs/NAME.md is at Path + NAME, and as it was written at Path + NAME.md.
const Path = "/docs/"

const (
	indexPage = "README"
	policy    = "default-src 'none'; style-src 'self'; img-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)

var (
	//go:embed page.html
	frame string
	//go:embed manual.css
	style []byte
)

var mediaTypes = map[string]string{
	"": "text/html; charset=utf-8", ".md": "text/plain; charset=utf-8", ".css": "text/css; charset=utf-8", ".png": "image/png",
}

// files renders all pages on first use. Nothing in it can fail, since it reads only what is embedded.
var files = sync.OnceValue(func() map[string][]byte {
	page := template.Must(template.New("").Parse(frame))
	served := map[string][]byte{"manual.css": style}
	entries, _ := paddock.Files.ReadDir("docs")
	for _, entry := range entries {
		content, _ := paddock.Files.ReadFile("docs/" + entry.Name())
		served[entry.Name()] = content
		if name, isPage := strings.CutSuffix(entry.Name(), ".md"); isPage {
			var html bytes.Buffer
			_ = page.Execute(&html, render(content))
			served[name] = html.Bytes()
		}
	}
	return served
})

// Handler serves the files below Path, and hands any other request to notFound.
func Handler(notFound http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name := cmp.Or(strings.TrimPrefix(r.URL.Path, Path), indexPage)
		content, found := files()[name]
		if !found {
			notFound.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Content-Type", mediaTypes[path.Ext(name)])
		w.Header().Set("Content-Security-Policy", policy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
	})
}
