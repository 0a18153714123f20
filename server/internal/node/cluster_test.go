package node_test

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/paddock-sandbox/paddock/gen/paddock/v1"
	"github.com/paddock-sandbox/paddock/server/internal/nodetest"
	"github.com/paddock-sandbox/paddock/server/internal/pgtest"
	"github.com/paddock-sandbox/paddock/server/internal/vault"
)

var sharedKey = "--secret-key=" + vault.NewKey()

func join(t *testing.T, database string, flags ...string) *nodetest.Node {
	return nodetest.Start(t, append(flags, "--database="+database, sharedKey)...)
}

func eventually(t *testing.T, condition func() bool) {
	t.Helper()
	require.Eventually(t, condition, 30*time.Second, 10*time.Millisecond)
}

func TestWhatIsNewWorksOnEveryNodeAtOnce(t *testing.T) {
	t.Parallel()
	database := pgtest.Database(t)
	a, b := join(t, database), join(t, database)
	for i := range 5 {
		name := "t" + strconv.Itoa(i)
		onA, onB := a.PutTenant(name, ""), b.In(name)
		onB.Gateway("GET", onA.Mount("h", `() => 1`, `{"access": "public"}`).Path, "").OK()
		onB.As(onA.WithRole("invoke").Token).Answer("/h", "")
		onB.REST("POST", "T/invoke", `{"ref": "`+onA.Deploy("other", "export default () => 2")+`"}`).OK()
	}
	assert.ErrorContains(t, startError(t, "--database="+database), "the same on every node")
}

func TestChangesReachEveryNode(t *testing.T) {
	t.Parallel()
	database := pgtest.Database(t)
	flags := []string{"--breaker-threshold=1", "--breaker-cooldown=1h"}
	a, b := join(t, database, flags...), join(t, database, flags...)
	a.PutSecret("key", "first")
	a.Mount("h", `(_, ctx) => ctx.secrets.KEY`, `{"secrets": {"KEY": "key"}}`)
	a.Mount("bad", `() => "x".repeat(2000)`, `{"limits": {"materializedBodyBytes": 1000}}`)
	token := a.WithRole("invoke").Token
	outcome := func() string {
		answer, err := b.As(token).Invoke("/h", "body")
		if err != nil {
			p := nodetest.Problem(t, err)
			return p.Code + " " + p.Limit
		}
		return answer.GetText()
	}
	becomes := func(want string) { eventually(t, func() bool { return outcome() == want }) }

	becomes("first")
	a.PutSecret("key", "second")
	becomes("second")
	a.Failure("/bad", "")
	becomes("limit_exceeded tenant_breaker")
	a.REST("POST", "T/breaker:reset", "").OK()
	becomes("second")
	a.PutTenant("default", `{"limits": {"materializedBodyBytes": 1}}`)
	becomes("payload_too_large materialized_body_bytes")
	me := &pb.WhoAmIResponse{}
	a.As(token).REST("GET", "/v1/whoami", "").Into(me)
	a.REST("DELETE", "T/tokens/"+me.Token.Id, "").OK()
	becomes("unauthorized ")
}

func TestLogsAndTailsShowAllNodes(t *testing.T) {
	t.Parallel()
	database := pgtest.Database(t)
	a, b := join(t, database), join(t, database)
	a.Mount("h", `(msg) => console.log(msg.body)`, "")
	stream, err := a.Sandbox.TailLogs(t.Context(), &pb.TailLogsRequest{Tenant: "default", Source: "console"})
	require.NoError(t, err)
	require.True(t, stream.Receive(), stream.Err())

	// It takes one line to pass, since a tail skips those that a starved node stores too late.
	ctx, traceID := t.Context(), b.Answer("/h", "from b").TraceId
	go func() {
		for ctx.Err() == nil {
			_, _ = b.Invoke("/h", "from b")
			time.Sleep(500 * time.Millisecond)
		}
	}()
	require.True(t, stream.Receive(), stream.Err())
	require.NotEmpty(t, stream.Msg().Records)
	assert.Equal(t, "from b", stream.Msg().Records[0].Body)
	eventually(t, func() bool { return len(a.Trace(traceID)) == 2 })
}

func TestANodeOutlivesItsDatabase(t *testing.T) {
	t.Parallel()
	database := pgtest.Database(t)
	link := pgtest.NewLink(t, database)
	n, other := join(t, link.URL, "--log-bytes=8MiB"), join(t, database)
	n.Mount("h", `() => "old"`, "")
	n.Mount("state", `(_, ctx) => ctx.state.put("k", "v")`, "")
	n.Mount("flood", `() => { for (let i = 0; i < 1500; i++) console.log("x".repeat(4000)) }`, "")

	link.Cut()
	during := n.Answer("/h", "")
	p := n.REST("PUT", "T/secrets/key", `{"value": "x"}`).Problem(503, "unavailable")
	assert.Equal(t, []any{"the database is unavailable", true}, []any{p.Detail, p.GetRetryable()})
	p = n.Failure("/state", "")
	assert.Equal(t, []any{"unavailable", false}, []any{p.Code, p.GetRetryable()})
	n.REST("GET", "T/logs", "").Problem(503, "unavailable")
	n.REST("GET", "/readyz", "").OK()
	for range 10 {
		n.Answer("/flood", "")
	}
	assert.Regexp(t, `\npaddock_log_records_lost_total [1-9]`, n.REST("GET", "/metrics", "").OK())
	assert.Regexp(t, `\npaddock_resource_held\{resource="log_queue",tenant="default"\} [1-9]`, n.REST("GET", "/metrics", "").OK())
	other.Mount("h", `() => "new"`, "")

	link.Mend()
	eventually(t, func() bool { answer, _ := n.Invoke("/h", ""); return answer.GetText() == "new" })
	eventually(t, func() bool { return len(other.Logs(&pb.GetLogsRequest{Source: "limit", Q: "records were lost"})) > 0 })
	assert.Len(t, other.Trace(during.TraceId), 1)
	eventually(t, func() bool { _, err := n.Invoke("/state", ""); return err == nil })
}

func TestMountsHaveBreakersOfTheirOwnOnEveryNode(t *testing.T) {
	t.Parallel()
	database := pgtest.Database(t)
	flags := []string{"--breaker-threshold=1", "--breaker-cooldown=1h", "--body=1000"}
	a, b := join(t, database, flags...), join(t, database, flags...)
	a.PutTenant("default", `{"breakerScope": "mount"}`)
	const breach, run = `(msg) => msg.body ? "x".repeat(2000) : 1`, `{"source": "export default () => 'x'.repeat(2000)"}`
	for _, name := range strings.Fields("run m0 m1 m2 m3 m4 m5 m6") {
		a.Mount(name, breach, "")
	}
	refusal := func(path string) string {
		if _, err := b.Invoke(path, ""); err != nil {
			return nodetest.Problem(t, err).Limit
		}
		return ""
	}

	a.REST("POST", "T/run", run).OK()
	assert.Equal(t, "mount_breaker", a.REST("POST", "T/run", run).Problem(503, "limit_exceeded").Limit)
	for i := range 6 {
		a.Failure("/m"+strconv.Itoa(i), "breach")
	}
	tenant := &pb.Tenant{}
	eventually(t, func() bool {
		b.REST("GET", "T", "").Into(tenant)
		return len(tenant.Breaker.OpenMounts) == 7
	})
	assert.Equal(t, []string{"mount_breaker", "", ""}, []string{refusal("/m0"), refusal("/m6"), refusal("/run")})

	b.Failure("/m6", "breach")
	assert.Equal(t, "tenant_breaker", refusal("/run"))
	a.REST("POST", "T/breaker:reset", "").OK()
	eventually(t, func() bool { return refusal("/m0")+refusal("/m6")+refusal("/run") == "" })
}

func TestNodesShareABudget(t *testing.T) {
	t.Parallel()
	database := pgtest.Database(t)
	a, b := join(t, database), join(t, database)
	a.PutTenant("default", `{"quotas": {"monthlyInvocations": 2}}`).Mount("h", `() => 1`, "")
	a.Answer("/h", "")
	b.Answer("/h", "")
	for _, n := range []*nodetest.Node{a, b} {
		tenant := &pb.Tenant{}
		eventually(t, func() bool {
			n.REST("GET", "T", "").Into(tenant)
			return tenant.QuotaUsage.GetMonthlyInvocations() == 2
		})
		assert.Equal(t, "monthly_invocations", n.Failure("/h", "").Limit)
	}
}

func TestReleasesRecordingsAndFailuresAreOnEveryNode(t *testing.T) {
	t.Parallel()
	database := pgtest.Database(t)
	a, b := join(t, database), join(t, database)
	a.REST("POST", "T/release", `{"code": {"h": {"source": "export default () => null.price"}},
		"mounts": {"h": {"path": "/h", "ref": "code:h", "record": "failures"}}}`).OK()
	a.Failure("/h", "")
	span := b.Failure("/h", "").SpanId
	eventually(t, func() bool { return a.REST("GET", "T/recordings/"+span, "").Status == 200 })
	eventually(t, func() bool {
		listed := &pb.ListFailuresResponse{}
		a.REST("GET", "T/failures", "").Into(listed)
		return len(listed.Groups) == 1 && listed.Groups[0].Count == 2
	})
}
