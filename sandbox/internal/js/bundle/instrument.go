package bundle

import (
	"reflect"
	"slices"

	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/file"
	"github.com/dop251/goja/unistring"
)

// instrument routes two things through Link. A thrown value that is no Error has no stack, and
// goja forgets where an async function threw it. And compiling regular expressions is most of the
// cost of evaluating some packages, so fresh instances share the compiled form.
func instrument(tree *ast.Program) { walk(reflect.ValueOf(tree.Body)) }

func walk(node reflect.Value) {
	switch node.Kind() {
	case reflect.Interface:
		if node.IsNil() {
			return
		}
		walk(node.Elem())
		if replacement := rewrite(node.Interface()); replacement != nil && reflect.TypeOf(replacement).AssignableTo(node.Type()) {
			node.Set(reflect.ValueOf(replacement))
		}
	case reflect.Pointer:
		walk(node.Elem())
	case reflect.Slice:
		// A function's declaration list repeats nodes of its body.
		if node.Type() != reflect.TypeFor[[]*ast.VariableDeclaration]() {
			for i := range node.Len() {
				walk(node.Index(i))
			}
		}
	case reflect.Struct:
		if node.CanInterface() {
			for i := range node.NumField() {
				if field := node.Field(i); field.CanInterface() {
					walk(field)
				}
			}
		}
	}
}

// rewrite changes a node in place, or returns what must stand in for it.
func rewrite(node any) ast.Expression {
	switch node := node.(type) {
	case *ast.ThrowStatement:
		if _, made := node.Argument.(*ast.NewExpression); !made {
			node.Argument = callLink("thrown", node.Throw, node.Argument)
		}
	case *ast.ForStatement:
		node.Body = placeLoop(node.For, node.Test, node.Body)
	case *ast.WhileStatement:
		node.Body = placeLoop(node.While, node.Test, node.Body)
	case *ast.DoWhileStatement:
		node.Body = placeLoop(node.Do, node.Test, node.Body)
	case *ast.NewExpression:
		if callee, ok := node.Callee.(*ast.Identifier); ok && callee.Name == "RegExp" {
			return callLink("regexp", node.New, slices.Concat([]ast.Expression{callee}, node.ArgumentList)...)
		}
	}
	return nil
}

// placeLoop gives an endless loop a place of its own. goja records none for constants and jumps,
// and would report an empty one at the statement before it. It does record one for a name.
func placeLoop(at file.Idx, test ast.Expression, body ast.Statement) ast.Statement {
	switch test.(type) {
	case nil, *ast.BooleanLiteral, *ast.NumberLiteral, *ast.UnaryExpression:
		marker := &ast.ExpressionStatement{Expression: &ast.Identifier{Name: Link, Idx: at}}
		return &ast.BlockStatement{LeftBrace: at, List: []ast.Statement{marker, body}, RightBrace: at}
	}
	return body
}

func callLink(method unistring.String, at file.Idx, args ...ast.Expression) ast.Expression {
	return &ast.CallExpression{
		Callee:           &ast.DotExpression{Left: &ast.Identifier{Name: Link, Idx: at}, Identifier: ast.Identifier{Name: method, Idx: at}},
		LeftParenthesis:  at,
		ArgumentList:     args,
		RightParenthesis: at,
	}
}
