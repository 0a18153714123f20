package js

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/paddock-sandbox/paddock/sandbox/internal/engine"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/bundle"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/web"
)

const (
	exportHint = "Write `export default (msg, ctx) => …`, or `export default { fetch(request, env, ctx) { … } }`, " +
		"or `export default { handle(msg, ctx) { … } }`."
	topLevelHint = "Move the call into the handler. A module's top level is also evaluated at deploy, so it has no grants."
	stuckHint    = "Look for a `new Promise` with a path that calls neither resolve nor reject, for a stream that is never closed, " +
		"or for a write that is awaited before anything reads."
	staleHint = "This mount has `reuse` on, and a ctx, timer, body or pending promise ends with the invocation that made it. " +
		"Keep only plain values in the module's variables."
	answerHint    = "Return a Response, { status, headers, body }, a string, bytes, nothing, or a value that JSON.stringify accepts."
	malformedHint = "The caller sent a JSON content type with a body that is not JSON. " +
		"To accept such a body, read msg.bytes, or catch the error from msg.body."
	bodyHint    = "Stream the body instead of holding it whole, or ask the operator for a higher materialized_body_bytes."
	networkHint = "The call was allowed, but the connection failed. Check the host and port, and catch the error to retry or to answer without it."
)

// hintFor words the fix for an exception of the guest's own.
func (r *run) hintFor(fault *engine.Fault, isError bool) string {
	if name, ok := strings.CutPrefix(fault.Text, "ReferenceError: "); ok {
		if name, ok := strings.CutSuffix(name, " is not defined"); ok {
			return missingGlobalHint(name)
		}
	}
	if path, ok := strings.CutPrefix(fault.Text, "Error: cannot require "); ok {
		return bundle.ImportHint(path)
	}
	at := engine.At(fault.Stack)
	switch {
	case r.evaluating && r.readEnv && (r.inv.Config != "" || len(r.inv.Secrets) > 0):
		return "The module read process.env, and threw" + at + ". Check that the mount's config and secrets have the names that it reads."
	case r.evaluating && r.readEnv:
		return "The module read process.env, which was empty, and threw" + at + ". Give its mount the config and secrets that it reads."
	case r.evaluating:
		return "The module threw" + at + ", before any handler was called."
	case !isError:
		return "The handler threw a value that is no Error" + at + ". To answer with an error status, return { status, body } instead."
	}
	if hint := mistakeHint(fault.Text, at, r.handler.takesRequest); hint != "" {
		return hint
	}
	return "Nothing caught the error thrown" + at + ". Correct its cause, or catch it and return a status of your own."
}

// mistakeHint knows the errors of common mistakes, and returns "" for any other.
func mistakeHint(text, at string, takesRequest bool) string {
	starts := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
	}
	if member, ok := strings.CutPrefix(text, "TypeError: Object has no member "); ok {
		return "What is called" + at + " is not a function. " + missingMethodHint(strings.Trim(member, "'"), takesRequest)
	}
	switch {
	case starts("TypeError: Value is not an object"):
		return "What is called" + at + " is not a function, or has lost its `this`. Check its name; docs/web-api.md lists what this runtime lacks."
	case starts("TypeError: Cannot read property", "TypeError: Value is not object coercible", "TypeError: Cannot convert undefined or null"):
		hint := "A value" + at + " is undefined or null. Check its name, look for a missing `await`, or use `?.`."
		if takesRequest {
			return hint + " A request's body is read with `await request.json()`, and env has only the mount's config and secrets."
		}
		return hint + " A request with no body has a msg.body of null."
	case starts("TypeError: Invalid URL", "TypeError: Failed to parse URL"):
		hint := "The URL" + at + " must be whole, with a scheme and a host."
		if !takesRequest {
			hint += " msg.url is only a path and query: write `new URL(msg.url, \"http://localhost\")`, or `export default { fetch }` to get a Request."
		}
		return hint
	case starts("SyntaxError: The body is not valid JSON"):
		return "The body read" + at + " is empty or is something else. Check its content type, and a reply's `ok`, first; text() shows what it is."
	case starts("TypeError: Body is unusable"):
		return "A body can be read once, and the one" + at + " was read before. Keep the first result, or call clone() before it."
	case starts("TypeError: Class constructor cannot be invoked"):
		return "The class" + at + " is called without `new`. A handler is a function or an object, so export an instance."
	case starts("ReferenceError: Cannot access a variable before initialization"):
		return "A variable is used" + at + " before its `let`, `const` or `class` has run. Declare it earlier."
	}
	return ""
}

func missingMethodHint(name string, takesRequest bool) string {
	switch name {
	case "json", "text", "arrayBuffer", "blob", "formData":
		if takesRequest {
			return "Look for a missing `await` before fetch."
		}
		return "Look for a missing `await` before fetch. msg and the reply of ctx.request have no such method: their `body` is parsed already."
	case "status", "send", "end", "setHeader", "writeHead":
		return "A handler gets no `res` to write to: it returns { status, headers, body } or a Response."
	case "unref", "ref":
		return "A timer's id is a number. Drop the call: timers left when the answer is complete do not run."
	case "createHash", "createHmac", "randomBytes":
		return "The global `crypto` is the web's. For Node's, write `import crypto from \"node:crypto\"`."
	case "get", "has":
		return "Look for a missing `await`. The headers of msg and of ctx.request's reply are plain objects: write headers[\"name\"]."
	case "set":
		return "Check its name. ctx.state has get, put, delete, swap and list."
	}
	return "Check its name, and look for a missing `await`; docs/web-api.md lists what this runtime lacks."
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
	case "React":
		instead = "JSX calls it. Import it, or set `jsx` and `jsxImportSource` in tsconfig.json"
	case "WebAssembly":
		instead = "deploy the .wasm file as a handler of its own, and call it through a prefix grant"
	case "Worker", "SharedArrayBuffer", "Atomics", "MessageChannel", "BroadcastChannel":
		instead = "a handler has one thread. Use promises, or call another mount through a prefix grant"
	case "msg", "ctx", "env", "request":
		instead = "it is a parameter of the handler, so declare it there and pass it on"
	default:
		for _, global := range web.Globals() {
			if len(name) > 3 && len(name) <= len(global)+1 && levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(global)) <= 1 {
				return fmt.Sprintf("`%s` is not declared, imported or global. Did you mean `%s`?", name, global)
			}
		}
		return fmt.Sprintf("`%s` is not declared, imported or global. Check its spelling; docs/web-api.md lists every global.", name)
	}
	return fmt.Sprintf("There is no global `%s` here: %s.", name, instead)
}

// timersHint is for a run that was interrupted. Sleeping takes no time, so waiting for ever looks like computing.
func timersHint(fired int) string {
	const many = 1000
	if fired < many {
		return ""
	}
	return fmt.Sprintf("Timers are virtual, and %d fired: look for an interval that is never cleared, or for polling that never ends.", fired)
}
