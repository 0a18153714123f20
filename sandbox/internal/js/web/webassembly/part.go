// Package webassembly is the JavaScript interface to WebAssembly, on wazero's compiler. Memories are
// on Go's heap, so they are counted and collected like any other value. It knows nothing of WASI.
package webassembly

import (
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/realm"
)

// Part is what this folder adds to a realm.
func Part() realm.Part {
	return realm.Part{
		Globals:    map[string]string{"webassembly/namespace": "WebAssembly"},
		Operations: operations(),
	}
}
