package main

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// A cap on the size of the server's files fails its writes as a full disk does.
func TestAFullDiskFailsClearlyAndCorruptsNothing(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	s := serve(t, data)
	s.Mount("h", `(msg, ctx) => msg.body ? ctx.state.put("k", msg.body) : ctx.state.get("k")`, "")
	s.Answer("/h", "before")
	capFiles := func(bytes uint64) {
		require.NoError(t, unix.Prlimit(s.cmd.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: bytes, Max: unix.RLIM_INFINITY}, nil))
	}

	capFiles(1)
	source := "export default () => " + strconv.Quote(strings.Repeat("x", 100<<10))
	assert.Contains(t, s.REST("PUT", "T/code/big", source).Problem(503, "unavailable").Detail, "disk is full")
	assert.Contains(t, s.Failure("/h", "during").Detail, "disk is full")
	during := s.Answer("/h", "")
	assert.Equal(t, "before", during.GetText())
	s.REST("GET", "T/logs", "").OK()

	capFiles(unix.RLIM_INFINITY)
	assert.NotEmpty(t, s.Trace(during.TraceId))
	s.Answer("/h", "after")
	require.NoError(t, s.cmd.Process.Kill())
	require.Error(t, s.cmd.Wait())
	s = serve(t, data)
	assert.Equal(t, "after", s.Answer("/h", "").GetText())
	s.REST("GET", "T/code/big", "").Problem(404, "not_found")
}
