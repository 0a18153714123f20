package handler

import (
	"strings"

	"github.com/dop251/goja"

	"github.com/paddock-sandbox/paddock/internal/nodemodules"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/diagnose"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/vm"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/web/ecmascript"
)

var linkMethods = []string{
	"exports", "builtin", "library", "thrown", "awaits", "rename", "regexp", "defer", "filled",
	"enter", "evalSource", "asyncGenerator", "delegate", "specimen",
}

// newLink makes the object that script.Link describes.
func (in *instance) newLink() goja.Value { return in.vm.NewLazy(linkMethods, in.linkMethod) }

func (in *instance) linkMethod(method string) any {
	switch method {
	case "exports":
		return in.vm.Func(method, in.takeExports)
	case "builtin":
		return in.vm.Func("require", in.builtin)
	case "library":
		return in.vm.Func("require", in.importPackage)
	case "rename":
		return in.vm.Func(method, rename)
	case "defer":
		return in.vm.Func(method, in.deferNamespace)
	case "filled":
		return in.vm.Func(method, in.filledNamespace)
	case "awaits":
		return in.vm.Func("await", func(a vm.Args) any { in.loop.Current().Awaits.Announce(a.Int(1)); return a.Argument(0) })
	case "thrown":
		return in.vm.Func("throw", func(a vm.Args) any { in.current().witness.NoteThrown(a.Argument(0)); return a.Argument(0) })
	case "regexp":
		return in.vm.Func("RegExp", in.module.patterns.NewRegExp)
	}
	return ecmascript.Support(in.realm, method)
}

func (in *instance) takeExports(a vm.Args) any {
	in.exported = a.Argument(0)
	if object, ok := a.Argument(0).(*goja.Object); ok {
		if handle := object.Get("handle"); vm.IsFunction(handle) {
			in.entry = entry{function: handle, this: object}
		} else if fetch := object.Get("fetch"); vm.IsFunction(fetch) {
			in.entry = entry{function: fetch, this: object, takesRequest: true}
		} else if vm.IsFunction(object) {
			in.entry = entry{function: object}
		}
		if scheduled := object.Get("scheduled"); vm.IsFunction(scheduled) {
			in.scheduled = entry{function: scheduled, this: object}
		}
	}
	if named := a.Argument(1); in.entry.function == nil && vm.IsFunction(named) {
		in.entry = entry{function: named}
	}
	return nil
}

func (in *instance) deferNamespace(a vm.Args) any {
	if in.unfilled == nil {
		in.unfilled = map[*goja.Object]goja.Value{}
	}
	in.unfilled[a.Argument(0).ToObject(in.vm.Runtime)] = a.Argument(1)
	return nil
}

func (in *instance) filledNamespace(a vm.Args) any {
	namespace, _ := a.Argument(0).(*goja.Object)
	if fill := in.unfilled[namespace]; fill != nil {
		delete(in.unfilled, namespace)
		in.vm.Call(fill, nil)
	}
	return a.Argument(0)
}

func rename(a vm.Args) any {
	function := a.Argument(0).ToObject(a.VM.Runtime)
	if !vm.IsFunction(function.Get("name")) { // a class may have a static method of that name
		vm.Check(function.DefineDataProperty("name", a.Argument(1), goja.FLAG_FALSE, goja.FLAG_TRUE, goja.FLAG_FALSE))
	}
	return function
}

func (in *instance) builtin(a vm.Args) any {
	path := a.String(0)
	if !nodemodules.Has(path) {
		err := in.vm.NewError("Error", "Cannot find module '"+path+"'")
		vm.Define(err, "code", in.vm.ToValue("MODULE_NOT_FOUND"))
		hint := diagnose.RequireHint
		if given := a.Argument(1); !vm.Absent(given) {
			hint = given.String()
		}
		panic(in.current().witness.Explain(err, &diagnose.Origin{Hint: hint}))
	}
	return in.realm.Import(strings.TrimPrefix(path, "node:"))
}
