package handler

import (
	"encoding/json"
	"slices"

	"github.com/dop251/goja"

	"github.com/paddock-sandbox/paddock/sandbox/internal/engine"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/diagnose"
)

// This file lets the witness see which names a handler reads from what it is given.

// watched gives a proxy that behaves as the object does. What it sees goes to whichever invocation reads it.
func (in *instance) watched(object *goja.Object, holder diagnose.Holder) goja.Value {
	holder.Names = object.Keys
	return in.vm.ToValue(in.vm.NewProxy(object, &goja.ProxyTrapConfig{
		Get: func(target *goja.Object, name string, _ goja.Value) goja.Value {
			value, witness := target.Get(name), &in.current().witness
			if value == nil {
				witness.NoteMissed(&holder, name)
			} else {
				witness.NoteFound(name)
			}
			return value
		},
	}))
}

// withMembers makes msg or ctx.
func (in *instance) withMembers(label string, keys []string, instead func(string) string, build func(key string) any) goja.Value {
	return in.vm.NewWatchedLazy(keys, build, func(name string) {
		if in.vm.NewObject().Get(name) == nil {
			holder := &diagnose.Holder{Label: label, Kind: diagnose.Members, Names: func() []string { return keys }, Elsewhere: instead}
			in.current().witness.NoteMissed(holder, name)
		}
	})
}

func (in *instance) watchedConfig(config string, secrets []engine.Field) goja.Value {
	elsewhere := func(name string) string {
		if slices.ContainsFunc(secrets, func(secret engine.Field) bool { return secret.Name == name }) {
			return "It is a secret: read it from ctx.secrets."
		}
		return ""
	}
	return in.watched(in.parseConfig(config), diagnose.Holder{Label: "ctx.config", Elsewhere: elsewhere})
}

func (in *instance) watchedSecrets(config string, secrets []engine.Field) goja.Value {
	elsewhere := func(name string) string {
		var settings map[string]json.RawMessage
		if json.Unmarshal([]byte(config), &settings) == nil && settings[name] != nil {
			return "It is in the config: read it from ctx.config."
		}
		return ""
	}
	holder := diagnose.Holder{Label: "ctx.secrets", Kind: diagnose.Secrets, Elsewhere: elsewhere}
	return in.watched(in.withSecrets(in.vm.NewObject(), secrets), holder)
}
