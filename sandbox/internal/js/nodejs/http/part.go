// Package http is node:http and node:https. A client's request is a call through the grant named fetch, and a
// server's requests are invocations, so nothing here parses HTTP.
package http

import (
	"encoding/json"
	"net/http"
	"sync"

	"github.com/paddock-sandbox/paddock/sandbox/internal/js/realm"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/vm"
)

// Part is what this folder adds to a realm.
func Part() realm.Part {
	return realm.Part{Operations: map[string]vm.Native{"statusCodes": func(vm.Args) any { return statusCodes() }}}
}

var statusCodes = sync.OnceValue(func() string {
	// These are the ones that Node words otherwise than Go does, or that Go lacks.
	phrases := map[int]string{
		413: "Payload Too Large", 414: "URI Too Long", 416: "Range Not Satisfiable", 418: "I'm a Teapot", 509: "Bandwidth Limit Exceeded",
	}
	for status := 100; status < 600; status++ {
		if phrases[status] == "" && http.StatusText(status) != "" {
			phrases[status] = http.StatusText(status)
		}
	}
	text, _ := json.Marshal(phrases) // It has only strings.
	return string(text)
})
