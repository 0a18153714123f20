package logs_test

import (
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"connectrpc.com/connect"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/paddock-sandbox/paddock/gen/paddock/v1"
	"github.com/paddock-sandbox/paddock/server/internal/nodetest"
)

const patience = 30 * time.Second

func bodies(records []*pb.LogRecord) (all []string) {
	for _, record := range records {
		all = append(all, record.Body)
	}
	return all
}

func TestPagesGoBackInTime(t *testing.T) {
	t.Parallel()
	n := nodetest.Start(t)
	n.Mount("h", `() => { for (let i = 0; i < 7; i++) console.log(String(i)) }`, "")
	answer := n.Answer("/h?key=private", "")

	var pages [][]string
	for page := (&pb.GetLogsResponse{}); len(pages) == 0 || page.NextPageToken != ""; {
		n.REST("GET", "T/logs?source=console&pageSize=3&spanId="+answer.SpanId+"&pageToken="+page.NextPageToken, "").Into(page)
		pages = append(pages, bodies(page.Records))
	}
	assert.Equal(t, [][]string{{"4", "5", "6"}, {"1", "2", "3"}, {"0"}}, pages)

	all := n.Trace(strings.ToUpper(answer.TraceId))
	assert.Equal(t, []string{"2", "3"}, bodies(n.Logs(&pb.GetLogsRequest{Since: all[2].Time, Until: all[4].Time})))
	closing := all[7]
	assert.Equal(t, []any{"GET /h 204", "h", uint32(204), uint32(30000)},
		[]any{closing.Body, closing.Service, closing.Status, closing.Limits.GetWallClockMs()})
	assert.Positive(t, closing.Usage.WallClockMs)
}

func TestATailFollowsUntilItsTokenIsRevoked(t *testing.T) {
	t.Parallel()
	n := nodetest.Start(t)
	n.Mount("h", `(msg) => console.log(msg.body)`, "")
	n.Answer("/h", "too old")
	n.Answer("/h", "backlog")
	reader := n.WithRole("read").Over(connect.WithGRPC())
	stream, err := reader.Sandbox.TailLogs(t.Context(), &pb.TailLogsRequest{Tenant: "default", Source: "console", Backlog: 1})
	require.NoError(t, err)
	require.True(t, stream.Receive(), stream.Err())
	got, want := bodies(stream.Msg().Records), []string{"backlog"}
	for i := range 20 {
		n.Answer("/h", strconv.Itoa(i))
		want = append(want, strconv.Itoa(i))
	}
	for len(got) < len(want) && stream.Receive() {
		got = append(got, bodies(stream.Msg().Records)...)
	}
	assert.Equal(t, want, got)

	me := &pb.WhoAmIResponse{}
	reader.REST("GET", "/v1/whoami", "").Into(me)
	n.REST("DELETE", "T/tokens/"+me.Token.Id, "").OK()
	for stream.Receive() {
		assert.Empty(t, stream.Msg().Records)
	}
	assert.Equal(t, "unauthorized", nodetest.Problem(t, stream.Err()).Code)
}

func TestAFloodEvictsOnlyItsOwnTenantsLogs(t *testing.T) {
	t.Parallel()
	n := nodetest.Start(t, "--quota-logs=50KiB")
	n.Mount("h", `() => console.log("kept")`, "")
	kept := n.Answer("/h", "")
	noisy := n.PutTenant("noisy", "")
	noisy.Mount("h", `() => { for (let i = 0; i < 150; i++) console.log(i + "x".repeat(1000)) }`, "")
	flood := noisy.Answer("/h", "")

	require.Eventually(t, func() bool { return len(noisy.Trace(flood.TraceId)) < 50 }, patience, 20*time.Millisecond)
	left := noisy.Trace(flood.TraceId)
	assert.Regexp(t, "^149x", left[len(left)-2].Body)
	assert.Len(t, n.Trace(kept.TraceId), 2)
}

func TestLogsExpire(t *testing.T) {
	t.Parallel()
	n := nodetest.Start(t, "--log-retention=1s")
	n.Mount("h", `() => 1`, "")
	n.Answer("/h", "")
	require.Eventually(t, func() bool {
		tenant, records := &pb.Tenant{}, n.Logs(&pb.GetLogsRequest{})
		n.REST("GET", "T", "").Into(tenant)
		return len(records) == 0 && tenant.QuotaUsage.GetStoredLogBytes() == 0
	}, patience, 100*time.Millisecond)
}

func TestStatsCountTheRefusalsThatTheLogLeavesOut(t *testing.T) {
	t.Parallel()
	n := nodetest.Start(t)
	n.Mount("open", `() => 1`, "")
	n.Mount("closed", `() => 1`, "")
	n.Answer("/open", "")
	start := time.Now()
	for range 300 {
		n.Gateway("GET", "/closed", "").Problem(401, "unauthorized")
	}
	bound := 101 + 5*time.Since(start).Seconds()
	logged := len(n.Logs(&pb.GetLogsRequest{Code: "unauthorized", PageSize: 1000}))
	assert.True(t, logged >= 100 && float64(logged) <= bound, "%d records", logged)

	for query, want := range map[string][2]float64{"": {301, 300}, "?service=open&bucketSeconds=25": {1, 0}} {
		stats, sum := &pb.GetStatsResponse{}, [2]float64{}
		n.REST("GET", "T/stats"+query, "").Into(stats)
		for _, bucket := range stats.Buckets {
			sum[0], sum[1] = sum[0]+bucket.Requests, sum[1]+bucket.Failures["unauthorized"]
		}
		assert.Equal(t, want, sum, query)
	}
	n.REST("GET", "T/stats?since=2001-01-01T00:00:00Z&bucketSeconds=10", "").Problem(422, "validation_failed")
}

func TestFloodsCostACalmTenantNoLine(t *testing.T) {
	t.Parallel()
	n := nodetest.Start(t)
	n.Mount("h", `() => { for (let i = 0; i < 20; i++) console.log(i) }`, "")
	var floods sync.WaitGroup
	for i := range 4 {
		flooder := n.PutTenant("flooder-"+strconv.Itoa(i), "")
		flooder.Mount("h", `() => { for (let i = 0; i < 2000; i++) console.log("some text ".repeat(10)) }`, "")
		floods.Go(func() {
			for range 10 {
				_, err := flooder.Invoke("/h", "")
				assert.NoError(t, err)
			}
		})
	}
	for range 10 {
		assert.Len(t, n.Trace(n.Answer("/h", "").TraceId), 21)
	}
	floods.Wait()
}

func TestMetricsShowWhoHoldsTails(t *testing.T) {
	t.Parallel()
	n := nodetest.Start(t)
	acme := n.PutTenant("acme", "")
	open := func() *connect.ServerStreamForClient[pb.TailLogsResponse] {
		stream, err := acme.Sandbox.TailLogs(t.Context(), &pb.TailLogsRequest{Tenant: "acme"})
		require.NoError(t, err)
		stream.Receive()
		return stream
	}
	var last *connect.ServerStreamForClient[pb.TailLogsResponse]
	for range 32 {
		last = open()
		require.NoError(t, last.Err())
	}
	assert.Equal(t, "log_tails", nodetest.Problem(t, open().Err()).Limit)
	metrics := n.REST("GET", "/metrics", "").OK()
	assert.Contains(t, metrics, "\npaddock_resource_held{resource=\"log_tails\",tenant=\"acme\"} 32\n")
	assert.Contains(t, metrics, "\npaddock_resource_capacity{resource=\"log_tails\"} 1024\n")

	acme.REST("DELETE", "T", "").OK()
	for last.Receive() {
		assert.Empty(t, last.Msg().Records)
	}
	assert.Equal(t, "not_found", nodetest.Problem(t, last.Err()).Code)
}
