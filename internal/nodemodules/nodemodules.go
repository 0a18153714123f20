// Package nodemodules lists the modules of Node that a handler can import. The bundler and the
// JavaScript engine both read it, so that what is bundled is what runs.
package nodemodules

import (
	"fmt"
	"slices"
	"strings"
)

// Offered gives their names, without "node:".
func Offered() []string { return []string{"buffer", "crypto", "process"} }

// Has reports whether an import's path, with or without "node:", names one of them.
func Has(path string) bool { return slices.Contains(Offered(), strings.TrimPrefix(path, "node:")) }

// Hint says what to do about another of Node's modules.
func Hint(path string) string {
	return fmt.Sprintf("Of Node's modules, only node:%s exist here. ", strings.Join(Offered(), ", node:")) +
		fmt.Sprintf("Use the web API, or a package built for browsers or workers, in place of %s.", path)
}
