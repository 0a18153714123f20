// Package console serves the web console. The page is a client of the public API like any other:
// nothing here knows of tokens or tenants.
package console

import (
	"bytes"
	"embed"
	"net/http"
	"path"
	"strings"
	"sync"
	"time"
)

// Path is where the console is served.
const Path = "/console/"

//go:embed app
var app embed.FS

// Trusted Types make the browser refuse any string as HTML, so tenants' text cannot become markup.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

var mediaTypes = map[string]string{
	".html": "text/html; charset=utf-8", ".css": "text/css; charset=utf-8",
	".js": "text/javascript; charset=utf-8", ".svg": "image/svg+xml",
}

// files bundles the sources on first use, so that no build step needs Node.
var files = sync.OnceValue(func() map[string][]byte {
	served := map[string][]byte{"main.js": bundle("main.ts"), "main.css": bundle("styles/main.css")}
	for _, name := range []string{"index.html", "logo.svg"} {
		served[name], _ = app.ReadFile("app/" + name)
	}
	return served
})

// Handler serves the files below Path, and hands any other request to notFound.
func Handler(notFound http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name := strings.TrimPrefix(r.URL.Path, Path)
		if name == "" {
			name = "index.html"
		}
		content, found := files()[name]
		if !found {
			notFound.ServeHTTP(w, r)
			return
		}
		for header, value := range map[string]string{
			"Content-Type": mediaTypes[path.Ext(name)], "Content-Security-Policy": policy,
			"X-Content-Type-Options": "nosniff", "Referrer-Policy": "no-referrer", "Cache-Control": "no-cache",
		} {
			w.Header().Set(header, value)
		}
		http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
	})
}
