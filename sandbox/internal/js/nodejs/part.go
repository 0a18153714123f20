// Package nodejs is what packages expect of Node, built on the web API. Nothing in the web API may import it.
// Each module that package nodemodules offers is a file of that name, which exports `exported`.
package nodejs

import (
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/realm"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/vm"
)

// Part is what this folder adds to a realm.
func Part() realm.Part {
	return realm.Part{
		Globals: map[string]string{
			"nodejs/buffer":  "Buffer",
			"nodejs/process": "process",
		},
		Operations: map[string]vm.Native{
			"compareBytes": compareBytes, "indexOfBytes": indexOfBytes,
		},
	}
}
