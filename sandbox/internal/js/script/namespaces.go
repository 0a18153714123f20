package script

import (
	"reflect"
	"strings"
	"unicode"

	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/unistring"
)

// esbuild writes `export * as name` as an empty object that a helper then fills with getters:
//
//	var name_exports = {};
//	__export(name_exports, { member: () => member });
//	__export(outer_exports, { name: () => name_exports });
const exportHelper = "__export"

// A namespace is one such object.
type namespace struct {
	fill *ast.ExpressionStatement
	// getters are the bodies of the functions that only return it.
	getters  []*ast.ExpressionBody
	declared bool
	mentions int
}

// deferNamespaces puts off filling a namespace until a getter hands it out, if nothing else can
// reach it. Packages export hundreds of names that way, which every fresh instance would pay for.
func deferNamespaces(tree *ast.Program, text string) {
	if !strings.Contains(text, exportHelper+"(") {
		return
	}
	found := map[unistring.String]*namespace{}
	of := func(name unistring.String) *namespace {
		if found[name] == nil {
			found[name] = &namespace{}
		}
		return found[name]
	}
	walk(reflect.ValueOf(tree.Body), func(node any) ast.Expression {
		switch node := node.(type) {
		case *ast.Binding:
			target, isName := node.Target.(*ast.Identifier)
			if object, ok := node.Initializer.(*ast.ObjectLiteral); ok && isName && len(object.Value) == 0 {
				of(target.Name).declared = true
			}
		case *ast.ExpressionStatement:
			if target, getters := parseExport(node.Expression); target != nil {
				of(target.Name).fill = node
				for _, getter := range getters {
					member := of(getter.Expression.(*ast.Identifier).Name)
					member.getters = append(member.getters, getter)
				}
			}
		}
		return nil
	})
	// The words of the text count, and not the tree's names, so that one in a string for eval is a use too.
	for word := range strings.FieldsFuncSeq(text, endsWord) {
		if n := found[unistring.String(word)]; n != nil {
			n.mentions++
		}
	}
	for name, n := range found {
		if !n.declared || n.fill == nil || len(n.getters) == 0 || n.mentions != 2+len(n.getters) {
			continue
		}
		at := n.fill.Idx0()
		n.fill.Expression = callLink("defer", at, &ast.Identifier{Name: name, Idx: at}, arrowOf(at, n.fill.Expression))
		for _, getter := range n.getters {
			getter.Expression = callLink("filled", getter.Idx0(), getter.Expression)
		}
	}
}

func endsWord(r rune) bool {
	return r != '_' && r != '$' && !unicode.IsLetter(r) && !unicode.IsDigit(r)
}

// parseExport returns nil for anything but __export(target, { name: () => name, ... }).
func parseExport(expression ast.Expression) (target *ast.Identifier, getters []*ast.ExpressionBody) {
	call, ok := expression.(*ast.CallExpression)
	if !ok || len(call.ArgumentList) != 2 {
		return nil, nil
	}
	helper, isName := call.Callee.(*ast.Identifier)
	members, isObject := call.ArgumentList[1].(*ast.ObjectLiteral)
	if !isName || !isObject || helper.Name != exportHelper {
		return nil, nil
	}
	for _, property := range members.Value {
		getter := getterOf(property)
		if getter == nil {
			return nil, nil
		}
		getters = append(getters, getter)
	}
	target, _ = call.ArgumentList[0].(*ast.Identifier)
	return target, getters
}

func getterOf(property ast.Property) *ast.ExpressionBody {
	if keyed, ok := property.(*ast.PropertyKeyed); ok && !keyed.Computed {
		if arrow, ok := keyed.Value.(*ast.ArrowFunctionLiteral); ok {
			if body, ok := arrow.Body.(*ast.ExpressionBody); ok {
				if _, ok := body.Expression.(*ast.Identifier); ok {
					return body
				}
			}
		}
	}
	return nil
}
