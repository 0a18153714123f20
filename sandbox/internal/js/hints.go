package js

import (
	"fmt"
	"strings"

	"github.com/paddock-sandbox/paddock/sandbox/internal/wire"
)

const (
	exportHint = "Write `export default (msg, ctx) => …`, or `export default { fetch(request, env, ctx) { … } }`, " +
		"or `export default { handle(msg, ctx) { … } }`."
	topLevelHint = "Move the call into the handler. A module's top level is also evaluated at deploy, so it has no grants."
	stuckHint    = "No timer is set and no call is in flight, so nothing is left to settle it. " +
		"Look for a `new Promise` with a path that calls neither resolve nor reject, or for a stream that is never closed."
	staleHint = "This mount has `reuse` on, and a ctx, timer, body or pending promise ends with the invocation that made it. " +
		"Keep only plain values in the module's variables."
	answerHint    = "Return a Response, { status, headers, body }, a string, bytes, nothing, or a value that JSON.stringify accepts."
	malformedHint = "The caller sent a JSON content type with a body that is not JSON. " +
		"To accept such a body, read msg.bytes, or catch the error from msg.body."
	bodyHint        = "Stream the body instead of holding it whole, or ask the operator for a higher materialized_body_bytes."
	networkHint     = "The call was allowed, but the connection failed. Check the host and port, and catch the error to retry or to answer without it."
	environmentHint = "If the module needs its mount's config or secrets at top level, deploy it with skipEvaluation " +
		"(`paddock deploy --mount` does), or read them inside the handler."
)

// hintFor words the fix for an exception of the guest's own.
func (r *run) hintFor(fault *wire.Fault, isError bool) string {
	if name, ok := strings.CutPrefix(fault.Text, "ReferenceError: "); ok {
		if name, ok := strings.CutSuffix(name, " is not defined"); ok {
			return missingGlobalHint(name)
		}
	}
	at := ""
	if len(fault.Stack) > 0 {
		at = fmt.Sprintf(" at %s:%d", fault.Stack[0].File, fault.Stack[0].Line)
	}
	switch {
	case r.evaluating && r.readEnv && (r.inv.Config != "" || len(r.inv.Secrets) > 0):
		return "The module read process.env, and threw" + at + ". Check that the mount's config and secrets have the names that it reads."
	case r.evaluating && r.readEnv:
		return "The module read process.env, which was empty, and threw" + at + ". " + environmentHint
	case r.evaluating:
		return "The module threw" + at + ", before any handler was called. " + environmentHint
	case !isError:
		return "The handler threw a value that is no Error" + at + ". To answer with an error status, return { status, body } instead."
	case strings.HasPrefix(fault.Text, "TypeError: Object has no member"), strings.HasPrefix(fault.Text, "TypeError: Value is not an object"):
		return "What is called" + at + " is not a function. Check its name; docs/web-api.md lists what this runtime lacks."
	case strings.HasPrefix(fault.Text, "TypeError: Cannot read property"):
		return "A value" + at + " is undefined or null. Check it first, or use `?.`. A request with no body has a msg.body of null."
	}
	return "Nothing caught the error thrown" + at + ". Correct its cause, or catch it and return a status of your own."
}

func missingGlobalHint(name string) string {
	var instead string
	switch name {
	case "window", "document", "location", "history", "alert", "DOMParser", "HTMLElement":
		instead = "a handler runs on a server, with no page. Use globalThis, or a package that needs no DOM"
	case "localStorage", "sessionStorage", "indexedDB", "caches":
		instead = "keep data in ctx.state"
	case "XMLHttpRequest", "EventSource", "WebSocket":
		instead = "use fetch, whose replies can be read as streams"
	case "require", "module", "exports":
		instead = "write import and export, and deploy with `paddock deploy`, which bundles imports"
	case "__dirname", "__filename":
		instead = "a handler has no files. Import the data, so that `paddock deploy` bundles it"
	case "addEventListener", "Deno", "Bun":
		instead = "write `export default { fetch(request, env, ctx) { … } }`, and read settings from env"
	case "WebAssembly":
		instead = "deploy the .wasm file as a handler of its own, and call it through a prefix grant"
	case "Worker", "SharedArrayBuffer", "Atomics", "MessageChannel", "BroadcastChannel":
		instead = "a handler has one thread. Use promises, or call another mount through a prefix grant"
	case "msg", "ctx", "env", "request":
		instead = "it is a parameter of the handler, so declare it there and pass it on"
	default:
		return fmt.Sprintf("`%s` is not declared, imported or global. Check its spelling; docs/web-api.md lists every global.", name)
	}
	return fmt.Sprintf("There is no global `%s` here: %s.", name, instead)
}

func recursionHint(frames []wire.Frame) string {
	if len(frames) == 0 {
		return "The calls went too deep. Look for recursion without a base case, or for a value that contains itself."
	}
	return fmt.Sprintf("The calls at %s:%d went too deep. Look for recursion without a base case, or turn it into a loop.", frames[0].File, frames[0].Line)
}
