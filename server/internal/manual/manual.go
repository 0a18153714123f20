// Package manual serves the pages of docs/ as HTML, so that a tenant has the manual of the very server that it calls.
package manual

import (
	"bytes"
	"cmp"
	"embed"
	"net/http"
	"path"
	"strings"
	"time"

	"github.com/paddock-sandbox/paddock"
)

// The pages are rendered ahead, since every worker would pay for initializing a Markdown library.
//
//go:generate go -C ../../../tools run ./rendermanual ../docs ../server/internal/manual/gen

// Path is where the manual is served. The page docs/NAME.md is at Path + NAME, and as it was written at Path + NAME.md.
const Path = "/docs/"

const (
	indexPage = "README"
	policy    = "default-src 'none'; style-src 'self'; img-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)

//go:embed gen manual.css
var own embed.FS

var mediaTypes = map[string]string{
	"": "text/html; charset=utf-8", ".md": "text/plain; charset=utf-8", ".css": "text/css; charset=utf-8", ".png": "image/png",
}

func read(name string) ([]byte, error) {
	switch path.Ext(name) {
	case "":
		return own.ReadFile("gen/" + name + ".html")
	case ".css":
		return own.ReadFile(name)
	}
	return paddock.Files.ReadFile("docs/" + name)
}

// Handler serves the files below Path, and hands any other request to notFound.
func Handler(notFound http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name := cmp.Or(strings.TrimPrefix(r.URL.Path, Path), indexPage)
		content, err := read(name)
		if err != nil {
			notFound.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Content-Type", mediaTypes[path.Ext(name)])
		w.Header().Set("Content-Security-Policy", policy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
	})
}
