//go:build !nowasm

package webassembly

import (
	"math"
	"math/big"

	"github.com/dop251/goja"
	"github.com/tetratelabs/wazero/api"

	"github.com/paddock-sandbox/paddock/sandbox/internal/js/vm"
)

// references are the values that Wasm code has been given as externrefs. The collector cannot see
// which of them it still holds, so they last as long as the VM. A reference is an index from 1, and 0 is null.
type references struct {
	values   []goja.Value
	ofObject map[*goja.Object]uint64
}

func (r *references) to(value goja.Value) uint64 {
	object, _ := value.(*goja.Object)
	if goja.IsNull(value) || r.ofObject[object] != 0 {
		return r.ofObject[object]
	}
	r.values = append(r.values, value)
	if object != nil {
		if r.ofObject == nil {
			r.ofObject = map[*goja.Object]uint64{}
		}
		r.ofObject[object] = uint64(len(r.values))
	}
	return uint64(len(r.values))
}

func requireCrossable(v *vm.VM, t api.ValueType) {
	switch t {
	case api.ValueTypeI32, api.ValueTypeI64, api.ValueTypeF32, api.ValueTypeF64, api.ValueTypeExternref:
	default:
		v.Throw("TypeError", "a v128 or a funcref cannot pass between JavaScript and WebAssembly")
	}
}

// fromValue is https://webassembly.github.io/spec/js-api/#towebassemblyvalue.
func fromValue(v *vm.VM, t api.ValueType, value goja.Value) uint64 {
	switch t {
	case api.ValueTypeI32:
		number := value.ToFloat()
		if math.IsNaN(number) || math.IsInf(number, 0) {
			return 0
		}
		return uint64(uint32(int64(math.Mod(number, 1<<32))))
	case api.ValueTypeI64:
		if goja.IsNumber(value) {
			v.Throw("TypeError", "an i64 must be a BigInt, not a number")
		}
		if !goja.IsBigInt(value) {
			value = v.Call(v.Get("BigInt"), nil, value)
		}
		integer, ok := value.Export().(*big.Int)
		if !ok {
			v.Throw("TypeError", "an i64 must be a BigInt")
		}
		return new(big.Int).And(integer, new(big.Int).SetUint64(math.MaxUint64)).Uint64()
	case api.ValueTypeF32:
		return api.EncodeF32(float32(value.ToFloat()))
	case api.ValueTypeF64:
		return api.EncodeF64(value.ToFloat())
	}
	if t != funcref || !goja.IsNull(value) {
		requireCrossable(v, t)
	}
	return vm.State[references](v).to(value)
}

func toValue(v *vm.VM, t api.ValueType, raw uint64) goja.Value {
	requireCrossable(v, t)
	switch t {
	case api.ValueTypeI32:
		return v.ToValue(api.DecodeI32(raw))
	case api.ValueTypeI64:
		return v.ToValue(big.NewInt(int64(raw)))
	case api.ValueTypeF32:
		return v.ToValue(float64(api.DecodeF32(raw)))
	case api.ValueTypeF64:
		return v.ToValue(api.DecodeF64(raw))
	}
	if raw == 0 {
		return goja.Null()
	}
	return vm.State[references](v).values[raw-1]
}

func toValues(v *vm.VM, types []api.ValueType, stack []uint64) []goja.Value {
	values := make([]goja.Value, len(types))
	for i, t := range types {
		values[i] = toValue(v, t, stack[i])
	}
	return values
}

// typeNamed takes a name that the TypeScript has checked.
func typeNamed(name string) api.ValueType {
	for _, t := range []api.ValueType{api.ValueTypeI32, api.ValueTypeI64, api.ValueTypeF32, api.ValueTypeF64, api.ValueTypeExternref} {
		if api.ValueTypeName(t) == name {
			return t
		}
	}
	return funcref
}
