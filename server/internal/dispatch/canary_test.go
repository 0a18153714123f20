package dispatch_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/paddock-sandbox/paddock/gen/paddock/v1"
	"github.com/paddock-sandbox/paddock/server/internal/nodetest"
)

func putCanary(n *nodetest.Node, own, canary string, percent int) nodetest.Response {
	const form = `{"path": "/h", "reuse": true, "ref": %q, "canary": {"ref": %q, "percent": %d}}`
	return n.REST("PUT", "T/mounts/h", fmt.Sprintf(form, own, canary, percent))
}

func canaryOf(n *nodetest.Node) *pb.Canary {
	mount := &pb.Mount{}
	n.REST("GET", "T/mounts/h", "").Into(mount)
	return mount.Canary
}

func TestACanaryIsTriedSharesRequestsAndIsPromoted(t *testing.T) {
	t.Parallel()
	n := nodetest.Start(t)
	own, next := n.Deploy("h", `export default () => "own"`), n.Deploy("h", `export default () => "next"`)
	putCanary(n, own, n.Deploy("h", `throw 1; export default () => 1`), 0).Problem(502, "contract_violation")
	putCanary(n, own, "code:h@none", 50).Problem(404, "not_found")
	putCanary(n, own, next, 101).Problem(422, "validation_failed")
	putCanary(n, own, next, 50).OK()
	n.REST("DELETE", "T/code/h/"+strings.Split(next, "@")[1], "").Problem(409, "conflict")

	answers := map[string]float64{}
	for range 60 {
		answers[n.Answer("/h", "").GetText()]++
	}
	require.Len(t, answers, 2)
	stats, counted := &pb.GetStatsResponse{}, 0.0
	n.REST("GET", "T/stats?ref="+next, "").Into(stats)
	for _, bucket := range stats.Buckets {
		counted += bucket.Requests
	}
	assert.Equal(t, answers["next"], counted)

	promoted := &pb.Mount{}
	n.REST("POST", "T/mounts/h:promote", "").Into(promoted)
	assert.Equal(t, []any{next, own, (*pb.Canary)(nil)}, []any{promoted.Ref, promoted.PreviousRef, promoted.Canary})
	n.REST("POST", "T/mounts/h:promote", "").Problem(409, "conflict")
}

func TestACanaryIsWithdrawnOnlyIfItAloneKeepsFailing(t *testing.T) {
	t.Parallel()
	n := nodetest.Start(t)
	own := n.Deploy("h", `export default (msg) => ({status: msg.body === "outage" ? 503 : 200, body: "own"})`)
	canary := n.Deploy("h", `export default (msg) => ({status: msg.body === "fine" ? 200 : 500, body: "canary"})`)

	putCanary(n, own, canary, 50).OK()
	// The outage begins with the mount's own version, whatever the dice say.
	for n.Answer("/h", "outage").GetText() == "canary" {
		for n.Answer("/h", "fine").GetText() == "own" {
			continue
		}
	}
	for range 60 {
		n.Answer("/h", "outage")
	}
	require.NotNil(t, canaryOf(n))

	putCanary(n, own, canary, 100).OK()
	for _, body := range strings.Fields("x x x x fine x x x x") {
		n.Answer("/h", body)
	}
	last := n.Answer("/h", "x")
	assert.Equal(t, "canary", last.GetText())
	var records []*pb.LogRecord
	require.Eventually(t, func() bool {
		records = n.Logs(&pb.GetLogsRequest{Source: "canary"})
		return len(records) > 0
	}, 30*time.Second, 10*time.Millisecond)
	assert.Equal(t, []string{canary, last.TraceId}, []string{records[0].Ref, records[0].TraceId})
	assert.Nil(t, canaryOf(n))
	assert.Equal(t, "own", n.Answer("/h", "x").GetText())
	page := &pb.ListAuditEventsResponse{}
	n.REST("GET", "T/audit", "").Into(page)
	e := page.Events[0]
	assert.Equal(t, []any{"paddock", "WithdrawCanary", "h", []string{"canary"}}, []any{e.Actor, e.Action, e.Target, e.Changed})
}
