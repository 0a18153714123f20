package jobs_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/paddock-sandbox/paddock/gen/paddock/v1"
	"github.com/paddock-sandbox/paddock/server/internal/nodetest"
)

// enqueuer adds the job that its body describes, and as a job answers with what it was given.
const enqueuer = `async (msg, ctx) => msg.job
	? [msg.method, msg.url, msg.headers["x-note"], msg.body?.n, msg.headers["x-paddock-job"] === msg.job.id].join(" ")
	: (await ctx.enqueue(JSON.parse(msg.body))).id`

func TestAHandlerAddsJobs(t *testing.T) {
	t.Parallel()
	n := nodetest.Start(t)
	enqueue := func(path, options string) *pb.Job {
		return reaches(t, n.Client, &pb.Job{Id: n.Answer(path, options).GetText()}, "succeeded")
	}
	n.Mount("hook", enqueuer, `{"grants": {"other": {"prefix": {"path": "/hook/inner"}}, "web": {"httpOut": {"hosts": ["example.com"]}}}}`)
	n.Mount("inner", enqueuer, `{"path": "/hook/inner", "access": "internal"}`)
	n.Mount("shared", enqueuer, `{"instanceConcurrency": 4}`)
	n.Mount("web", `{async fetch(request, env, ctx) {
		return new Response(request.headers.has("x-paddock-job") ? await request.text() : ctx.enqueue({body: await request.text()}).id)
	}}`, "")

	const full = `{"url": "/w?a=1", "headers": {"x-note": ["a", "b"], "x-paddock-job": "forged"}, "body": {"n": 7}, "key": "k"}`
	job := enqueue("/hook", full)
	assert.Equal(t, "POST /hook/w?a=1 a, b 7 true", job.Result.GetText())
	assert.Equal(t, job.Id, enqueue("/hook", full).Id)
	assert.Equal(t, "PUT /shared   true", enqueue("/shared", `{"method": "put"}`).Result.GetText())
	assert.Equal(t, "hello", enqueue("/web", "hello").Result.GetText())
	assert.Equal(t, "inner", enqueue("/hook", `{"grant": "other"}`).Mount)
	assert.Equal(t, "hook", enqueue("/hook", `{"url": "/inner"}`).Mount, "another mount needs a grant, whatever its path")

	records := n.Trace(job.TraceId)
	require.Len(t, records, 2)
	assert.Equal(t, "ENQUEUE /w job "+job.Id, records[0].Body)
	assert.EqualValues(t, 1, records[1].Usage.OutboundCalls)

	for options, code := range map[string]string{
		`{"url": "/../web"}`:                          "capability_denied",
		`{"url": "/%2e%2e/web"}`:                      "capability_denied",
		`{"url": "https://example.com/"}`:             "capability_denied",
		`{"url": "/..", "grant": "other"}`:            "capability_denied",
		`{"grant": "web"}`:                            "capability_denied",
		`{"grant": "none"}`:                           "capability_denied",
		`{"method": "A B"}`:                           "bad_request",
		`{"url": "/?\n"}`:                             "bad_request",
		`{"delayMs": "soon"}`:                         "contract_violation",
		`{"key": {}}`:                                 "contract_violation",
		`{"key": "` + strings.Repeat("k", 257) + `"}`: "validation_failed",
	} {
		p := n.Failure("/hook", options)
		assert.Equal(t, code, p.Code, options)
		assert.NotEmpty(t, p.Stack, options)
	}
}

func TestAHandlerThatEnqueuesItselfForEverHarmsOnlyItsTenant(t *testing.T) {
	t.Parallel()
	n := nodetest.Start(t, "--quota-jobs=50")
	calm := n.PutTenant("calm", "")
	calm.Mount("h", `() => "fine"`, "")
	for _, name := range []string{"a", "b"} {
		greedy := n.PutTenant(name, "")
		greedy.Mount("h", `(msg, ctx) => { for (;;) ctx.enqueue({}) }`, `{"retry": {"backoffMs": 0}}`)
		p := greedy.Failure("/h", "")
		assert.Contains(t, []string{"jobs", "outbound_calls"}, p.Limit)
		assert.False(t, p.GetRetryable())
	}
	reaches(t, calm, add(calm, `{"url": "/h"}`), "succeeded")
}
