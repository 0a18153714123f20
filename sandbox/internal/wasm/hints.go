package wasm

import (
	"slices"
	"strings"

	"github.com/paddock-sandbox/paddock/sandbox/internal/engine"
)

func trapHint(cause string, stack []engine.Place) string {
	hint := "Look at the code" + engine.At(stack) + "."
	switch {
	case strings.Contains(cause, "unreachable"):
		hint = "That is how a panic, an abort or a failed assertion ends. " + hint
	case strings.Contains(cause, "out of bounds"):
		hint = "Look for a bad pointer or index" + engine.At(stack) + ", or for recursion that overran the guest's own stack."
	}
	if !slices.ContainsFunc(stack, engine.Place.IsOwn) {
		hint += " Build with debug information (-g) to see lines in the stack."
	}
	return hint
}

// missingHint is for a guest whose last words show that it wanted a socket or a file. Otherwise it is "".
func missingHint(stderr []string) string {
	said := func(words ...string) bool {
		text := strings.Join(stderr, "\n")
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) })
	}
	switch {
	case said("net.(*TCPListener).Accept"):
		return "A guest has no sockets to listen on. It answers one request and exits: in Go, call guest.Serve or cgi.Serve."
	case said("dial tcp") && !said("network failure"):
		return `A guest has no sockets. Call out through a grant: in Go, with guest.Grant("fetch").Client().`
	case said("Bad file number", "Capabilities insufficient", "pre-opened file descriptor"):
		return "A guest has no files. Embed the data in the module, or keep it in the mount's config or state."
	}
	return ""
}
