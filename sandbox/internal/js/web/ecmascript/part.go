// Package ecmascript is what the language has on V8 and lacks on goja, as far as a library can supply it.
// What needs a change of syntax is in package script.
package ecmascript

import (
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/realm"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/vm"
)

// Part is what this folder adds to a realm.
func Part() realm.Part {
	return realm.Part{
		Globals: map[string]string{
			"ecmascript/weak-ref": "WeakRef",
		},
		Operations: map[string]vm.Native{
			"newMatcher": newMatcher, "matchIndices": matchIndices,
		},
		Patches: []realm.Patch{
			{Module: "ecmascript/patch-error", Words: []string{"captureStackTrace", "stackTraceLimit"}},
			{Module: "ecmascript/patch-array", Words: []string{"fromAsync"}},
			{Module: "ecmascript/patch-dispose", Words: []string{"Symbol.dispose", "Symbol.asyncDispose"}},
		},
	}
}
