package jobs_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/paddock-sandbox/paddock/gen/paddock/v1"
	"github.com/paddock-sandbox/paddock/server/internal/nodetest"
	"github.com/paddock-sandbox/paddock/server/internal/pgtest"
	"github.com/paddock-sandbox/paddock/server/internal/vault"
)

const patience = time.Minute

func TestMain(m *testing.M) { pgtest.Main(m) }

var sharedKey = "--secret-key=" + vault.NewKey()

// onEach runs a test on both databases. start starts a node on the same one each time.
func onEach(t *testing.T, test func(t *testing.T, start func(flags ...string) *nodetest.Node)) {
	t.Parallel()
	for name, where := range map[string]func(t *testing.T) string{
		"sqlite":   func(t *testing.T) string { return "--data=" + t.TempDir() },
		"postgres": func(t *testing.T) string { return "--database=" + pgtest.Database(t) },
	} {
		t.Run(name, func(t *testing.T) {
			database := where(t)
			test(t, func(flags ...string) *nodetest.Node {
				return nodetest.Start(t, append(flags, database, sharedKey, "--egress-allow=127.0.0.1")...)
			})
		})
	}
}

func add(c *nodetest.Client, body string) *pb.Job {
	job := &pb.Job{}
	c.REST("POST", "T/jobs", body).Into(job)
	return job
}

func get(c *nodetest.Client, job *pb.Job) *pb.Job {
	now := &pb.Job{}
	c.REST("GET", "T/jobs/"+job.Id, "").Into(now)
	return now
}

func list(c *nodetest.Client, query string) *pb.ListJobsResponse {
	page := &pb.ListJobsResponse{}
	c.REST("GET", "T/jobs?"+query, "").Into(page)
	return page
}

func reaches(t *testing.T, c *nodetest.Client, job *pb.Job, state string) *pb.Job {
	t.Helper()
	require.Eventually(t, func() bool { return get(c, job).State == state }, patience, 10*time.Millisecond, "it never was %s", state)
	return get(c, job)
}

// gate is a host that holds each call until it is opened.
type gate struct {
	arrived, hungUp chan struct{}
	open            func()
}

// mountWaiter mounts a handler whose jobs wait at a gate.
func mountWaiter(t *testing.T, c *nodetest.Client, name string) gate {
	opened := make(chan struct{})
	g := gate{arrived: make(chan struct{}, 1000), hungUp: make(chan struct{}, 1000), open: sync.OnceFunc(func() { close(opened) })}
	host := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		g.arrived <- struct{}{}
		select {
		case <-opened:
		case <-r.Context().Done():
			g.hungUp <- struct{}{}
		}
	}))
	t.Cleanup(host.Close)
	t.Cleanup(g.open)
	c.Mount(name, `(msg, ctx) => msg.job ? ctx.request("fetch", {url: "`+host.URL+`"}).status : "live"`,
		`{"grants": {"fetch": {"httpOut": {"hosts": ["`+host.URL+`"]}}}}`)
	return g
}

func TestAJobRunsAndKeepsItsAnswer(t *testing.T) {
	onEach(t, func(t *testing.T, start func(...string) *nodetest.Node) {
		n := start()
		n.Mount("h", `(msg) => (console.log("working"), {job: msg.job, sent: [msg.method, msg.url, msg.headers.note, msg.body]})`, "")
		job := add(n.Client, `{"url": "/h/a?b", "json": {"n": 1}, "headers": {"note": "n", "x-paddock-job": "forged"}}`)
		job = reaches(t, n.Client, job, "succeeded")
		assert.Equal(t, map[string]any{
			"job": map[string]any{"id": job.Id, "attempt": 1.0}, "sent": []any{"POST", "/h/a?b", "n", map[string]any{"n": 1.0}},
		}, job.Result.GetJson().AsInterface())
		assert.Equal(t, "working", n.Trace(job.Attempts[0].TraceId)[0].Body)
		assert.NotContains(t, n.REST("POST", "T/invoke", `{"url": "/h", "headers": {"x-paddock-job": "forged"}}`).OK(), "forged")

		n.REST("POST", "T/jobs", `{"url": "/nowhere"}`).Problem(404, "not_found")
		n.PutTenant("other", "").REST("GET", "T/jobs/"+job.Id, "").Problem(404, "not_found")
		n.REST("POST", "T/jobs/"+job.Id+":retry", "").Problem(409, "conflict")
		n.REST("POST", "T/jobs/"+job.Id+":cancel", "").Problem(409, "conflict")
	})
}

func TestAFailedJobIsKeptForARetryByHand(t *testing.T) {
	onEach(t, func(t *testing.T, start func(...string) *nodetest.Node) {
		n, quickly := start(), `{"retry": {"attempts": 3, "backoffMs": 1}}`
		n.Mount("h", `() => { throw new Error("not yet") }`, quickly)
		job := reaches(t, n.Client, add(n.Client, `{"url": "/h", "text": "kept"}`), "failed")
		require.Len(t, job.Attempts, 3)
		assert.Contains(t, job.Attempts[2].Problem.Detail, "not yet")
		assert.Len(t, list(n.Client, "state=failed&mount=h").Jobs, 1)

		n.Mount("h", `(msg) => msg.body + msg.job.attempt`, quickly)
		n.REST("POST", "T/jobs/"+job.Id+":retry", "").OK()
		assert.Equal(t, "kept4", reaches(t, n.Client, job, "succeeded").Result.GetText())
	})
}

func TestEachRoleSeesItsPartOfAJob(t *testing.T) {
	t.Parallel()
	n := nodetest.Start(t)
	n.Mount("h", `(msg) => { if (msg.job.attempt == 1) throw new Error("x"); return "private" }`, `{"retry": {"backoffMs": 1}}`)
	n.Mount("other", `() => 1`, "")
	caller, stranger := n.WithRole("invoke", "h"), n.WithRole("invoke", "other")
	job := reaches(t, caller, add(caller, `{"url": "/h"}`), "succeeded")
	assert.Equal(t, "private", job.Result.GetText())
	assert.Empty(t, job.Attempts[0].Problem.Stack)
	assert.Nil(t, job.Result.Usage)

	read := get(n.WithRole("read"), job)
	assert.NotContains(t, read.String(), "private")
	assert.NotEmpty(t, read.Attempts[0].Problem.Stack)
	assert.EqualValues(t, 200, read.Result.Status)
	stranger.REST("GET", "T/jobs/"+job.Id, "").Problem(403, "forbidden")
	stranger.REST("POST", "T/jobs", `{"url": "/h"}`).Problem(403, "forbidden")
}

func TestCancellingStopsAnAttempt(t *testing.T) {
	onEach(t, func(t *testing.T, start func(...string) *nodetest.Node) {
		n := start("--wall-clock=1h")
		acme := n.PutTenant("acme", "")
		for _, cancel := range []func(*pb.Job){
			func(job *pb.Job) { acme.REST("POST", "T/jobs/"+job.Id+":cancel", "").OK() },
			func(*pb.Job) { acme.REST("DELETE", "T/mounts/h", "").OK() },
		} {
			g := mountWaiter(t, acme, "h")
			job := add(acme, `{"url": "/h"}`)
			<-g.arrived
			cancel(job)
			<-g.hungUp
			assert.Equal(t, "cancelled", get(acme, job).State)
		}
		tenant := &pb.Tenant{}
		acme.REST("GET", "T", "").Into(tenant)
		assert.Zero(t, tenant.QuotaUsage.GetJobs())

		g := mountWaiter(t, acme, "h")
		add(acme, `{"url": "/h"}`)
		<-g.arrived
		acme.REST("DELETE", "T", "").OK()
		<-g.hungUp
	})
}

func TestABacklogDelaysNobodyElse(t *testing.T) {
	onEach(t, func(t *testing.T, start func(...string) *nodetest.Node) {
		n := start("--job-concurrency=2", "--concurrency=1", "--wall-clock=1h")
		g := mountWaiter(t, n.Client, "h")
		for range 30 {
			add(n.Client, `{"url": "/h"}`)
		}
		<-g.arrived
		<-g.arrived
		calm := n.PutTenant("calm", "")
		calm.Mount("h", `() => 1`, "")
		reaches(t, calm, add(calm, `{"url": "/h"}`), "succeeded")
		assert.Equal(t, "live", n.Answer("/h", "").GetText())
		assert.Len(t, list(n.Client, "state=running").Jobs, 2)
		assert.Contains(t, n.REST("GET", "/metrics", "").OK(), "\npaddock_jobs_unfinished{tenant=\"default\"} 30\n")

		g.open()
		require.Eventually(t, func() bool { return len(list(n.Client, "state=succeeded").Jobs) == 30 }, patience, 10*time.Millisecond)
		first := list(n.Client, "pageSize=20")
		rest := list(n.Client, "pageToken="+first.NextPageToken)
		assert.Equal(t, []any{20, 10, ""}, []any{len(first.Jobs), len(rest.Jobs), rest.NextPageToken})
		assert.Greater(t, first.Jobs[19].Id, rest.Jobs[0].Id)
	})
}

func TestARefusalSpendsNoAttempt(t *testing.T) {
	t.Parallel()
	n := nodetest.Start(t, "--body=1KiB", "--breaker-threshold=1", "--breaker-cooldown=2s")
	n.Mount("bad", `() => "x".repeat(2000)`, "")
	n.Mount("h", `(msg) => msg.job.attempt`, `{"retry": {"attempts": 1}}`)
	n.Failure("/bad", "")
	assert.Len(t, reaches(t, n.Client, add(n.Client, `{"url": "/h"}`), "succeeded").Attempts, 1)
	n.REST("POST", "T/jobs", `{"url": "/h", "text": "`+strings.Repeat("x", 2000)+`"}`).Problem(413, "payload_too_large")
}

func TestJobsWaitForARateOrABudgetAndHoldUpNoOtherMount(t *testing.T) {
	t.Parallel()
	n := nodetest.Start(t)
	refused := func(c *nodetest.Client, job *pb.Job) {
		isPutOff := func() bool { return get(c, job).RunTime.AsTime().After(job.RunTime.AsTime()) }
		require.Eventually(t, isPutOff, patience, 10*time.Millisecond)
		now := get(c, job)
		assert.Equal(t, []any{"waiting", 0}, []any{now.State, len(now.Attempts)})
	}
	n.Mount("slow", `() => 1`, `{"limits": {"requestsPerMinute": 1}, "retry": {"attempts": 1}}`)
	n.Mount("other", `() => 1`, "")
	n.Answer("/slow", "")
	refused(n.Client, add(n.Client, `{"url": "/slow"}`))
	other := reaches(t, n.Client, add(n.Client, `{"url": "/other"}`), "succeeded")
	assert.True(t, other.Attempts[0].StartTime.AsTime().Before(list(n.Client, "mount=slow").Jobs[0].RunTime.AsTime()))

	poor := n.PutTenant("poor", `{"quotas": {"monthlyInvocations": 1}}`)
	poor.Mount("h", `() => 1`, `{"retry": {"attempts": 1}}`)
	poor.Answer("/h", "")
	refused(poor, add(poor, `{"url": "/h"}`))
}

func TestQuotasAndRetention(t *testing.T) {
	onEach(t, func(t *testing.T, start func(...string) *nodetest.Node) {
		n := start("--quota-jobs=3", "--quota-job-bytes=100KiB")
		n.Mount("h", `(msg) => msg.body`, "")
		large := func(delay int) string {
			return fmt.Sprintf(`{"url": "/h", "delayMs": %d, "text": "%s"}`, delay, strings.Repeat("x", 40<<10))
		}
		oldest := reaches(t, n.Client, add(n.Client, large(0)), "succeeded")
		waiting := []*pb.Job{add(n.Client, large(3_600_000)), add(n.Client, large(3_600_000))}
		n.REST("GET", "T/jobs/"+oldest.Id, "").Problem(404, "not_found")
		assert.Equal(t, "stored_job_bytes", n.REST("POST", "T/jobs", large(0)).Problem(503, "limit_exceeded").Limit)
		waiting = append(waiting, add(n.Client, `{"url": "/h", "runTime": "`+time.Now().Add(time.Hour).Format(time.RFC3339)+`"}`))
		assert.Equal(t, "jobs", n.REST("POST", "T/jobs", `{"url": "/h"}`).Problem(503, "limit_exceeded").Limit)
		for _, job := range waiting {
			n.REST("POST", "T/jobs/"+job.Id+":cancel", "").OK()
		}
		require.NoError(t, n.Stop())

		n = start("--job-retention=1ms")
		require.Eventually(t, func() bool { return len(list(n.Client, "").Jobs) == 0 }, patience, 10*time.Millisecond)
		tenant := &pb.Tenant{}
		n.REST("GET", "T", "").Into(tenant)
		assert.Equal(t, []any{uint32(0), 0.0}, []any{tenant.QuotaUsage.GetJobs(), tenant.QuotaUsage.GetStoredJobBytes()})
	})
}

func TestAStopLetsAttemptsFinishOrGivesThemBack(t *testing.T) {
	onEach(t, func(t *testing.T, start func(...string) *nodetest.Node) {
		n := start("--drain-timeout=1ms")
		g := mountWaiter(t, n.Client, "h")
		job := add(n.Client, `{"url": "/h"}`)
		<-g.arrived
		require.NoError(t, n.Stop())

		n = start()
		<-g.arrived
		stopped := make(chan error)
		go func() { stopped <- n.Stop() }()
		time.AfterFunc(100*time.Millisecond, g.open)
		require.NoError(t, <-stopped)

		job = get(start().Client, job)
		require.Len(t, job.Attempts, 2)
		assert.Equal(t, []string{"unavailable", "succeeded"}, []string{job.Attempts[0].Problem.GetCode(), job.State})
	})
}

func TestJobsOutliveAnOutageOfTheDatabase(t *testing.T) {
	t.Parallel()
	link := pgtest.NewLink(t, pgtest.Database(t))
	n := nodetest.Start(t, "--database="+link.URL, "--egress-allow=127.0.0.1", "--job-concurrency=1")
	g := mountWaiter(t, n.Client, "h")
	running, waiting := add(n.Client, `{"url": "/h"}`), add(n.Client, `{"url": "/h"}`)
	<-g.arrived
	link.Cut()
	g.open()
	n.REST("POST", "T/jobs", `{"url": "/h"}`).Problem(503, "unavailable")
	link.Mend()
	<-g.arrived
	assert.Len(t, reaches(t, n.Client, running, "succeeded").Attempts, 1)
	reaches(t, n.Client, waiting, "succeeded")
}

func TestNodesShareJobsAndKeys(t *testing.T) {
	t.Parallel()
	database := "--database=" + pgtest.Database(t)
	flags := []string{database, sharedKey, "--egress-allow=127.0.0.1", "--wall-clock=1h"}
	nodes := []*nodetest.Node{nodetest.Start(t, flags...), nodetest.Start(t, flags...)}
	nodes[0].Mount("h", `() => 1`, "")
	const keys = 25
	var adding sync.WaitGroup
	for i := range 4 * keys {
		adding.Go(func() { add(nodes[i%2].Client, `{"url": "/h", "key": "k`+strconv.Itoa(i/4)+`"}`) })
	}
	adding.Wait()
	require.Eventually(t, func() bool { return len(list(nodes[1].Client, "state=succeeded").Jobs) == keys }, patience, 10*time.Millisecond)
	all := list(nodes[0].Client, "").Jobs
	require.Len(t, all, keys)
	for _, job := range all {
		assert.Len(t, job.Attempts, 1)
	}

	// Whichever node runs a job, a cancellation through either reaches it.
	g := mountWaiter(t, nodes[0].Client, "waits")
	for _, through := range nodes {
		job := add(nodes[0].Client, `{"url": "/waits"}`)
		<-g.arrived
		through.REST("POST", "T/jobs/"+job.Id+":cancel", "").OK()
		<-g.hungUp
	}
}
