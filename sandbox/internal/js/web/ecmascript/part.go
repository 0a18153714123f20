// Package ecmascript is what the language has on V8 and lacks on goja, as far as a library can supply it.
// What needs a change of syntax is in package script.
package ecmascript

import (
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/realm"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/vm"
)

// Part is what this folder adds to a realm.
func Part() realm.Part {
	regExpStatics := []string{"RegExp.$", "RegExp[", "RegExp.input", "RegExp.lastM", "RegExp.lastP", "RegExp.left", "RegExp.right"}
	return realm.Part{
		Globals: map[string]string{
			"ecmascript/weak-ref": "WeakRef FinalizationRegistry",
		},
		Operations: map[string]vm.Native{
			"newMatcher": newMatcher, "matchIndices": matchIndices,
		},
		Patches: []realm.Patch{
			{Install: mendIndirectEval, Words: []string{"eval"}},
			{Install: mendFunction, Words: []string{"Function", ").constructor"}},
			{Install: mendHiddenConstructors, Words: []string{"AsyncFunction", "GeneratorFunction", ").constructor"}},
			{Install: mendInstanceOf, Words: []string{"Proxy"}},
			{Install: mendJSON, Words: []string{"JSON.parse", "= JSON"}},
			{Install: mendDescriptors, Words: []string{"getOwnPropertyDescriptors"}},
			{Install: mendDates, Words: []string{"Date.parse", "new Date("}},
			{Install: mendShift, Words: []string{"shift"}},
			{Install: mendExec, Words: append([]string{"exec", "test", "matchAll"}, regExpStatics...)},
			{Module: "ecmascript/patch-regexp-statics", Words: regExpStatics},
			{Module: "ecmascript/patch-error", Words: []string{"captureStackTrace", "stackTraceLimit"}},
			{Module: "ecmascript/patch-array", Words: []string{"fromAsync"}},
			{Module: "ecmascript/patch-dispose", Words: []string{"Symbol.dispose", "Symbol.asyncDispose"}},
		},
	}
}
