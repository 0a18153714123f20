package api_test

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/paddock-sandbox/paddock/gen/paddock/v1"
	"github.com/paddock-sandbox/paddock/server/internal/nodetest"
)

func TestVersions(t *testing.T) {
	t.Parallel()
	n := nodetest.Start(t)
	deploy := func(query, source string) string {
		deployed := &pb.DeployResponse{}
		n.REST("PUT", "T/code/h"+query, source).Into(deployed)
		return deployed.Ref
	}
	const typed = "export default (): string => 'é'"
	first, second := deploy("?filename=app.ts", typed), deploy("?filename=other.ts", typed)
	assert.Regexp(t, "^code:h@[0-9a-f]{32}$", first)
	assert.NotEqual(t, first, second)
	assert.Equal(t, first, deploy("?filename=app.ts", typed))
	n.REST("PUT", "T/mounts/m", `{"path": "/m", "ref": "`+first+`"}`).OK()

	var seen []string
	for page := (&pb.ListCodeResponse{NextPageToken: ""}); len(seen) == 0 || page.NextPageToken != ""; {
		n.REST("GET", "T/code/h?pageSize=1&pageToken="+page.NextPageToken, "").Into(page)
		seen = append(seen, fmt.Sprint(page.Versions[0].Ref, page.Versions[0].Mounts))
	}
	assert.Equal(t, []string{second + "[]", first + "[m]"}, seen)

	path := func(ref string) string { return "T/code/h/" + strings.TrimPrefix(ref, "code:h@") }
	downloaded := &pb.GetCodeResponse{}
	n.REST("GET", path(first), "").Into(downloaded)
	assert.Equal(t, typed, downloaded.GetSource())
	n.REST("DELETE", path(first), "").Problem(409, "conflict")
	n.REST("DELETE", path(second), "").OK()
	p := n.REST("POST", "T/invoke", `{"ref": "`+second+`"}`).Problem(404, "not_found")
	assert.Equal(t, `deployed code "`+second+`" not found`, p.Detail)
	assert.Contains(t, p.Hint, first)
}

func TestAMountCanBeReadChangedAndPutBack(t *testing.T) {
	t.Parallel()
	n := nodetest.Start(t)
	n.Mount("h", "(_, ctx) => ctx.config.word", `{"path": "/a//b/", "config": {"word": "one"}, "limits": {"cpuMs": 5000}}`)
	read := n.REST("GET", "T/mounts/h", "").OK()
	changed := &pb.Mount{}
	n.REST("PUT", "T/mounts/h", strings.Replace(read, `"one"`, `"two"`, 1)).Into(changed)
	assert.Equal(t, "two", n.Answer("/a/b", "").GetText())
	assert.Equal(t, []any{"/a/b", "token", uint32(5000), uint32(30000)},
		[]any{changed.Path, changed.Access, changed.EffectiveLimits.GetCpuMs(), changed.EffectiveLimits.GetWallClockMs()})

	n.REST("PUT", "T/mounts/h", read).Problem(409, "conflict")
	n.REST("DELETE", "T/mounts/h?etag=stale", "").Problem(409, "conflict")
	n.REST("DELETE", "T/mounts/h", `{"etag": "stale"}`).Problem(409, "conflict")
	n.REST("PUT", "T/mounts/rival", `{"path": "/a/b/", "ref": "`+changed.Ref+`"}`).Problem(409, "conflict")
	n.REST("POST", "T/mounts/h:rollback", "").Problem(409, "conflict")

	tenant := n.REST("GET", "T", "").OK()
	n.REST("PUT", "T", tenant).OK()
	n.REST("PUT", "T", tenant).Problem(409, "conflict")
}

func TestATenantsNewLimitsReachItsMounts(t *testing.T) {
	t.Parallel()
	n := nodetest.Start(t)
	n.Mount("h", `() => "x".repeat(2000)`, "")
	n.Answer("/h", "")
	n.PutTenant("default", `{"limits": {"materializedBodyBytes": 1000}}`)
	assert.EqualValues(t, 1000, n.Failure("/h", "").GetCap())
}

func TestATimesOffsetNeedsNoEscaping(t *testing.T) {
	t.Parallel()
	n := nodetest.Start(t)
	n.Mount("h", "() => 1", "")
	traceID := n.Answer("/h", "").TraceId
	assert.Contains(t, n.REST("GET", "T/logs?since=2020-01-01T00:00:00+01:00", "").OK(), traceID)
	assert.NotContains(t, n.REST("GET", "T/logs?until=2020-01-01T00:00:00+01:00", "").OK(), traceID)
}

func TestAFailedTrialRunChangesNothing(t *testing.T) {
	t.Parallel()
	n := nodetest.Start(t)
	n.Mount("h", `() => "old"`, "")
	ref := n.Deploy("h", `if (!process.env.REGION) throw new Error("no region"); export default () => "new"`)
	p := n.REST("PUT", "T/mounts/h", `{"path": "/h", "ref": "`+ref+`"}`).Problem(502, "contract_violation")
	assert.Regexp(t, "^bundle error: .*no region", p.Detail)
	assert.Equal(t, "old", n.Answer("/h", "").GetText())
	n.REST("PUT", "T/mounts/h", `{"path": "/h", "ref": "`+ref+`", "config": {"REGION": "eu"}}`).OK()
	assert.Equal(t, "new", n.Answer("/h", "").GetText())
}

func TestAMountMayWaitForItsCode(t *testing.T) {
	t.Parallel()
	n := nodetest.Start(t)
	const source = `export default () => "here"`
	mount := `{"path": "/h", "ref": "` + n.PutTenant("other", "").Deploy("h", source) + `"}`
	n.REST("PUT", "T/mounts/h", mount).Problem(404, "not_found")
	n.REST("PUT", "T/mounts/h?allowUndeployed=true", mount).OK()
	assert.Regexp(t, "^deployed code .* not found", n.Failure("/h", "").Detail)
	n.Deploy("h", source)
	assert.Equal(t, "here", n.Answer("/h", "").GetText())
}

func TestRepointingUnderLoadFailsNoRequest(t *testing.T) {
	t.Parallel()
	n := nodetest.Start(t)
	n.Mount("h", `() => "one"`, "")
	n.Mount("h", `() => "two"`, "")
	var callers sync.WaitGroup
	var done atomic.Bool
	defer callers.Wait()
	defer done.Store(true)
	for range 2 {
		callers.Go(func() {
			for !done.Load() {
				if _, err := n.Invoke("/h", ""); !assert.NoError(t, err) {
					return
				}
			}
		})
	}
	for i := range 10 {
		n.REST("POST", "T/mounts/h:rollback", "{}").OK()
		assert.Equal(t, []string{"one", "two"}[i%2], n.Answer("/h", "").GetText())
	}
}

func TestQuotas(t *testing.T) {
	t.Parallel()
	small := nodetest.Start(t).PutTenant("small",
		`{"quotas": {"storedCodeBytes": 200, "storedStateBytes": 500, "codeVersions": 2, "mounts": 1, "secrets": 1, "tokens": 0}}`)
	ref := small.Mount("h", `(msg, ctx) => ctx.state.put("k", msg.body)`, "").Ref
	small.PutSecret("one", "x")
	small.PutSecret("one", "replacing is free")
	refused := func(method, path, body string) string {
		return small.REST(method, path, body).Problem(503, "limit_exceeded").Limit
	}

	assert.Equal(t, "stored_code_bytes", refused("PUT", "T/code/big", "export default () => 1"+strings.Repeat(" ", 200)))
	small.Deploy("second", "export default () => 2")
	assert.Equal(t, "code_versions", refused("PUT", "T/code/third", "export default () => 3"))
	assert.Equal(t, "mounts", refused("PUT", "T/mounts/second", `{"path": "/second", "ref": "`+ref+`"}`))
	assert.Equal(t, "secrets", refused("PUT", "T/secrets/two", `{"value": "x"}`))
	assert.Equal(t, "tokens", refused("POST", "T/tokens", `{"role": "read"}`))
	small.Answer("/h", "fits")
	assert.Equal(t, "stored_state_bytes", small.Failure("/h", strings.Repeat("x", 500)).Limit)

	tenant := &pb.Tenant{}
	small.REST("GET", "T", "").Into(tenant)
	assert.Equal(t, []any{uint32(2), 69.0}, []any{tenant.QuotaUsage.GetCodeVersions(), tenant.QuotaUsage.GetStoredStateBytes()})
}

func TestMountsTogetherHaveASize(t *testing.T) {
	t.Parallel()
	n := nodetest.Start(t, "--quota-mounts=2")
	config := `"config": {"a": "` + strings.Repeat("x", 200<<10) + `"}`
	n.Mount("first", "() => 1", "{"+config+"}")
	ref := n.Mount("first", "() => 2", "{"+config+"}").Ref
	p := n.REST("PUT", "T/mounts/second", `{"path": "/second", "ref": "`+ref+`", `+config+`}`).Problem(503, "limit_exceeded")
	assert.Equal(t, "stored_mount_bytes", p.Limit)
}

func TestADeletedTenantsNameStartsEmpty(t *testing.T) {
	t.Parallel()
	n := nodetest.Start(t)
	const counter = `async (_, {state}) => { const n = (await state.get("n") ?? "") + "x"; await state.put("n", n); return n }`
	acme := n.PutTenant("acme", "")
	acme.Mount("h", counter, "")
	acme.PutSecret("key", "value")
	admin := acme.WithRole("admin")
	admin.Answer("/h", "")

	acme.REST("DELETE", "T", "").OK()
	n.REST("DELETE", "T", "").Problem(409, "conflict")
	acme.PutTenant("acme", "")
	assert.Equal(t, "unauthorized", admin.Failure("/h", "").Code)
	for _, list := range []string{"code", "mounts", "secrets", "tokens", "logs"} {
		assert.JSONEq(t, "{}", acme.REST("GET", "T/"+list, "").OK(), list)
	}
	acme.Mount("h", counter, "")
	require.Equal(t, "x", acme.Answer("/h", "").GetText())
	acme.Mount("h", counter+" // redeployed", "")
	require.Equal(t, "xx", acme.Answer("/h", "").GetText())
	acme.REST("DELETE", "T/mounts/h", "").OK()
	acme.Mount("h", counter, "")
	assert.Equal(t, "x", acme.Answer("/h", "").GetText())
}
