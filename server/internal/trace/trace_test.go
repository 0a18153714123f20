package trace

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

const id, span = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"

func TestAValidTraceparentIsPassedOn(t *testing.T) {
	for _, header := range []string{"00-" + id + "-" + span + "-01", "00-" + id + "-" + span + "-00"} {
		received, sent := http.Header{"Traceparent": {header}, "Tracestate": {"a=1,b=2"}}, http.Header{}
		Continue(received).Propagate(sent, span)
		assert.Equal(t, received, sent)
	}
	assert.Equal(t, Context{ID: id, Parent: span},
		Continue(http.Header{"Traceparent": {"01-" + id + "-" + span + "-01-later-versions-may-add"}}))
}

func TestALongTracestateLosesWholeEntries(t *testing.T) {
	long := "b=" + strings.Repeat("x", 300)
	c := Continue(http.Header{"Traceparent": {"00-" + id + "-" + span + "-01"}, "Tracestate": {"a=1", long, long}})
	assert.Equal(t, "a=1,"+long, c.State)
}

func TestAnInvalidTraceparentStartsANewTrace(t *testing.T) {
	zeros := strings.Repeat("0", 32)
	for _, header := range []string{
		"", id, "ff-" + id + "-" + span + "-01", "00-" + id + "-" + span + "-01-x", "00-" + strings.ToUpper(id) + "-" + span + "-01",
		"00-" + zeros + "-" + span + "-01", "00-" + id + "-" + zeros[:16] + "-01",
		"00-" + strings.Replace(id, "9", "z", 1) + "-" + span + "-01",
	} {
		c := Continue(http.Header{"Traceparent": {header}, "Tracestate": {"a=1"}})
		assert.Regexp(t, "^[0-9a-f]{32}$", c.ID)
		assert.NotContains(t, header, c.ID)
		assert.Empty(t, c.Parent+c.State)
	}
}
