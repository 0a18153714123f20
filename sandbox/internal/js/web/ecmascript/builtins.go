package ecmascript

import (
	"reflect"

	"github.com/dop251/goja"

	"github.com/paddock-sandbox/paddock/sandbox/internal/js/realm"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/vm"
)

// builtin follows a path of properties from the global object. It returns nil where the guest has removed one.
func builtin(v *vm.VM, path ...string) goja.Value {
	var value goja.Value = v.GlobalObject()
	for _, key := range path {
		object, ok := value.(*goja.Object)
		if !ok {
			return nil
		}
		value = object.Get(key)
	}
	return value
}

// mendShift keeps goja from moving the whole array for each item that is taken from a queue.
func mendShift(r *realm.Realm) {
	vm.WrapCall(builtin(r.VM, "Array", "prototype", "shift"), func(original vm.Builtin, call goja.FunctionCall) goja.Value {
		if first := vm.Shift(call.This); first != nil {
			return first
		}
		return original(call)
	})
}

// mendInstanceOf lets a proxy of a class stand on the right of instanceof.
func mendInstanceOf(r *realm.Realm) {
	functions, ok := builtin(r.VM, "Function", "prototype").(*goja.Object)
	if !ok {
		return
	}
	vm.WrapCall(functions.GetSymbol(goja.SymHasInstance), func(original vm.Builtin, call goja.FunctionCall) goja.Value {
		class, ok := call.This.(*goja.Object)
		if !ok || class.ExportType() != reflect.TypeFor[goja.Proxy]() || !vm.IsFunction(class) {
			return original(call)
		}
		object, ok := call.Argument(0).(*goja.Object)
		if !ok {
			return r.VM.ToValue(false)
		}
		prototype, ok := class.Get("prototype").(*goja.Object)
		if !ok {
			r.VM.Throw("TypeError", "Function has non-object prototype in instanceof check")
		}
		ancestor := object.Prototype()
		for ancestor != nil && ancestor != prototype {
			r.VM.StopIfInterrupted() // a chain of proxies need not end
			ancestor = ancestor.Prototype()
		}
		return r.VM.ToValue(ancestor != nil)
	})
}

// mendDescriptors has goja bring an array's length up to date, which it does only when it is asked for by name.
func mendDescriptors(r *realm.Realm) {
	vm.WrapCall(builtin(r.VM, "Object", "getOwnPropertyDescriptors"), func(original vm.Builtin, call goja.FunctionCall) goja.Value {
		array, ok := call.Argument(0).(*goja.Object)
		if ok && array.ExportType() == reflect.TypeFor[[]any]() && array.ClassName() == "Array" {
			array.Get("length")
		}
		return original(call)
	})
}
