package js

import (
	"errors"

	"github.com/dop251/goja"

	"github.com/paddock-sandbox/paddock/internal/severity"
	"github.com/paddock-sandbox/paddock/sandbox/internal/engine"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/vm"
)

var (
	contextKeys = []string{"config", "secrets", "traceId", "log", "request", "fetcher", "state", "waitUntil"}
	stateKeys   = []string{"get", "put", "delete", "swap", "list"}
)

// newContext makes ctx. All that it can do is bound to this run, so a kept one is powerless.
func (r *run) newContext() goja.Value {
	config, secrets, traceID := r.inv.Config, r.inv.Secrets, r.inv.TraceID
	return r.vm.NewLazy(contextKeys, func(key string) any {
		switch key {
		case "config":
			return r.parseConfig(config)
		case "secrets":
			return r.withSecrets(r.vm.NewObject(), secrets)
		case "traceId":
			return traceID
		case "log":
			return r.vm.Func(key, r.log)
		case "request":
			return r.vm.Func(key, r.request)
		case "fetcher":
			return r.vm.Func(key, func(a vm.Args) any {
				return r.realm.Call("fetch", "newFetcher", r.vm.ToValue(a.String(0)), r.vm.NewHandle(r))
			})
		case "state":
			return r.vm.NewLazy(stateKeys, func(verb string) any {
				return r.vm.Func(verb, func(a vm.Args) any { return r.state(verb, a) })
			})
		}
		return r.vm.Func(key, r.waitUntil)
	})
}

// newEnv makes the env of a fetch handler: the mount's config and secrets.
func (r *run) newEnv() goja.Value { return r.withSecrets(r.parseConfig(r.inv.Config), r.inv.Secrets) }

func (in *instance) parseConfig(config string) *goja.Object {
	if config == "" || config == "{}" {
		return in.vm.NewObject()
	}
	json := in.vm.Get("JSON").ToObject(in.vm.Runtime)
	return in.vm.Call(json.Get("parse"), json, in.vm.ToValue(config)).ToObject(in.vm.Runtime)
}

func (in *instance) withSecrets(object *goja.Object, secrets []engine.Field) goja.Value {
	for _, secret := range secrets {
		vm.Define(object, secret.Name, in.vm.ToValue(secret.Value))
	}
	return object
}

func (r *run) log(a vm.Args) any {
	r.requireCurrent("this ctx")
	level := a.String(0)
	if !severity.Known(level) {
		r.vm.Throw("TypeError", `ctx.log takes a level ("debug", "info", "warn" or "error") and a text, not the level %.40q`, level)
	}
	switch {
	case r.host.LogsFull():
		r.host.Log(level, "")
	case len(a.Arguments) == 2 && goja.IsString(a.Argument(1)):
		r.host.Log(level, a.String(1))
	default:
		r.host.Log(level, r.realm.Call("format", "format", a.Arguments[1:]...).String())
	}
	return nil
}

func (r *run) waitUntil(a vm.Args) any {
	r.requireCurrent("this ctx")
	if promise := r.toPromise(a.Argument(0)); promise != nil {
		r.background = append(r.background, promise)
	}
	return nil
}

func (r *run) state(verb string, a vm.Args) any {
	r.requireHandler("this ctx")
	text := func(i int, what string, nullable bool) *string {
		if nullable && vm.Absent(a.Argument(i)) {
			return nil
		}
		if !goja.IsString(a.Argument(i)) {
			r.vm.Throw("TypeError", "ctx.state.%s: the %s must be a string; use String or JSON.stringify", verb, what)
		}
		return new(a.String(i))
	}
	if verb == "list" {
		return r.listState(a.Argument(0))
	}
	key := *text(0, "key", false)
	switch verb {
	case "get":
		if value := r.askState(&engine.StateOp{Verb: engine.StateGet, Key: key}).Value; value != nil {
			return *value
		}
		return goja.Null()
	case "put":
		r.askState(&engine.StateOp{Verb: engine.StatePut, Key: key, Value: text(1, "value", false)})
	case "delete":
		r.askState(&engine.StateOp{Verb: engine.StateDelete, Key: key})
	case "swap":
		return r.askState(&engine.StateOp{Verb: engine.StateSwap, Key: key, Expected: text(1, "expected value", true), Value: text(2, "next value", true)}).Swapped
	}
	return nil
}

func (r *run) listState(options goja.Value) goja.Value {
	op := &engine.StateOp{Verb: engine.StateList}
	if object, ok := options.(*goja.Object); ok {
		op.Key, op.Cursor = textOf(object, "prefix"), textOf(object, "cursor")
		if limit := object.Get("limit"); !vm.Absent(limit) {
			if op.Limit = int(min(limit.ToInteger(), 1<<30)); op.Limit < 1 {
				r.vm.Throw("RangeError", "ctx.state.list: the limit must be at least 1")
			}
		}
	} else if !vm.Absent(options) {
		r.vm.Throw("TypeError", "ctx.state.list takes an object: { prefix, limit, cursor }")
	}
	result, page := r.askState(op), r.vm.NewObject()
	vm.Define(page, "keys", r.vm.Value(result.Keys))
	vm.Define(page, "cursor", r.vm.Value(orNull(result.Cursor)))
	return page
}

func (r *run) askState(op *engine.StateOp) *engine.StateResult {
	result, err := r.host.State(op)
	if err != nil && !errors.Is(err, engine.ErrInterrupted) {
		panic(r.callError(err, nil))
	}
	r.check(err)
	return result
}
