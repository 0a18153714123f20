package web

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/dop251/goja"

	"github.com/paddock-sandbox/paddock/sandbox/internal/js/vm"
)

// moduleOfGlobal says which module exports each global.
var moduleOfGlobal = sync.OnceValue(func() map[string]string {
	index := map[string]string{}
	for module, names := range map[string]string{
		hostModule:          "setTimeout clearTimeout setInterval clearInterval setImmediate clearImmediate queueMicrotask",
		"abort":             "AbortController AbortSignal",
		"base64":            "atob btoa",
		"blob":              "Blob File",
		"compression":       "CompressionStream DecompressionStream",
		"console":           "console",
		"crypto":            "crypto Crypto",
		"crypto-key":        "CryptoKey",
		"dom-exception":     "DOMException",
		"encoding":          "TextEncoder TextDecoder",
		"encoding-streams":  "TextEncoderStream TextDecoderStream",
		"events":            "Event EventTarget CustomEvent",
		"fetch":             "fetch",
		"form-data":         "FormData",
		"headers":           "Headers",
		"intl":              "Intl",
		"node-buffer":       "Buffer",
		"node-process":      "process",
		"queuing":           "ByteLengthQueuingStrategy CountQueuingStrategy",
		"readable-stream":   "ReadableStream ReadableStreamDefaultReader ReadableStreamDefaultController",
		"request":           "Request",
		"response":          "Response",
		"scope":             "self global navigator performance",
		"structured-clone":  "structuredClone",
		"subtle":            "SubtleCrypto",
		"transform-stream":  "TransformStream TransformStreamDefaultController",
		"url":               "URL",
		"url-search-params": "URLSearchParams",
		"weak-ref":          "WeakRef",
		"writable-stream":   "WritableStream WritableStreamDefaultWriter WritableStreamDefaultController",
	} {
		for name := range strings.FieldsSeq(names) {
			index[name] = module
		}
	}
	return index
})

// Globals lists the globals that this package adds to the language's.
func Globals() []string { return slices.Sorted(maps.Keys(moduleOfGlobal())) }

// lazyGlobals is the prototype of the global object, and so costs a realm the same however many
// globals there are. On first use, a global moves to the global object itself.
type lazyGlobals struct {
	vm.Sealed
	realm *Realm
	// made has nil for a global that has moved, and the value of one that cannot: the global object is frozen.
	made map[string]goja.Value
}

// Has moves the global too, since goja assigns only to a global that is the global object's own.
func (g *lazyGlobals) Has(name string) bool { return g.Get(name) != nil }

func (g *lazyGlobals) Get(name string) goja.Value {
	value, made := g.made[name]
	if made || moduleOfGlobal()[name] == "" {
		return value
	}
	value = g.realm.global(name)
	if g.made == nil {
		g.made = map[string]goja.Value{}
	}
	g.made[name] = nil
	if g.realm.vm.GlobalObject().DefineDataProperty(name, value, goja.FLAG_TRUE, goja.FLAG_TRUE, goja.FLAG_FALSE) != nil {
		g.made[name] = value
	}
	return value
}

func (r *Realm) global(name string) goja.Value {
	module := moduleOfGlobal()[name]
	switch {
	case name == "URL" && !r.Loaded(module):
		return r.newClass(module, &lightClass{name: name, construct: (*Realm).newURL})
	case name == "Response" && !r.Loaded(module):
		return r.newClass(module, &lightClass{name: name, construct: (*Realm).newTextResponse})
	}
	return r.Export(module, name)
}

// PatchesFor lists the modules that mend goja's builtins for a script. A builtin's property cannot
// be added on first use, so each patch is applied only to scripts that name what it adds.
func PatchesFor(script string) []string {
	var modules []string
	for _, patch := range []struct{ module, words string }{
		{"patch-error", "captureStackTrace stackTraceLimit"},
		{"patch-array", "fromAsync"},
		{"patch-locale", "toLocale localeCompare"},
		{"patch-dispose", "Symbol.dispose Symbol.asyncDispose"},
	} {
		if slices.ContainsFunc(strings.Fields(patch.words), func(word string) bool { return strings.Contains(script, word) }) {
			modules = append(modules, patch.module)
		}
	}
	return modules
}
