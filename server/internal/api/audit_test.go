package api_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/paddock-sandbox/paddock/gen/paddock/v1"
	"github.com/paddock-sandbox/paddock/server/internal/nodetest"
)

// events lists an audit, oldest first.
func events(c *nodetest.Client, path string) (lines []string) {
	page := &pb.ListAuditEventsResponse{}
	c.REST("GET", path, "").Into(page)
	for _, e := range slices.Backward(page.Events) {
		line := fmt.Sprint(e.Action, " ", e.Target, " ", e.Changed)
		if e.Denied {
			line += " denied"
		}
		lines = append(lines, line)
	}
	return lines
}

func TestEveryWriteIsAudited(t *testing.T) {
	t.Parallel()
	n := nodetest.Start(t)
	acme := n.PutTenant("acme", `{"limits": {"cpuMs": 5000}}`)
	acme.PutSecret("key", "a-private-value")
	ref := acme.Mount("h", `(_, ctx) => ctx.state.put("own", "write")`, "").Ref
	acme.Answer("/h", "")
	acme.REST("PUT", "T/mounts/h", `{"path": "/h", "ref": "`+ref+`", "config": {"a": "a-private-value"}, "limits": {}}`).OK()
	acme.REST("PUT", "T/mounts/h?createOnly=true", `{"path": "/h", "ref": "`+ref+`"}`).Problem(409, "conflict")
	acme.REST("PUT", "T?createOnly=true", `{}`).Problem(409, "conflict")
	acme.REST("PUT", "T/mounts/h/state", `{"key": "a-private-value", "value": "a-private-value"}`).OK()
	job, token := &pb.Job{}, &pb.CreateTokenResponse{}
	acme.REST("POST", "T/jobs", `{"url": "/h", "delayMs": 1e6}`).Into(job)
	acme.REST("POST", "T/jobs/"+job.Id+":cancel", "").OK()
	acme.REST("POST", "T/tokens", `{"role": "admin", "label": "ci"}`).Into(token)
	deleted := acme.As(token.Token).REST("DELETE", "T/mounts/h", "")
	newest := &pb.ListAuditEventsResponse{}
	acme.REST("GET", "T/audit?pageSize=1", "").Into(newest)
	e := newest.Events[0]
	assert.Equal(t, []string{"acme", token.Id, "ci", deleted.Header.Get("X-Trace-Id")}, []string{e.Tenant, e.Actor, e.Label, e.TraceId})
	acme.REST("POST", "T/breaker:reset", "").OK()
	acme.REST("DELETE", "T", "").OK()
	n.REST("PUT", "/v1/secrets/platform", `{"value": "a-private-value"}`).OK()

	assert.Equal(t, []string{
		"PutTenant acme [limits]", "PutSecret key [value]", "Deploy " + ref + " []", "PutMount h [path ref access]", "PutMount h [config]",
		"PutState h [state]", "CancelJob " + job.Id + " [state]", "CreateToken " + token.Id + " [role label]", "DeleteMount h []",
		"ResetBreaker acme []", "DeleteTenant acme []", "PutOperatorSecret platform [value]",
	}, events(n.Client, "/v1/audit"))
	assert.NotContains(t, n.REST("GET", "/v1/audit", "").OK(), "a-private-value")
	assert.Equal(t, []string{"PutTenant acme []"}, events(n.PutTenant("acme", ""), "T/audit"))
	assert.Len(t, events(n.Client, "/v1/audit?tenantName=acme"), 12)
}

func TestDenialsAreAuditedInTheTokensOwnTenantAtABoundedRate(t *testing.T) {
	t.Parallel()
	n := nodetest.Start(t)
	greedy, calm := n.PutTenant("greedy", ""), n.PutTenant("calm", "")
	noisy, reader := greedy.WithRole("admin").In("calm"), calm.WithRole("read")
	for range 200 {
		noisy.REST("DELETE", "T/mounts/h", "").Problem(403, "forbidden")
	}
	reader.REST("GET", "T/tokens", "").Problem(403, "forbidden")
	reader.REST("DELETE", "T/tokens/"+reader.Token, "").Problem(403, "forbidden")
	reader.REST("PUT", "T/secrets/key", `{"value": "v"}`).Problem(403, "forbidden")

	flood := events(greedy, "T/audit?pageSize=1000")
	require.Less(t, len(flood), 60)
	assert.Equal(t, "DeleteMount h [] denied", flood[len(flood)-1])
	assert.Equal(t, []string{"DeleteToken  [] denied", "PutSecret key [] denied"}, events(calm, "T/audit")[2:])
}

func TestADeployTokenChangesOnlyCode(t *testing.T) {
	t.Parallel()
	n := nodetest.Start(t)
	const settings = `"path": "/h/", "config": {"a": 1}, "grants": {"fetch": {"httpOut": {"hosts": ["EXAMPLE.com"]}}}`
	first := n.Mount("h", `() => "one"`, "{"+settings+"}").Ref
	ci := n.WithRole("deploy")
	second := ci.Deploy("h", `export default () => "two"`)

	ci.REST("PUT", "T/mounts/h", `{`+settings+`, "ref": "`+first+`", "canary": {"ref": "`+second+`", "percent": 1}}`).OK()
	ci.REST("POST", "T/mounts/h:promote", "").OK()
	assert.Equal(t, "two", n.Answer("/h", "").GetText())
	ci.REST("POST", "T/mounts/h:rollback", "").OK()
	ci.REST("PUT", "T/mounts/h", ci.REST("GET", "T/mounts/h", "").OK()).OK()

	for _, change := range []string{`"access": "public"`, `"reuse": true`, `"limits": {"cpuMs": 1}`, `"secrets": {"A": "missing"}`} {
		ci.REST("PUT", "T/mounts/h", `{`+settings+`, "ref": "`+first+`", `+change+`}`).Problem(403, "forbidden")
	}
	refused := ci.REST("PUT", "T/mounts/h", `{"path": "/h", "ref": "`+first+`"}`)
	assert.Contains(t, refused.Problem(403, "forbidden").Detail, "config, grants")
	ci.REST("PUT", "T/mounts/new", `{"path": "/new", "ref": "`+first+`"}`).Problem(403, "forbidden")
}
