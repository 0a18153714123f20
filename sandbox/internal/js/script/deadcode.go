package script

import (
	"reflect"
	"strings"

	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/file"
)

// goja compiles code that it takes for dead into a scratch program, but notes that code's jumps in the
// real one, whose instructions they then overwrite. It also sends the jumps of a whole try statement
// wherever one at the end of its finally block goes. Both go away if it sees no constant condition,
// and no break or continue as a member of a block. A comma hides the first and braces the second,
// and neither costs an instruction.

// conditionOf gives the test of an if or a loop, and the place of its keyword. It returns nil for
// any other node, and for a test that is true and leaves nothing dead.
func conditionOf(node any) (test *ast.Expression, keyword file.Idx) {
	switch node := node.(type) {
	case *ast.IfStatement:
		return &node.Test, node.If
	case *ast.WhileStatement:
		test, keyword = &node.Test, node.While
	case *ast.ForStatement:
		test, keyword = &node.Test, node.For
	}
	if test == nil || *test == nil {
		return nil, 0
	}
	if literal, ok := (*test).(*ast.BooleanLiteral); ok && literal.Value {
		return nil, 0
	}
	return test, keyword
}

// membersOf gives the statements of a block or of a case.
func membersOf(node any) []ast.Statement {
	switch node := node.(type) {
	case *ast.BlockStatement:
		return node.List
	case *ast.CaseStatement:
		return node.Consequent
	}
	return nil
}

// hideDeadCode changes one node of a tree.
func hideDeadCode(node any) {
	if test, _ := conditionOf(node); test != nil {
		*test = &ast.SequenceExpression{Sequence: []ast.Expression{*test}}
	}
	members := membersOf(node)
	for i, member := range members {
		if jump, ok := member.(*ast.BranchStatement); ok {
			members[i] = &ast.BlockStatement{LeftBrace: jump.Idx, List: []ast.Statement{jump}, RightBrace: jump.Idx}
		}
	}
}

// hideDeadCode makes the same changes to the text of a tree.
func (list *insertions) hideDeadCode(tree *ast.Program, source string) {
	walk(reflect.ValueOf(tree.Body), func(node any) ast.Expression {
		if test, keyword := conditionOf(node); test != nil {
			// The test's own place is inside any parentheses that it has, so the comma goes before those.
			head := strings.TrimRight(source[offsetOf(keyword):offsetOf((*test).Idx0())], "( \t\r\n")
			switch {
			case strings.HasSuffix(head, ";"):
				list.add(keyword+file.Idx(len(head)), "0,")
			case head == "if" || head == "while":
				list.add(keyword+file.Idx(strings.IndexByte(source[offsetOf(keyword):], '(')+1), "0,")
			}
		}
		for _, member := range membersOf(node) {
			if jump, ok := member.(*ast.BranchStatement); ok {
				list.add(jump.Idx0(), "{")
				list.add(jump.Idx1(), "}")
			}
		}
		return nil
	})
}
