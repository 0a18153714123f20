package vm

import (
	"bytes"
	"reflect"
	"runtime"

	"github.com/dop251/goja"
	"github.com/dop251/goja/unistring"
)

// Glimpse gives the innermost frames of a guest that is running, without those of builtins. It may be called from
// another goroutine of a process that has one thread for Go, since the guest then stands still. goja's own
// way to capture a stack would run the guest's getters.
func (v *VM) Glimpse() (stack []goja.StackFrame) {
	const most = 200
	// The guest may have been stopped halfway through a call. What was read until then is still right.
	defer func() { _ = recover() }()
	add := func(context reflect.Value) {
		program := *field[*goja.Program](context, "prg")
		if program == nil {
			return
		}
		var frame goja.StackFrame
		fields := reflect.ValueOf(&frame).Elem()
		*field[*goja.Program](fields, "prg") = program
		*field[int](fields, "pc") = *field[int](context, "pc")
		*field[unistring.String](fields, "funcName") = *field[unistring.String](reflect.ValueOf(program).Elem(), "funcName")
		stack = append(stack, frame)
	}
	add(reflect.ValueOf(v.Runtime).Elem().FieldByName("vm").Elem())
	for i := v.callStack.Len() - 1; i >= 0 && len(stack) < most; i-- {
		add(v.callStack.Index(i))
	}
	return stack
}

// IsMatchingRegExp says whether another goroutine is inside one of goja's two engines for regular expressions.
func IsMatchingRegExp() bool {
	stacks := make([]byte, 256<<10)
	stacks = stacks[:runtime.Stack(stacks, true)]
	return bytes.Contains(stacks, []byte("/regexp2/")) || bytes.Contains(stacks, []byte("\nregexp."))
}
