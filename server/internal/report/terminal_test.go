package report

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	paddockv1 "github.com/paddock-sandbox/paddock/gen/paddock/v1"
)

var hostile = rapid.Map(rapid.SliceOf(rapid.OneOf(rapid.String(),
	rapid.SampledFrom([]string{"\x1b[2J", "\r", "\n", "\u009b", "\x9b", "\u202e"}))),
	func(parts []string) string { return strings.Join(parts, "") })

func TestATerminalObeysNoneOfATenantsText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text, n := hostile.Draw(t, "text"), rapid.Uint32Range(0, 200)
		frame := &paddockv1.StackFrame{Function: text, File: text, Line: n.Draw(t, "line"), Column: n.Draw(t, "column")}
		record := &paddockv1.LogRecord{Source: "invocation", Body: text, Service: text, Problem: &paddockv1.Problem{
			Detail: text, Hint: text, Stack: []*paddockv1.StackFrame{frame},
		}}
		var out strings.Builder
		To(&out).Record(record)
		To(&out).Trace([]*paddockv1.LogRecord{record}, func(string) (string, bool) { return text, true })
		assert.True(t, utf8.ValidString(out.String()))
		assert.False(t, strings.ContainsFunc(out.String(), func(r rune) bool {
			return r == '\u202e' || unicode.IsControl(r) && r != '\n' && r != '\t'
		}))
	})
}

func TestTheCauseOfANestedFailureIsInTheCallee(t *testing.T) {
	closing := func(span, parent, code string) *paddockv1.LogRecord {
		return &paddockv1.LogRecord{Source: "invocation", SpanId: span, ParentSpanId: parent, Problem: &paddockv1.Problem{Code: code}}
	}
	records := []*paddockv1.LogRecord{
		closing("c", "b", "not_found"), closing("b", "a", "limit_exceeded"), closing("a", "", "limit_exceeded"),
	}
	assert.Equal(t, "b", Outcome(records).GetSpanId())
}
