package script

import (
	"reflect"
	"slices"
	"strings"

	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/file"
	"github.com/dop251/goja/unistring"
	"github.com/go-sourcemap/sourcemap"
)

// restoreNames gives classes and functions the names that they had before they were bundled, since
// errors often take theirs from their class. esbuild numbers a name that collides, as in ApiError2,
// and notes the first name in the source map. Its own KeepNames would cost each instance a call for
// every function, and put calls of a helper into the text that toString gives.
func restoreNames(tree *ast.Program, places *sourcemap.Consumer) {
	n := namer{tree.File, places}
	walk(reflect.ValueOf(tree.Body), func(node any) ast.Expression {
		switch node := node.(type) {
		case *ast.Binding:
			node.Initializer = n.nameAssigned(node.Target, node.Initializer)
		case *ast.AssignExpression:
			node.Right = n.nameAssigned(node.Left, node.Right)
		case *ast.ClassLiteral:
			if name, renamed := n.original(node.Name); renamed && name[0] != '_' { // see originalOfClass
				nameClass(node, name)
			}
		case *ast.BlockStatement:
			node.List = n.nameDeclared(node.List)
		}
		return nil
	})
}

type namer struct {
	file   *file.File
	places *sourcemap.Consumer
}

const digits = "0123456789"

// original gives the name that the tenant wrote, and whether that differs.
func (n namer) original(identifier *ast.Identifier) (unistring.String, bool) {
	if identifier == nil {
		return "", false
	}
	name := identifier.Name.String()
	if strings.TrimRight(name, digits) == name {
		return identifier.Name, false
	}
	at := n.file.Position(int(identifier.Idx) - n.file.Base())
	_, written, _, _, _ := n.places.Source(at.Line, at.Column)
	if !isNumbered(name, written) {
		return identifier.Name, false
	}
	return unistring.NewFromString(written), true
}

// nameAssigned returns what must stand for a value that takes its name from the variable that it is assigned to.
func (n namer) nameAssigned(target, value ast.Expression) ast.Expression {
	variable, ok := target.(*ast.Identifier)
	if !ok {
		return value
	}
	switch value := value.(type) {
	case *ast.ClassLiteral:
		if name, renamed := n.originalOfClass(variable, value); renamed {
			nameClass(value, name)
		}
	case *ast.FunctionLiteral:
		if value.Name == nil {
			return n.nameAfter(variable, value)
		}
		return n.nameAfter(value.Name, value)
	case *ast.ArrowFunctionLiteral:
		return n.nameAfter(variable, value)
	}
	return value
}

// originalOfClass also knows `var A = class _A`, which esbuild writes for a class that mentions itself.
func (n namer) originalOfClass(variable *ast.Identifier, class *ast.ClassLiteral) (unistring.String, bool) {
	if class.Name == nil {
		return n.original(variable)
	}
	inner, _ := n.original(class.Name)
	name, marked := strings.CutPrefix(inner.String(), "_")
	if marked && (variable.Name.String() == name || isNumbered(variable.Name.String(), name)) {
		return unistring.NewFromString(name), true
	}
	return "", false
}

// isNumbered reports whether a name is a stem and then digits.
func isNumbered(name, stem string) bool {
	number, ok := strings.CutPrefix(name, stem)
	return ok && number != "" && strings.Trim(number, digits) == ""
}

func (n namer) nameAfter(identifier *ast.Identifier, function ast.Expression) ast.Expression {
	if name, renamed := n.original(identifier); renamed {
		return rename(identifier.Idx, function, name)
	}
	return function
}

// nameDeclared renames a block's functions at its start, since they can be used from there on.
func (n namer) nameDeclared(block []ast.Statement) []ast.Statement {
	var renames []ast.Statement
	for _, statement := range block {
		declaration, ok := statement.(*ast.FunctionDeclaration)
		if !ok {
			continue
		}
		declared := declaration.Function.Name
		if name, renamed := n.original(declared); renamed {
			renames = append(renames, &ast.ExpressionStatement{Expression: rename(declared.Idx, new(*declared), name)})
		}
	}
	return slices.Insert(block, afterDirectives(block), renames...)
}

// afterDirectives gives the index of a block's first statement that is not one like "use strict".
func afterDirectives(block []ast.Statement) int {
	for i, statement := range block {
		expression, ok := statement.(*ast.ExpressionStatement)
		if !ok {
			return i
		}
		if _, ok := expression.Expression.(*ast.StringLiteral); !ok {
			return i
		}
	}
	return len(block)
}

// nameClass renames a class before any of its own static code can read the name.
func nameClass(class *ast.ClassLiteral, name unistring.String) {
	at := class.Class
	statement := &ast.ExpressionStatement{Expression: rename(at, &ast.ThisExpression{Idx: at}, name)}
	block := &ast.BlockStatement{LeftBrace: at, List: []ast.Statement{statement}, RightBrace: at}
	class.Body = slices.Insert(class.Body, 0, ast.ClassElement(&ast.ClassStaticBlock{Static: at, Block: block}))
}

func rename(at file.Idx, function ast.Expression, name unistring.String) ast.Expression {
	return callLink("rename", at, function, &ast.StringLiteral{Idx: at, Value: name})
}
