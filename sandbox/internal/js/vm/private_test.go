package vm

import (
	"strings"
	"testing"

	"github.com/dlclark/regexp2/v2"
	"github.com/dop251/goja"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPrivateFieldsAreWhereTheyWere(t *testing.T) {
	v := New()
	run := func(source string) goja.Value {
		value, err := v.RunString(source)
		require.NoError(t, err)
		return value
	}

	WrapCall(v.Get("parseInt"), func(original Builtin, call goja.FunctionCall) goja.Value {
		return v.ToValue(original(call).ToInteger() + 1)
	})
	WrapConstruct(v.Get("Date"), func(original Construct, _ []goja.Value, newTarget *goja.Object) *goja.Object {
		return original([]goja.Value{v.ToValue(7)}, newTarget)
	})
	assert.Equal(t, "2,7", run(`[parseInt("1"), +new Date()]`).String())

	require.NoError(t, v.Set("enter", v.Func("enter", func(Args) any { v.MendNewTarget(true); return nil })))
	run(`function F(inner) { enter(); return [typeof new.target, ...(inner ? [] : F(true))] }`)
	assert.Equal(t, "function,undefined", run(`new F()`).String())

	assert.Equal(t, "1", Shift(run(`var queue = [1, 2]; queue`)).String())
	assert.Equal(t, "2,3", run(`queue.push(3); queue`).String())
	for _, other := range []string{`[]`, `[, 1]`, `Object.freeze([1])`, `({ length: 1, 0: 1 })`, `new Proxy([1], {})`, `"a"`} {
		assert.Nil(t, Shift(run(other)), other)
	}

	pattern, ok := PatternOf(run(`/a/iy`))
	require.True(t, ok)
	assert.Equal(t, Pattern{Compiled: pattern.Compiled, Options: regexp2.ECMAScript | regexp2.IgnoreCase, Sticky: true}, pattern)
	assert.Equal(t, "a", pattern.Compiled.String())
}

func TestFramesAndShapesAreWhereTheyWere(t *testing.T) {
	v := New()
	var glimpsed []goja.StackFrame
	require.NoError(t, v.Set("look", v.Func("look", func(Args) any { glimpsed = v.Glimpse(); return nil })))
	const source = "function inner() {\n  look() }\ninner(); ({ a: 1, get b() { throw 1 } })"
	object, err := v.RunString(source)
	require.NoError(t, err)

	require.Len(t, glimpsed, 2)
	assert.Equal(t, []any{"inner", 2}, []any{glimpsed[0].FuncName(), glimpsed[0].Position().Line})
	assert.InDelta(t, strings.Index(source, "look()"), OffsetOf(glimpsed[0]), float64(len("look()")))
	shape := ShapeOf(object.(*goja.Object))
	assert.Equal(t, []string{"Object", ".a", "1"}, []string{shape.Kind, shape.Accessor(0), shape.Values[0].String()})
}
