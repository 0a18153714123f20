// Package nodemodules lists the modules that a handler can import from the engine itself. The bundler and
// the JavaScript engine both read it, so that what is bundled is what runs.
package nodemodules

import (
	"fmt"
	"slices"
	"strings"
)

const (
	// Globals is the import that gives a bundle Node's globals. It has no exports.
	Globals = "paddock:node"
	// Sockets is the one module of Cloudflare Workers that exists here.
	Sockets = "cloudflare:sockets"
)

var offered = []string{
	"assert", "assert/strict", "async_hooks", "buffer", "child_process", "cluster", "console", "constants", "crypto", "dgram",
	"diagnostics_channel", "dns", "dns/promises", "domain", "events", "fs", "fs/promises", "http", "http2", "https", "inspector",
	"inspector/promises", "module", "net", "os", "path", "path/posix", "path/win32", "perf_hooks", "process", "punycode",
	"querystring", "readline", "readline/promises", "repl", "stream", "stream/consumers", "stream/promises", "stream/web",
	"string_decoder", "sys", "timers", "timers/promises", "tls", "trace_events", "tty", "url", "util", "util/types", "v8", "vm",
	"wasi", "worker_threads", "zlib",
}

// Offered gives the names of Node's modules, without "node:".
func Offered() []string { return slices.Clone(offered) }

// Has reports whether an import's path names one of Node's modules, with or without "node:", or one of the two above.
func Has(path string) bool {
	return path == Globals || path == Sockets || slices.Contains(offered, strings.TrimPrefix(path, "node:"))
}

// Hint says what to do about another path that starts with "node:".
func Hint(path string) string {
	return fmt.Sprintf("There is no %s here: the manual at /docs/node lists the modules that exist. "+
		"Check the name, or use a package in its place.", path)
}
