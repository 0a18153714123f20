package problem

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/paddock-sandbox/paddock/sandbox"
)

func TestAnyProblemFitsOnTheWire(t *testing.T) {
	text := rapid.Custom(func(t *rapid.T) string {
		unit := rapid.SampledFrom([]string{"x", "é", "\x01", "\xff", "😀"}).Draw(t, "unit")
		return strings.Repeat(unit, rapid.IntRange(0, 2000).Draw(t, "count"))
	})
	rapid.Check(t, func(t *rapid.T) {
		f := &sandbox.Failure{
			Code: sandbox.CodeContractViolation, Detail: "handle rejected: " + text.Draw(t, "detail"), Hint: text.Draw(t, "hint"),
		}
		frame := sandbox.Frame{Function: text.Draw(t, "function"), File: text.Draw(t, "file"), Line: 7}
		for range rapid.IntRange(1, 80).Draw(t, "frames") {
			f.Stack = append(f.Stack, frame)
		}
		f.Capability = text.Draw(t, "capability")
		p := ForCaller(New(f, "acme", strings.Repeat("a", 32)), true)
		require.LessOrEqual(t, len(encode(p)), maxWireBytes)
		require.LessOrEqual(t, len(p.Detail), maxWireText)
		require.True(t, utf8.ValidString(p.Detail))
		require.True(t, strings.HasPrefix(p.Detail, "handle rejected: "))
		require.EqualValues(t, 7, p.Stack[0].Line)
	})
}
