//go:build !nowasm

package webassembly

import (
	"context"
	"errors"
	"strconv"
	"strings"

	"github.com/dop251/goja"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/paddock-sandbox/paddock/sandbox/internal/js/realm"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/vm"
)

// extern is something that an instance exports: a function, a table, a memory or a global.
type extern struct {
	owner api.Module
	entry exportEntry
	// memory is set for a memory, and table for a table.
	memory *memory
	table  *table
	// newCaller is set for a function, and idle keeps a caller that no call is using.
	newCaller func() api.Function
	idle      api.Function
}

// throw throws one of the API's errors.
func throw(v *vm.VM, class, message string) {
	panic(realm.Of(v).Call("webassembly/errors", "newError", v.ToValue(class), v.ToValue(message)))
}

// instantiate makes an instance of a binary. It also gives the memory that the binary declares, if any.
func instantiate(v *vm.VM, binary []byte, imports map[string]api.Module) (api.Module, *memory) {
	code, err := sharedCompiler().compile(binary)
	if err != nil {
		v.Throw("RangeError", "%v", err) // only a module that is made here can fail so late, by its limits
	}
	own := &memory{vm: v}
	ctx := experimental.WithMemoryAllocator(context.Background(), own)
	ctx = experimental.WithImportResolver(ctx, func(name string) api.Module { return imports[name] })
	instance, err := sharedCompiler().instantiate(ctx, code)
	if err != nil {
		class := "RuntimeError" // of a start function, or of data that does not fit
		if strings.HasPrefix(err.Error(), "import ") {
			class = "LinkError"
		}
		rethrow(v, class, err)
	}
	return instance, own
}

// instantiateModule takes (module, imports), and gives a handle for each export. An import is a
// function, or the handle of anything else. What was imported and is exported again has the same handle.
func instantiateModule(a vm.Args) any {
	v, m, given := a.VM, vm.Handle[*module](a.VM, a.Argument(0)), a.Argument(1).(*goja.Object)
	imports, imported := map[string]api.Module{}, map[kind][]goja.Value{}
	host := sharedCompiler().runtime.NewHostModuleBuilder(hostName)
	for i, wanted := range m.imports {
		name, value := strconv.Itoa(i), given.GetIdx(int64(i))
		if wanted.kind == functionKind {
			s := m.types[(&reader{rest: wanted.descriptor}).number()]
			host.NewFunctionBuilder().WithGoFunction(hostFunction(v, value, s), s.params, s.results).Export(name)
			imports[hostName] = nil
			continue
		}
		imports[name] = vm.Handle[*extern](v, value).offerAs(v, wanted)
		imported[wanted.kind] = append(imported[wanted.kind], value)
	}
	if _, wanted := imports[hostName]; wanted {
		code, err := host.Compile(context.Background())
		if err != nil {
			throw(v, "LinkError", err.Error())
		}
		defer code.Close(context.Background())
		imports[hostName] = vm.Must(sharedCompiler().instantiate(context.Background(), code))
	}

	instance, own := instantiate(v, m.binary, imports)
	handles := []any{}
	for _, entry := range m.exports {
		if int(entry.index) < len(imported[entry.kind]) {
			handles = append(handles, imported[entry.kind][entry.index])
			continue
		}
		e := &extern{owner: instance, entry: entry}
		switch entry.kind {
		case functionKind:
			e.newCaller = func() api.Function { return instance.ExportedFunction(entry.name) }
		case memoryKind:
			e.memory = own
		case tableKind:
			e.table = &table{element: m.tables[entry.index], types: m.types}
		}
		handles = append(handles, v.NewHandle(e))
	}
	for _, value := range imported[tableKind] {
		t := vm.Handle[*extern](v, value).table
		t.types = append(t.types[:len(t.types):len(t.types)], m.types...)
	}
	return handles
}

// offerAs makes an instance that has the extern under the name that a renamed import asks for.
func (e *extern) offerAs(v *vm.VM, wanted importEntry) api.Module {
	passing := exporting(wanted.kind, importSection, wanted.encodeAs(wanted.module, e.entry.name))
	instance, _ := instantiate(v, passing, map[string]api.Module{wanted.module: e.owner})
	return instance
}

// thrown carries an exception of the guest's through wazero, which turns a panic into an error.
type thrown struct{ exception *goja.Exception }

func (thrown) Error() string { return "an imported function threw" }

func hostFunction(v *vm.VM, function goja.Value, s signature) api.GoFunc {
	return func(_ context.Context, stack []uint64) {
		v.StopIfInterrupted()
		exception := v.Try(func() {
			result := v.Call(function, nil, toValues(v, s.params, stack)...)
			results := []goja.Value{result}
			if len(s.results) > 1 {
				results = nil
				v.ForOf(result, func(item goja.Value) bool {
					results = append(results, item)
					return len(results) <= len(s.results)
				})
				if len(results) != len(s.results) {
					v.Throw("TypeError", "the imported function must return %d values", len(s.results))
				}
			}
			for i, t := range s.results {
				stack[i] = fromValue(v, t, results[i])
			}
		})
		if exception != nil {
			panic(thrown{exception})
		}
	}
}

// rethrow throws what made Wasm code fail: the exception of an import, or else an error of a class.
func rethrow(v *vm.VM, class string, err error) {
	if t, ok := errors.AsType[thrown](err); ok {
		panic(t.exception)
	}
	// wazero's errors have no exported types, so its words are all that tells them apart.
	text, _, _ := strings.Cut(err.Error(), "\nwasm stack trace:")
	if strings.HasSuffix(text, "stack overflow") {
		v.Stop(&vm.Halt{Overflow: true, Stack: v.Stack(0)})
	}
	throw(v, class, strings.TrimPrefix(text, "wasm error: "))
}

// callFunction takes (function, ...arguments).
func callFunction(a vm.Args) any {
	e := vm.Handle[*extern](a.VM, a.Argument(0))
	// One of wazero's callers cannot be entered twice, as it would be through an import that calls back.
	function := e.idle
	if function == nil {
		function = e.newCaller()
	}
	if function == nil {
		return errors.New("the function is no longer in its table")
	}
	e.idle = nil
	result := call(a.VM, function, a.Arguments[1:])
	e.idle = function
	return result
}

func call(v *vm.VM, function api.Function, args []goja.Value) goja.Value {
	params, results := function.Definition().ParamTypes(), function.Definition().ResultTypes()
	stack, given := make([]uint64, max(len(params), len(results))), goja.FunctionCall{Arguments: args}
	for i, t := range params {
		stack[i] = fromValue(v, t, given.Argument(i))
	}
	for _, t := range results {
		requireCrossable(v, t)
	}
	if err := function.CallWithStack(context.Background(), stack); err != nil {
		rethrow(v, "RuntimeError", err)
	}
	switch values := toValues(v, results, stack); len(values) {
	case 0:
		return goja.Undefined()
	case 1:
		return values[0]
	default:
		return v.Value(toAny(values))
	}
}

func toAny(values []goja.Value) []any {
	items := make([]any, len(values))
	for i, value := range values {
		items[i] = value
	}
	return items
}
