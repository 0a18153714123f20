package dispatch_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/paddock-sandbox/paddock/gen/paddock/v1"
	"github.com/paddock-sandbox/paddock/server/internal/nodetest"
)

// gate is a host whose answers wait until it is opened. settings grant it to a mount, as ctx.config.url.
func gate(t *testing.T) (settings string, open func()) {
	opened := make(chan struct{})
	host := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { <-opened }))
	open = sync.OnceFunc(func() { close(opened) })
	t.Cleanup(host.Close)
	t.Cleanup(open)
	return fmt.Sprintf(`"config": {"url": %q}, "grants": {"fetch": {"httpOut": {"hosts": [%[1]q]}}}`, host.URL), open
}

func TestBackgroundWorkIsCountedAndDrained(t *testing.T) {
	t.Parallel()
	n := nodetest.Start(t, "--egress-allow=127.0.0.1", "--concurrency=1")
	settings, open := gate(t)
	n.Mount("h", `(_, ctx) => ctx.waitUntil(fetch(ctx.config.url).then(() => ctx.state.put("done", "yes")))`,
		`{"realTime": true, `+settings+`}`)

	trace := n.Answer("/h", "").TraceId
	assert.Empty(t, n.Logs(&pb.GetLogsRequest{TraceId: trace, Source: "invocation"}), "the closing record comes at the end")
	assert.Equal(t, "concurrency", n.Failure("/h", "").Limit)

	stopped := make(chan error)
	go func() { stopped <- n.Stop() }()
	time.AfterFunc(200*time.Millisecond, open)
	require.NoError(t, <-stopped)
	again := nodetest.Start(t, "--data="+n.Data)
	assert.Contains(t, again.REST("GET", "T/mounts/h/state", "").OK(), "yes")
	assert.Len(t, again.Logs(&pb.GetLogsRequest{TraceId: trace, Source: "invocation"}), 1)
}

func TestAMountThatFillsTheNodeByWaitingIsToldToShare(t *testing.T) {
	t.Parallel()
	n := nodetest.Start(t, "--egress-allow=127.0.0.1", "--max-workers=4")
	settings, open := gate(t)
	n.Mount("h", `(_, ctx) => fetch(ctx.config.url)`, "{"+settings+"}")
	var callers sync.WaitGroup
	defer callers.Wait()
	defer open()
	for range 8 {
		callers.Go(func() { _, _ = n.Invoke("/h", "") })
	}
	require.Eventually(t, func() bool {
		return len(n.Logs(&pb.GetLogsRequest{Source: "hint", Q: "instanceConcurrency"})) > 0
	}, time.Minute, 20*time.Millisecond)
}
