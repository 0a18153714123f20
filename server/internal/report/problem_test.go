package report

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	paddockv1 "github.com/paddock-sandbox/paddock/gen/paddock/v1"
)

func TestAnExcerptCountsAsAStackDoes(t *testing.T) {
	var out strings.Builder
	problem := &paddockv1.Problem{Stack: []*paddockv1.StackFrame{{File: "a.js", Line: 3, Column: 7}}}
	To(&out).Problem(problem, func(string) (string, bool) { return "one\rtwo\u2028'😀'; boom()\r\n", true })
	assert.Contains(t, out.String(), ">    3 | '😀'; boom()\n       |      ^\n")
}
