// This handler is about 10 MB as Wasm, as one that links net/http's client is.
package main

import (
	"fmt"
	"net/http"

	"github.com/paddock-sandbox/paddock/sdk/guest"
)

func main() {
	guest.Serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if url := r.URL.Query().Get("url"); url != "" {
			_, _ = guest.Grant("fetch").Client().Head(url)
		}
		_, _ = fmt.Fprint(w, "Hello, world")
	}))
}
