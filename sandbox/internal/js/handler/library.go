package handler

import (
	"github.com/dop251/goja"

	"github.com/paddock-sandbox/paddock/sandbox/internal/js/vm"
)

// importPackage gives one of the operator's packages. Those are a module of their own, which many share
// in compiled form and each instance evaluates for itself.
func (in *instance) importPackage(a vm.Args) any {
	if in.packages == nil {
		in.evaluateLibrary(in.current().input.Library.(*module))
	}
	return in.vm.Call(in.packages, nil, a.Argument(0))
}

func (in *instance) evaluateLibrary(library *module) {
	in.realm.Apply(library.patches)
	link := in.vm.NewLazy(linkMethods, func(method string) any {
		switch method {
		case "exports":
			return in.vm.Func(method, func(a vm.Args) any { in.packages = a.Argument(0); return nil })
		case "awaits":
			// Its offsets are not the tenant's script's, and so must give no place.
			return in.vm.Func("await", func(a vm.Args) any { in.loop.Current().Awaits.Announce(-1); return a.Argument(0) })
		case "regexp":
			return in.vm.Func("RegExp", library.patterns.NewRegExp)
		}
		return in.linkMethod(method)
	})
	in.vm.Call(vm.Must(in.vm.RunProgram(library.script.Program)), goja.Undefined(), link)
}
