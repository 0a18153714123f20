package script

import (
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/dop251/goja/ast"
)

var forAwaitVariables = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`, (more\d*), (temp\d*), (error\d*); (more\d* = !\(temp)`)
})

// runsAsyncGenerator is in all code in which esbuild has made a plain generator of an async one.
const runsAsyncGenerator = Link + ".asyncGenerator("

// mendLowered corrects what esbuild wrote for the generators of a source. No line moves.
func mendLowered(code, source string) string {
	// esbuild's own helpers come first. One resumes a generator wrongly after an await in a finally block.
	// The other wraps the operand of every yield*, and takes an async iterator even for a plain generator.
	for opening, replacement := range map[string]string{
		"= (__this, __arguments, generator) => {\n": "= (self, args, generator) => { " +
			"return " + runsAsyncGenerator + "__await, generator.apply(self, args));\n",
		"var __yieldStar = (value) => {\n": "var __yieldStar = (value, inAsync) => { " +
			"return inAsync ? " + Link + ".delegate(value) : value;\n",
	} {
		if strings.Count(code, opening) > strings.Count(source, opening) {
			code = strings.Replace(code, opening, replacement, 1)
		}
	}
	if !strings.Contains(code, "__forAwait") {
		return code
	}
	// A for await loop that is entered again must not see how it ended the time before.
	return forAwaitVariables().ReplaceAllString(code, ", $1 = false, $2, $3 = void 0; $4")
}

// asyncDelegations lists the calls of __yieldStar that are in what was an async generator, and so need its second argument.
func asyncDelegations(tree *ast.Program, text string) []*ast.CallExpression {
	if !strings.Contains(text, runsAsyncGenerator) {
		return nil
	}
	var found, unclaimed []*ast.CallExpression
	claimed := map[ast.Expression][]*ast.CallExpression{}
	walk(reflect.ValueOf(tree.Body), func(node any) ast.Expression {
		switch node := node.(type) {
		case *ast.FunctionLiteral:
			// Inner functions come first, and have claimed their own.
			first := slices.IndexFunc(unclaimed, func(call *ast.CallExpression) bool { return call.Idx0() > node.Body.LeftBrace })
			if first >= 0 {
				claimed[node], unclaimed = slices.Clone(unclaimed[first:]), unclaimed[:first]
			}
		case *ast.CallExpression:
			if calls(node, "__yieldStar") {
				unclaimed = append(unclaimed, node)
			} else if calls(node, "__asyncGenerator") {
				found = append(found, claimed[node.ArgumentList[len(node.ArgumentList)-1]]...)
			}
		}
		return nil
	})
	return found
}

// markSpecimens finds the `async function* () {}` that code writes to reach the constructor or the prototypes of its kind.
func markSpecimens(tree *ast.Program, text string) {
	if !strings.Contains(text, runsAsyncGenerator) {
		return
	}
	// Most of a specimen's length is indentation.
	const longestSpecimen = 500
	const lowered = "function(){return__asyncGenerator(this,null,function*(){});}"
	mark := func(place *ast.Expression) {
		function, ok := (*place).(*ast.FunctionLiteral)
		if ok && len(function.Source) < longestSpecimen && strings.Join(strings.Fields(function.Source), "") == lowered {
			*place = callLink("specimen", function.Function, function)
		}
	}
	walk(reflect.ValueOf(tree.Body), func(node any) ast.Expression {
		if read, ok := node.(*ast.DotExpression); ok {
			mark(&read.Left)
		} else if call, ok := node.(*ast.CallExpression); ok && len(call.ArgumentList) == 1 {
			mark(&call.ArgumentList[0])
		}
		return nil
	})
}

// calls reports whether a call is of a plain name, and has an argument.
func calls(call *ast.CallExpression, name string) bool {
	callee, ok := call.Callee.(*ast.Identifier)
	return ok && callee.Name.String() == name && len(call.ArgumentList) > 0
}
