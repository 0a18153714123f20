//go:build !nowasm

package webassembly

import (
	"context"
	"errors"
	"slices"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
	wazerotable "github.com/tetratelabs/wazero/experimental/table"

	"github.com/paddock-sandbox/paddock/sandbox/internal/js/vm"
)

// table is what is needed to reach into a table, which wazero does not show.
type table struct {
	element api.ValueType
	// types are those of the modules that have the table, and so of the functions that they put there.
	types []signature
	// accessors is an instance that imports the table, and exports a function for each thing to be done with it.
	accessors api.Module
	// finder is an instance that imports the table, for looking up its functions.
	finder api.Module
}

// newTable takes (initial, maximum, element).
func newTable(a vm.Args) any {
	element := typeNamed(a.String(2))
	e := standalone(a.VM, tableKind, tableSection, append([]byte{element}, limits(a)...))
	e.table = &table{element: element}
	return a.VM.NewHandle(e)
}

// useTable takes (table, accessor, ...arguments).
func useTable(a vm.Args) any {
	e := vm.Handle[*extern](a.VM, a.Argument(0))
	if a.String(1) == "holdsFunctions" {
		return e.table.element == funcref
	}
	if e.table.accessors == nil {
		e.table.accessors, _ = instantiate(a.VM, accessorsOf(e), map[string]api.Module{hostName: e.owner})
	}
	return call(a.VM, e.table.accessors.ExportedFunction(a.String(1)), a.Arguments[2:])
}

func accessorsOf(e *extern) []byte {
	const i32 = api.ValueTypeI32
	element := e.table.element
	var types, functions, exports, bodies [][]byte
	for i, f := range []struct {
		name                  string
		params, results, code []byte
	}{
		{"size", nil, []byte{i32}, []byte{opPrefix, opTableSize, 0}},
		{"grow", []byte{element, i32}, []byte{i32}, []byte{opLocalGet, 0, opLocalGet, 1, opPrefix, opTableGrow, 0}},
		{"get", []byte{i32}, []byte{element}, []byte{opLocalGet, 0, opTableGet, 0}},
		{"isNull", []byte{i32}, []byte{i32}, []byte{opLocalGet, 0, opTableGet, 0, opRefIsNull}},
		{"set", []byte{i32, element}, nil, []byte{opLocalGet, 0, opLocalGet, 1, opTableSet, 0}},
	} {
		types = append(types, slices.Concat([]byte{opFunctionType}, sized(f.params), sized(f.results)))
		functions = append(functions, number(i))
		exports = append(exports, export(f.name, functionKind, i))
		bodies = append(bodies, sized(slices.Concat(vector(), f.code, []byte{opEnd}))) // the vector is of locals
	}
	anySize := importEntry{kind: tableKind, descriptor: []byte{element, 0, 0}}
	return slices.Concat([]byte(preamble),
		section(typeSection, vector(types...)), section(importSection, vector(anySize.encodeAs(hostName, e.entry.name))),
		section(functionSection, vector(functions...)), section(exportSection, vector(exports...)), section(codeSection, vector(bodies...)))
}

// tableFunction takes (table, index), and gives a handle for callFunction.
func tableFunction(a vm.Args) any {
	e, index := vm.Handle[*extern](a.VM, a.Argument(0)), uint32(a.Int(1))
	if e.table.finder == nil {
		e.table.finder = vm.Must(newFinder(e))
	}
	for _, s := range e.table.types {
		if function := lookUp(e, index, s); function != nil {
			return a.VM.NewHandle(&extern{idle: function, newCaller: func() api.Function { return lookUp(e, index, s) }})
		}
	}
	return errors.New("the function's type is unknown")
}

// newFinder instantiates in the compiler's own runtime, since only that knows the types of functions.
// It closes the instance at once, so that the runtime does not keep it. Looking up works all the same.
func newFinder(e *extern) (api.Module, error) {
	code, err := sharedCompiler().compile(accessorsOf(e))
	if err != nil {
		return nil, err
	}
	ctx := experimental.WithImportResolver(context.Background(), func(string) api.Module { return e.owner })
	finder, err := sharedCompiler().runtime.InstantiateModule(ctx, code, wazero.NewModuleConfig().WithName(""))
	if err != nil {
		return nil, err
	}
	return finder, finder.Close(ctx)
}

// lookUp returns nil if the function at an index has another type. wazero can be asked only for a given one.
func lookUp(e *extern, index uint32, s signature) api.Function {
	defer func() { _ = recover() }()
	return wazerotable.LookupFunction(e.table.finder, 0, index, s.params, s.results)
}
