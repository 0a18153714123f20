package dispatch_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"connectrpc.com/connect"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/paddock-sandbox/paddock/gen/paddock/v1"
	"github.com/paddock-sandbox/paddock/server/internal/nodetest"
)

// breaching passes a limit at once, whatever the machine's load.
const breaching = `() => "x".repeat(2000)`

func TestTheBreaker(t *testing.T) {
	t.Parallel()
	n := nodetest.Start(t, "--body=1KiB", "--breaker-threshold=3", "--breaker-cooldown=1h")
	n.Mount("bad", breaching, "")
	n.Mount("throws", `() => { throw new Error("x") }`, "")
	var last *pb.Problem
	for range 3 {
		assert.Equal(t, "contract_violation", n.Failure("/throws", "").Code)
		assert.Equal(t, "payload_too_large", n.Failure("/bad", strings.Repeat("x", 2000)).Code)
		last = n.Failure("/bad", "")
		require.Equal(t, "materialized_body_bytes", last.Limit)
	}

	n.Mount("good", `() => "fine"`, `{"access": "public"}`)
	_, err := n.Over(connect.WithGRPC()).Invoke("/good", "")
	p := nodetest.Problem(t, err)
	assert.Equal(t, []any{connect.CodeUnavailable, "tenant_breaker", true}, []any{connect.CodeOf(err), p.Limit, p.GetRetryable()})
	assert.Contains(t, p.Hint, `"bad" passed materialized_body_bytes in trace `+last.TraceId)
	assert.NotEmpty(t, n.Gateway("GET", "/good", "").Header.Get("Retry-After"))
	other := n.PutTenant("other", "")
	other.Mount("good", `() => "fine"`, "")
	other.Answer("/good", "")

	tenant := &pb.Tenant{}
	n.REST("GET", "T", "").Into(tenant)
	assert.True(t, tenant.Breaker.GetOpen())
	n.REST("POST", "T/breaker:reset", "").Into(tenant)
	assert.False(t, tenant.Breaker.GetOpen())
	assert.Equal(t, "materialized_body_bytes", n.Failure("/bad", "").Limit)
	n.Answer("/good", "")
}

func TestOneRunawayIsOneBreach(t *testing.T) {
	t.Parallel()
	n := nodetest.Start(t, "--body=1KiB", "--breaker-threshold=2", "--breaker-window=1ns", "--breaker-cooldown=1h")
	n.Mount("bad", breaching, "")
	n.Mount("middle", `(_, ctx) => ctx.request("next", {url: "/"})`, `{"grants": {"next": {"prefix": {"path": "/bad"}}}}`)
	n.Mount("outer", `(_, ctx) => { try { ctx.request("next", {url: "/"}) } catch (e) { return e.limit } }`,
		`{"grants": {"next": {"prefix": {"path": "/middle"}}}}`)
	for range 2 {
		assert.Equal(t, "materialized_body_bytes", n.Answer("/outer", "").GetText())
	}
	assert.Equal(t, "tenant_breaker", n.Failure("/outer", "").Limit, "catching a breach does not undo it")
}

// waiter mounts a handler that waits on a mock. The channel tells when a call has arrived, and when it is cancelled.
func waiter(t *testing.T, n *nodetest.Node, name, limits string) <-chan struct{} {
	events := make(chan struct{}, 8)
	mock := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		events <- struct{}{}
		<-r.Context().Done()
		events <- struct{}{}
	}))
	t.Cleanup(mock.Close)
	n.Mount(name, `(_, ctx) => ctx.request("fetch", {url: "`+mock.URL+`"})`,
		`{"limits": {`+limits+`}, "grants": {"fetch": {"httpOut": {"hosts": ["`+mock.URL+`"]}}}}`)
	return events
}

func TestConcurrencyAndHangingUp(t *testing.T) {
	t.Parallel()
	n := nodetest.Start(t, "--egress-allow=127.0.0.1", "--concurrency=2", "--breaker-threshold=1")
	narrow, wide := waiter(t, n, "narrow", `"concurrency": 1`), waiter(t, n, "wide", "")
	n.Mount("quick", `() => 1`, "")
	ctx, hangUp := context.WithCancel(t.Context())
	defer hangUp()
	hold := func(url string) { _, _ = n.Sandbox.Invoke(ctx, &pb.InvokeRequest{Tenant: "default", Url: url}) }

	go hold("/narrow")
	<-narrow
	assert.Contains(t, n.Failure("/narrow", "").Detail, `concurrency: mount "narrow"`)
	n.Answer("/quick", "")
	go hold("/wide")
	<-wide
	p := n.Failure("/quick", "")
	assert.Equal(t, []any{"concurrency", 2.0, true}, []any{p.Limit, p.GetCap(), p.GetRetryable()})

	hangUp()
	<-narrow
	<-wide
	require.Eventually(t, func() bool {
		return len(n.Logs(&pb.GetLogsRequest{Code: "deadline_exceeded"})) == 2
	}, 30*time.Second, 10*time.Millisecond)
	n.Answer("/quick", "")
}

func TestTheCallersDeadline(t *testing.T) {
	t.Parallel()
	n := nodetest.Start(t, "--egress-allow=127.0.0.1")
	waiter(t, n, "h", "")
	for _, ms := range []string{"0", "1000"} {
		n.REST("POST", "T/invoke", `{"url": "/h"}`, "Connect-Timeout-Ms", ms).Problem(504, "deadline_exceeded")
	}
	assert.Empty(t, n.ServerLog())
}

func TestReuseEndsWithAChangeOfSecret(t *testing.T) {
	t.Parallel()
	n := nodetest.Start(t)
	n.PutSecret("key", "first")
	const counter = `((key, count) => () => key[0] + ++count)(process.env.KEY, 0)`
	n.Mount("fresh", counter, `{"secrets": {"KEY": "key"}}`)
	n.Mount("kept", counter, `{"secrets": {"KEY": "key"}, "reuse": true}`)
	var answers []string
	for _, url := range []string{"/fresh", "/fresh", "/kept", "/kept"} {
		answers = append(answers, n.Answer(url, "").GetText())
	}
	n.PutSecret("key", "second")
	assert.Equal(t, []string{"f1", "f1", "f1", "f2", "s1"}, append(answers, n.Answer("/kept", "").GetText()))
}

func TestNearingALimitIsLogged(t *testing.T) {
	t.Parallel()
	n := nodetest.Start(t, "--body=1000")
	n.Mount("h", `() => 1`, "")
	assert.Len(t, n.Trace(n.Answer("/h", strings.Repeat("x", 800)).TraceId), 1)
	warning := n.Trace(n.Answer("/h", strings.Repeat("x", 900)).TraceId)[0]
	assert.Equal(t, []string{"warn", "materialized_body_bytes: used 90% of the limit (900 of 1000)"},
		[]string{warning.Severity, warning.Body})
}

func TestEvictedCodeIsCompiledAgain(t *testing.T) {
	t.Parallel()
	n := nodetest.Start(t, "--code-cache=1")
	n.Mount("a", `() => "a"`, "")
	n.Mount("b", `() => "b"`, "")
	for _, name := range []string{"a", "b", "a"} {
		assert.Equal(t, name, n.Answer("/"+name, "").GetText())
	}
}

func TestCodeRunByRefHasNothing(t *testing.T) {
	t.Parallel()
	n := nodetest.Start(t)
	ref := n.Mount("h", `(_, ctx) => ctx.state.get("k")`, "").Ref
	assert.Equal(t, "state", n.REST("POST", "T/invoke", `{"ref": "`+ref+`"}`).Problem(403, "capability_denied").Capability)
}
