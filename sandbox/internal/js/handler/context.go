package handler

import (
	"slices"

	"github.com/dop251/goja"

	"github.com/paddock-sandbox/paddock/internal/severity"
	"github.com/paddock-sandbox/paddock/sandbox/internal/engine"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/diagnose"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/vm"
)

var (
	contextKeys = []string{"config", "secrets", "traceId", "log", "request", "fetcher", "state", "enqueue", "waitUntil"}
	stateKeys   = []string{"get", "put", "delete", "swap", "list"}
)

// newContext makes ctx. All that it can do is bound to this run, so a kept one is powerless.
func (inv *invocation) newContext() goja.Value {
	config, secrets, traceID := inv.input.Config, inv.input.Secrets, inv.input.TraceID
	return inv.instance.withMembers("ctx", contextKeys, diagnose.InsteadOfContext, func(key string) any {
		switch key {
		case "config":
			return inv.instance.watchedConfig(config, secrets)
		case "secrets":
			return inv.instance.watchedSecrets(config, secrets)
		case "traceId":
			return traceID
		case "log":
			return inv.vm.Func(key, inv.log)
		case "request":
			return inv.vm.Func(key, inv.request)
		case "enqueue":
			return inv.vm.Func(key, inv.enqueue)
		case "fetcher":
			return inv.vm.Func(key, func(a vm.Args) any {
				return inv.realm.Call("fetch/fetch", "newFetcher", inv.vm.ToValue(a.String(0)), inv.vm.NewHandle(inv))
			})
		case "state":
			return inv.vm.NewLazy(stateKeys, func(verb string) any {
				return inv.vm.Func(verb, func(a vm.Args) any { return inv.state(verb, a) })
			})
		}
		return inv.vm.Func(key, inv.waitUntil)
	})
}

// newEnv makes the env of a fetch handler: the mount's config and secrets.
func (inv *invocation) newEnv() goja.Value {
	in := inv.instance
	return in.watched(in.withSecrets(in.parseConfig(inv.input.Config), inv.input.Secrets), diagnose.Holder{Label: "env"})
}

// newProcessEnv makes process.env, which has only strings.
func (inv *invocation) newProcessEnv() goja.Value {
	in := inv.instance
	inv.readEnv = true
	config, env := in.parseConfig(inv.input.Config), in.vm.NewObject()
	for _, name := range config.Keys() {
		if value := config.Get(name); goja.IsString(value) {
			vm.Define(env, name, value)
		}
	}
	elsewhere := func(name string) string {
		if slices.Contains(config.Keys(), name) {
			return "It is in the config, but is no string: write its value in quotes there."
		}
		return ""
	}
	return in.watched(in.withSecrets(env, inv.input.Secrets), diagnose.Holder{Label: "process.env", Elsewhere: elsewhere})
}

func hasConfig(config string) bool { return config != "" && config != "{}" }

func (in *instance) parseConfig(config string) *goja.Object {
	if !hasConfig(config) {
		return in.vm.NewObject()
	}
	json := in.vm.Get("JSON").ToObject(in.vm.Runtime)
	return in.vm.Call(json.Get("parse"), json, in.vm.ToValue(config)).ToObject(in.vm.Runtime)
}

func (in *instance) withSecrets(object *goja.Object, secrets []engine.Field) *goja.Object {
	for _, secret := range secrets {
		vm.Define(object, secret.Name, in.vm.ToValue(secret.Value))
	}
	return object
}

func (inv *invocation) log(a vm.Args) any {
	inv.requireCurrent("this ctx")
	level := a.String(0)
	if !severity.Known(level) {
		inv.vm.Throw("TypeError", `ctx.log takes a level ("debug", "info", "warn" or "error") and a text, not the level %.40q`, level)
	}
	switch {
	case inv.world.LogsFull():
		inv.world.Log(level, "")
	case len(a.Arguments) == 2 && goja.IsString(a.Argument(1)):
		inv.world.Log(level, a.String(1))
	default:
		inv.world.Log(level, inv.realm.Call("logging/format", "format", a.Arguments[1:]...).String())
	}
	return nil
}
