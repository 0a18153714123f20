package vm

import (
	"fmt"

	"github.com/dop251/goja"
	"github.com/dop251/goja/unistring"
)

// Shape is what can be told of an object without running a getter or a trap.
type Shape struct {
	// Kind is "Object", "Array", "Promise", "Map", "Set", "Error" or "ArrayBuffer", or "" for any other.
	Kind string
	// Values has the items of an array, or the properties of an object, up to a bound. It must only be read.
	// Where there is a hole or an accessor, it has something that is neither an object nor a number.
	Values []goja.Value

	names []unistring.String
}

var shapeKinds = map[string]string{
	"baseObject": "Object", "arrayObject": "Array", "Promise": "Promise", "mapObject": "Map", "setObject": "Set",
	"errorObject": "Error", "arrayBufferObject": "ArrayBuffer",
}

// ShapeOf reads goja's private fields.
func ShapeOf(object *goja.Object) Shape {
	const most = 200
	self := implementation(object)
	shape := Shape{Kind: shapeKinds[self.Type().Name()]}
	switch shape.Kind {
	case "Array":
		items := *field[[]goja.Value](self, "values")
		shape.Values = items[:min(len(items), most)]
	case "Object":
		names, values := *field[[]unistring.String](self, "propNames"), *field[map[unistring.String]goja.Value](self, "values")
		shape.names = names[:min(len(names), most)]
		shape.Values = make([]goja.Value, len(shape.names))
		for i, name := range shape.names {
			shape.Values[i] = values[name]
		}
	}
	return shape
}

// Accessor spells the way to one of Values, as ".name" or "[2]".
func (s Shape) Accessor(i int) string {
	if s.names == nil {
		return fmt.Sprintf("[%d]", i)
	}
	return "." + s.names[i].String()
}
