package vm

import (
	"reflect"
	"slices"

	"github.com/dop251/goja"
)

// Native is a Go function that the guest can call. It returns nil for undefined, an error to throw
// it as a TypeError, []byte for a Uint8Array, []string or []any for an array, or a primitive or goja.Value.
type Native func(Args) any

// Args are the arguments of a Native.
type Args struct {
	VM *VM
	goja.FunctionCall
}

// Func makes a guest function.
func (v *VM) Func(name string, native Native) goja.Value {
	function := v.ToValue(func(call goja.FunctionCall) goja.Value {
		return v.Value(native(Args{v, call}))
	}).(*goja.Object)
	Check(function.DefineDataProperty("name", v.ToValue(name), goja.FLAG_FALSE, goja.FLAG_TRUE, goja.FLAG_FALSE))
	return function
}

// Value converts the result of a Native.
func (v *VM) Value(result any) goja.Value {
	switch result := result.(type) {
	case nil:
		return goja.Undefined()
	case goja.Value:
		return result
	case error:
		panic(v.NewTypeError("%s", result.Error()))
	case []byte:
		return v.NewBytes(result)
	case []string:
		return newArray(v, result)
	case []any:
		return newArray(v, result)
	}
	return v.ToValue(result)
}

func newArray[T any](v *VM, items []T) goja.Value {
	values := make([]any, len(items))
	for i, item := range items {
		values[i] = v.Value(item)
	}
	return v.NewArray(values...)
}

// Result makes the result of a Native from that of a Go call.
func Result[T any](value T, err error) any {
	if err != nil {
		return err
	}
	return value
}

// String converts an argument.
func (a Args) String(i int) string { return a.Argument(i).ToString().String() }

// Int converts an argument.
func (a Args) Int(i int) int { return int(a.Argument(i).ToInteger()) }

// Bool converts an argument.
func (a Args) Bool(i int) bool { return a.Argument(i).ToBoolean() }

// Bytes gives the memory of a buffer or view, or the UTF-8 of a string, to be read and not kept.
// An absent argument is nil.
func (a Args) Bytes(i int) []byte {
	value := a.Argument(i)
	if goja.IsString(value) {
		return AsBytes(value.String())
	}
	data, ok := a.VM.Bytes(value)
	if !ok && !Absent(value) {
		a.VM.Throw("TypeError", "expected an ArrayBuffer or a view of one")
	}
	return data
}

// NewHandle wraps a Go value in an object that has no properties.
func (v *VM) NewHandle(value any) goja.Value { return v.NewDynamicObject(&handle{value: value}) }

// Handle unwraps what NewHandle made.
func Handle[T any](v *VM, wrapped goja.Value) T {
	if wrapped.ExportType() == reflect.TypeFor[*handle]() {
		if value, ok := wrapped.Export().(*handle).value.(T); ok {
			return value
		}
	}
	panic(v.NewTypeError("Illegal invocation"))
}

type handle struct {
	Sealed
	value any
}

func (*handle) Get(string) goja.Value { return nil }

// Sealed completes a goja.DynamicObject that can only be read, by Get.
type Sealed struct{}

// Set refuses.
func (Sealed) Set(string, goja.Value) bool { return false }

// Delete refuses.
func (Sealed) Delete(string) bool { return false }

// Has finds nothing.
func (Sealed) Has(string) bool { return false }

// Keys lists nothing.
func (Sealed) Keys() []string { return nil }

// NewLazy makes an object whose properties are built on first use. It does not change keys.
func (v *VM) NewLazy(keys []string, build func(key string) any) *goja.Object {
	return v.NewDynamicObject(&lazy{vm: v, keys: slices.Clip(keys), build: build})
}

// NewWatchedLazy is NewLazy for an object that tells of each read of a name that it lacks.
func (v *VM) NewWatchedLazy(keys []string, build func(key string) any, missed func(key string)) *goja.Object {
	return v.NewDynamicObject(&lazy{vm: v, keys: slices.Clip(keys), build: build, missed: missed})
}

type lazy struct {
	missed func(key string)
	vm     *VM
	keys   []string
	build  func(key string) any
	values map[string]goja.Value
}

func (l *lazy) Get(key string) goja.Value {
	value, built := l.values[key]
	if !built && slices.Contains(l.keys, key) {
		value = l.vm.Value(l.build(key))
		l.Set(key, value)
	}
	if value == nil && l.missed != nil {
		l.missed(key)
	}
	return value
}

func (l *lazy) Set(key string, value goja.Value) bool {
	if !l.Has(key) {
		l.keys = append(l.keys, key)
	}
	if l.values == nil {
		l.values = map[string]goja.Value{}
	}
	l.values[key] = value
	return true
}

func (l *lazy) Has(key string) bool { return l.values[key] != nil || slices.Contains(l.keys, key) }

func (l *lazy) Delete(key string) bool {
	l.keys = slices.DeleteFunc(slices.Clone(l.keys), func(k string) bool { return k == key })
	delete(l.values, key)
	return true
}

func (l *lazy) Keys() []string { return l.keys }

// State gives the VM's one value of a type, which starts as zero. It is how a Native, which is
// shared by all VMs, finds what its package keeps for this one.
func State[T any](v *VM) *T {
	for _, state := range v.states {
		if found, ok := state.(*T); ok {
			return found
		}
	}
	state := new(T)
	v.states = append(v.states, state)
	return state
}
