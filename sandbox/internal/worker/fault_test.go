package worker

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"github.com/paddock-sandbox/paddock/sandbox/internal/wire"
)

func stackOf(functions string) (stack []wire.Frame) {
	for _, name := range functions {
		stack = append(stack, wire.Frame{Function: string(name)})
	}
	return stack
}

func TestFoldKeepsWhatLedIntoARecursion(t *testing.T) {
	assert.Equal(t,
		[]wire.Frame{{Function: "x"}, {Function: "a", Repeats: 4999}, {Function: "b", Repeats: 4999}, {Function: "m"}},
		fold(stackOf("x"+strings.Repeat("ab", 5000)+"m")))
}

func TestFoldLosesNoCall(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		functions, calls := rapid.StringMatching(`[abc]{0,50}`).Draw(t, "functions"), 0
		for _, frame := range fold(stackOf(functions)) {
			calls += 1 + frame.Repeats
		}
		assert.Len(t, functions, calls)
	})
}
