package script

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dop251/goja"
	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/file"
	"github.com/dop251/goja/parser"
	"github.com/evanw/esbuild/pkg/api"
)

// MendEval gives the code of an eval or of new Function the mends that a module gets. goja takes such
// code only as text, so they are edits to that. Code that needs none costs a few searches for words,
// and code that does not parse is left for goja to refuse. global says that it runs in the global scope.
func MendEval(source string, global bool) string {
	has := func(word string) bool { return strings.Contains(source, word) }
	if has("?.") && (has("...") || has(")(") || has(")?.(")) || has("async") && has("*") {
		lowered := api.Transform(source, api.TransformOptions{Supported: faultySyntax(), Charset: api.CharsetUTF8})
		if len(lowered.Errors) == 0 {
			source = keepHelpersLocal(mendLowered(string(lowered.Code), source))
		}
	}
	mayHideLexicals := global && has("function") && (has("const") || has("let") || has("class"))
	mindsDeadCode := has("break") || has("continue") || has("super")
	if !has("new.target") && !has("eval(") && !has(runsAsyncGenerator) && !mindsDeadCode && !mayHideLexicals {
		return source
	}
	tree, err := goja.Parse("", source, parser.WithDisableSourceMaps)
	if err != nil {
		return source
	}
	var edits insertions
	for _, function := range readersOfNewTarget(tree, source) {
		edits.atStartOf(function.Body.List, function.Body.LeftBrace+1, fmt.Sprintf("%s.enter(%t);", Link, canConstruct(function)))
	}
	for _, call := range asyncDelegations(tree, source) {
		edits.add(call.RightParenthesis, ", true")
	}
	for _, call := range directEvals(tree, source) {
		// Further arguments end up in the inner call, which ignores them as eval does.
		edits.add(call.LeftParenthesis+1, Link+".evalSource(")
		edits.add(call.RightParenthesis, ")")
	}
	if mindsDeadCode {
		edits.hideDeadCode(tree, source)
	}
	source = edits.applyTo(source)
	if mayHideLexicals {
		return closeOverLexicals(source)
	}
	return source
}

// keepHelpersLocal stops one eval's helpers from replacing those of an earlier one, as variables would.
func keepHelpersLocal(code string) string {
	for _, helper := range []string{"__knownSymbol", "__typeError", "__await", "__asyncGenerator", "__yieldStar", "__forAwait"} {
		code = strings.Replace(code, "var "+helper+" = ", "let "+helper+" = ", 1)
	}
	return code
}

// closeOverLexicals turns a global eval's function declarations into variables that are set first.
// goja makes declared functions before the scope of the eval's let, const and class, which they then miss.
func closeOverLexicals(source string) string {
	tree, err := goja.Parse("", source, parser.WithDisableSourceMaps)
	if err != nil || !slices.ContainsFunc(tree.Body, isLexical) {
		return source
	}
	var hoisted strings.Builder
	rest := []byte(source)
	for _, statement := range tree.Body {
		declaration, ok := statement.(*ast.FunctionDeclaration)
		if !ok {
			continue
		}
		function := declaration.Function
		start, end := offsetOf(function.Idx0()), offsetOf(function.Idx1())
		// The function loses its own name, so that one that assigns to that name changes the variable.
		head, tail := source[start:offsetOf(function.Name.Idx)], source[offsetOf(function.ParameterList.Opening):end]
		fmt.Fprintf(&hoisted, "var %s = %s%s;", function.Name.Name, head, tail)
		copy(rest[start:end], ";"+strings.Repeat(" ", end-start))
	}
	var edits insertions
	edits.atStartOf(tree.Body, 1, hoisted.String())
	return edits.applyTo(string(rest))
}

func isLexical(statement ast.Statement) bool {
	switch statement.(type) {
	case *ast.LexicalDeclaration, *ast.ClassDeclaration:
		return true
	}
	return false
}

// offsetOf converts a place in a tree, which counts from 1.
func offsetOf(at file.Idx) int { return int(at) - 1 }

type insertion struct {
	offset int
	text   string
}

type insertions []insertion

func (list *insertions) add(at file.Idx, text string) {
	*list = append(*list, insertion{offsetOf(at), text})
}

// atStartOf adds statements to a block that opens at a place, after any "use strict".
func (list *insertions) atStartOf(block []ast.Statement, opens file.Idx, statements string) {
	if directives := afterDirectives(block); directives > 0 {
		list.add(block[directives-1].Idx1(), ";"+statements)
	} else {
		list.add(opens, statements)
	}
}

func (list *insertions) applyTo(source string) string {
	slices.SortStableFunc(*list, func(a, b insertion) int { return a.offset - b.offset })
	var edited strings.Builder
	done := 0
	for _, next := range *list {
		edited.WriteString(source[done:next.offset] + next.text)
		done = next.offset
	}
	return edited.String() + source[done:]
}
