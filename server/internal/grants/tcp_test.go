package grants_test

import (
	"fmt"
	"io"
	"net"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/paddock-sandbox/paddock/gen/paddock/v1"
	"github.com/paddock-sandbox/paddock/server/internal/nodetest"
)

// pinging sends four bytes to the address in its body, and answers with the reply.
const pinging = `async (msg) => {
	const { connect } = await import("node:net");
	const [host, port] = msg.body.split(":");
	return new Promise((done, fail) => connect(port, host).on("data", done).on("error", fail).write("ping"));
}`

type echo struct {
	address        string
	accepted, open atomic.Int32
}

func newEcho(t *testing.T) *echo {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	e := &echo{address: listener.Addr().String()}
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			e.accepted.Add(1)
			e.open.Add(1)
			go func() {
				defer e.open.Add(-1)
				defer conn.Close()
				_, _ = io.Copy(conn, conn)
			}()
		}
	}()
	return e
}

func (e *echo) grant(kind string) string {
	return fmt.Sprintf(`{"grants": {"db": {%q: {"hosts": [%q]}}}}`, kind, e.address)
}

func TestASocketIsACallWithARecordAndEndsWithItsInvocation(t *testing.T) {
	t.Parallel()
	n, peer := nodetest.Start(t, "--tcp-allow=127.0.0.1/32"), newEcho(t)
	n.Mount("h", pinging, peer.grant("tcp"))
	answer := n.Answer("/h", peer.address)
	assert.Equal(t, "ping", answer.GetText())
	assert.EqualValues(t, 1, answer.Usage.OutboundCalls)
	require.Eventually(t, func() bool { return peer.open.Load() == 0 }, time.Minute, time.Millisecond)

	records := n.Logs(&pb.GetLogsRequest{TraceId: answer.TraceId, Source: "outbound"})
	require.Len(t, records, 1)
	call := records[0].Outbound
	assert.Equal(t, []any{"db", "tcp://" + peer.address, 4.0, 4.0}, []any{call.Grant, call.Url, call.SentBytes, call.ReceivedBytes})
}

func TestASocketNeedsItsOwnGrantAndItsOwnLeave(t *testing.T) {
	t.Parallel()
	n, peer, other := nodetest.Start(t, "--egress-allow=127.0.0.1/32"), newEcho(t), newEcho(t)
	allowed := n.PutTenant("allowed", `{"tcpAllow": ["127.0.0.1"]}`)
	for name, c := range map[string]struct {
		client         *nodetest.Client
		settings, hint string
	}{
		"no grant":         {allowed, "", "--allow tcp://" + peer.address},
		"a grant for HTTP": {allowed, peer.grant("httpOut"), `{"tcp": {"hosts"`},
		"another port":     {allowed, other.grant("tcp"), "Its tcp grants have: " + other.address},
		"leave for HTTP":   {n.Client, peer.grant("tcp"), "--tcp-allow"},
	} {
		c.client.Mount("h", pinging, c.settings)
		p := c.client.Failure("/h", peer.address)
		assert.Equal(t, "capability_denied", p.Code, name)
		assert.Contains(t, p.Hint, c.hint, name)
		require.NotEmpty(t, p.Stack, name)
		assert.EqualValues(t, 4, p.Stack[0].Line, name)
	}
	assert.Zero(t, peer.accepted.Load())

	allowed.Mount("h", pinging, peer.grant("tcp"))
	assert.Equal(t, "ping", allowed.Answer("/h", peer.address).GetText())
}

func TestWithoutTheFeatureHTTPThereAreNoSockets(t *testing.T) {
	t.Parallel()
	n, peer := nodetest.Start(t, "--features=js", "--tcp-allow=127.0.0.1/32"), newEcho(t)
	n.Mount("h", pinging, peer.grant("tcp"))
	assert.Equal(t, "engine_unavailable", n.Failure("/h", peer.address).Code)
}

func TestATCPGrantNeedsAPort(t *testing.T) {
	t.Parallel()
	n := nodetest.Start(t)
	ref := n.Deploy("h", "export default () => 1")
	settings := fmt.Sprintf(`{"path": "/h", "ref": %q, "grants": {"db": {"tcp": {"hosts": ["db.test"]}}}}`, ref)
	p := n.REST("PUT", "T/mounts/h", settings).Problem(422, "validation_failed")
	assert.Contains(t, p.Errors[0].Error, "db.example.com:5432")
}
