package api_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/paddock-sandbox/paddock/gen/paddock/v1"
	"github.com/paddock-sandbox/paddock/server/internal/nodetest"
)

func hasRecording(c *nodetest.Client, spanID string) bool {
	return c.REST("GET", "T/recordings/"+spanID, "").Status == http.StatusOK
}

func TestWhatIsRecorded(t *testing.T) {
	t.Parallel()
	n := nodetest.Start(t)
	const handler = `(msg) => ({ status: Number(msg.body) || msg.nothing.here })`
	for record, want := range map[string][3]bool{"off": {}, "failures": {false, true, true}, "all": {true, true, true}} {
		n.Mount(record, handler, `{"record": "`+record+`"}`)
		spans := []string{n.Answer("/"+record, "404").SpanId, n.Answer("/"+record, "500").SpanId, n.Failure("/"+record, "throw").SpanId}
		for i, span := range spans {
			assert.Equal(t, want[i], hasRecording(n.Client, span), "%s, %d", record, i)
		}
	}
	span := n.Answer("/all", "200").SpanId
	assert.Contains(t, n.PutTenant("other", "").REST("GET", "T/recordings/"+span, "").Problem(404, "not_found").Hint, "--record")
}

// plainText is a recording with all that is base64 in it spelled out.
func plainText(t *testing.T, recording string) string {
	var text strings.Builder
	for tokens := json.NewDecoder(strings.NewReader(recording)); ; {
		token, err := tokens.Token()
		if err != nil {
			require.NotZero(t, text.Len())
			return text.String()
		}
		decoded, _ := base64.StdEncoding.DecodeString(fmt.Sprint(token))
		fmt.Fprintln(&text, token, string(decoded))
	}
}

func TestARecordingHoldsNoSecretAndIsSealed(t *testing.T) {
	t.Parallel()
	echo := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Seen", r.Header.Get("X-Key"))
		fmt.Fprint(w, "the reply has ", r.Header.Get("X-Key"))
	}))
	t.Cleanup(echo.Close)
	n := nodetest.Start(t, "--egress-allow=127.0.0.1")
	grant := func(secret string) string {
		return fmt.Sprintf(`{"httpOut": {"hosts": [%q], "inject": {"header": "x-key", "secret": %q}}}`, echo.URL, secret)
	}
	n.REST("PUT", "/v1/secrets/platform", `{"value": "private-to-the-operator"}`).OK()
	acme := n.PutTenant("acme", `{"grants": {"platform": `+grant("platform")+`}}`)
	for _, name := range []string{"handed", "injected", "callee"} {
		acme.PutSecret(name, "private-and-"+name)
	}
	acme.Mount("inner", `(_, ctx) => ctx.secrets.KEY`, `{"secrets": {"KEY": "callee"}, "record": "all"}`)
	acme.Mount("h", `(msg, ctx) => {
		for (const grant of ["own", "platform"]) ctx.request(grant, { url: ctx.config.url });
		ctx.state.put("kept", ctx.secrets.KEY);
		throw new Error(ctx.state.get("kept") + ctx.request("inner", { url: "/" }).body);
	}`, `{"record": "failures", "secrets": {"KEY": "handed"}, "config": {"url": "`+echo.URL+`"},
		"grants": {"own": `+grant("injected")+`, "inner": {"prefix": {"path": "/inner"}}}}`)
	token := acme.WithRole("admin").Token

	answer := acme.Gateway("POST", "/h?t="+token, "a body with "+nodetest.OperatorToken, "Authorization", "Bearer "+token)
	failure := answer.Problem(502, "contract_violation")
	text := plainText(t, acme.REST("GET", "T/recordings/"+failure.SpanId, "").OK())
	assert.Contains(t, text, "the reply has *")
	assert.Contains(t, text, "a body with *")
	for _, hidden := range []string{"private-", token, nodetest.OperatorToken} {
		assert.NotContains(t, text, hidden)
	}
	nested := acme.Logs(&pb.GetLogsRequest{TraceId: failure.TraceId, Service: "inner"})
	assert.True(t, hasRecording(acme, nested[0].SpanId))

	files, err := filepath.Glob(filepath.Join(n.Data, "*.db*"))
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		content, err := os.ReadFile(file)
		require.NoError(t, err)
		assert.False(t, strings.Contains(string(content), "a body with"), file)
	}
}

func TestRecordingsGiveWayOnlyToTheirOwnTenants(t *testing.T) {
	t.Parallel()
	n := nodetest.Start(t, "--quota-recordings=1MiB")
	record := func(c *nodetest.Client, size int) string { return c.Answer("/h", strings.Repeat("x", size)).SpanId }
	tenants := map[string]*nodetest.Client{}
	for _, name := range []string{"calm", "greedy-1", "greedy-2"} {
		tenants[name] = n.PutTenant(name, "")
		tenants[name].Mount("h", `() => 1`, `{"record": "all"}`)
	}
	calm := record(tenants["calm"], 10)
	for _, greedy := range []*nodetest.Client{tenants["greedy-1"], tenants["greedy-2"]} {
		first, last := record(greedy, 300<<10), ""
		for range 10 {
			last = record(greedy, 300<<10)
		}
		assert.True(t, hasRecording(greedy, last))
		assert.False(t, hasRecording(greedy, first))
	}
	assert.True(t, hasRecording(tenants["calm"], calm))
}

func TestFailuresAreGroupedByCauseAcrossVersions(t *testing.T) {
	t.Parallel()
	n := nodetest.Start(t, "--breaker-threshold=1", "--breaker-cooldown=1h")
	const body = `
		if (msg.body.startsWith("order")) throw new Error("there is no " + msg.body);
		if (msg.body === "null") return null.price;
		if (msg.body === "large") return "x".repeat(2000);
		return { status: 503 };
	}`
	const settings = `{"limits": {"materializedBodyBytes": 1000}}`
	first := n.Mount("h", "(msg) => {"+body, settings).Ref
	n.Failure("/h", "order 7f3a")
	n.Failure("/h", "order abc")
	second := n.Mount("h", "(msg) => {\n\n"+body, settings).Ref
	latest := n.Failure("/h", "order 9")
	n.Failure("/h", "null")
	n.Failure("/h", "null")
	n.Answer("/h", "own")
	for range 10 {
		n.Failure("/h", "large")
	}

	listed := &pb.ListFailuresResponse{}
	n.REST("GET", "T/failures?service=h", "").Into(listed)
	var groups []string
	for _, g := range listed.Groups {
		groups = append(groups, fmt.Sprintf("%v %s %s", g.Count, g.Code, g.Limit))
	}
	require.Len(t, groups, 5)
	assert.Equal(t, []string{"3 contract_violation ", "2 contract_violation "}, groups[:2])
	assert.ElementsMatch(t, []string{"1 handler_5xx ", "1 limit_exceeded materialized_body_bytes"}, groups[2:4])
	assert.Equal(t, "9 limit_exceeded tenant_breaker", groups[4], "the breaker's refusals do not bury their cause")
	top := listed.Groups[0]
	assert.Equal(t, []any{first, second, latest.TraceId, uint32(4)}, []any{top.FirstRef, top.LastRef, top.TraceIds[0], top.Frame.Line})

	assert.JSONEq(t, "{}", n.REST("GET", "T/failures?since=2100-01-01T00:00:00Z", "").OK())
	assert.JSONEq(t, "{}", n.PutTenant("other", "").REST("GET", "T/failures", "").OK())
	assert.Contains(t, n.REST("GET", "T/stats", "").OK(), "handler_5xx")
}
