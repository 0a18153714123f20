package script

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/token"
	"github.com/dop251/goja/unistring"
)

// contains reports whether an expression has a node that passes a test.
func contains(expression ast.Expression, test func(node any) bool) (found bool) {
	if expression == nil {
		return false
	}
	walk(reflect.ValueOf(expression), func(node any) ast.Expression {
		found = found || test(node)
		return nil
	})
	return found
}

// allowSuper evaluates a field's initializer in an arrow function if it has super, which goja refuses outside one.
func allowSuper(field *ast.FieldDefinition) {
	switch field.Initializer.(type) {
	case *ast.ArrowFunctionLiteral, *ast.FunctionLiteral, *ast.ClassLiteral:
		return // it takes its name from the field, and any super is in a function already
	}
	isSuper := func(node any) bool { _, ok := node.(*ast.SuperExpression); return ok }
	if at := field.Idx; contains(field.Initializer, isSuper) {
		field.Initializer = &ast.CallExpression{Callee: arrowOf(at, field.Initializer), LeftParenthesis: at, RightParenthesis: at}
	}
}

// allowForwardReferences mends a list such as (a = () => b, b = 1), in which a default value names its own
// parameter or a later one. goja then leaves a parameter with a default unset when it is given an argument.
// Names in patterns are set correctly, so the list becomes, in effect:
//
//	($0 = void 0, $1 = void 0, ...{ absent: a = $0 !== void 0 ? $0 : () => b, absent: b = $1 !== void 0 ? $1 : 1 })
func allowForwardReferences(parameters *ast.ParameterList) {
	first := slices.IndexFunc(parameters.List, func(p *ast.Binding) bool { return p.Initializer != nil })
	if first < 0 || parameters.Rest != nil || !refersForward(parameters.List[first:]) {
		return
	}
	at := parameters.Opening
	undefined := &ast.UnaryExpression{Operator: token.VOID, Idx: at, Operand: &ast.NullLiteral{Idx: at}}
	pattern := &ast.ObjectPattern{LeftBrace: at, RightBrace: at}
	for i := first; i < len(parameters.List); i++ {
		parameter := parameters.List[i]
		argument := &ast.Identifier{Name: unistring.String(fmt.Sprint(Link, i)), Idx: at}
		var value ast.Expression = argument
		if parameter.Initializer != nil {
			given := &ast.BinaryExpression{Operator: token.STRICT_NOT_EQUAL, Left: argument, Right: undefined}
			value = &ast.ConditionalExpression{Test: given, Consequent: argument, Alternate: parameter.Initializer}
		}
		pattern.Properties = append(pattern.Properties, &ast.PropertyKeyed{
			Key: &ast.StringLiteral{Idx: at, Value: Link}, Kind: ast.PropertyKindValue,
			Value: &ast.AssignExpression{Operator: token.ASSIGN, Left: parameter.Target, Right: value},
		})
		parameters.List[i] = &ast.Binding{Target: argument, Initializer: undefined}
	}
	parameters.Rest = pattern
}

func refersForward(parameters []*ast.Binding) bool {
	for i, parameter := range parameters {
		namesOne := func(node any) bool {
			use, ok := node.(*ast.Identifier)
			return ok && slices.ContainsFunc(parameters[i:], func(later *ast.Binding) bool {
				name, ok := later.Target.(*ast.Identifier)
				return ok && name.Name == use.Name
			})
		}
		if contains(parameter.Initializer, namesOne) {
			return true
		}
	}
	return false
}
