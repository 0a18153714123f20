package jobs_test

import (
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/paddock-sandbox/paddock/gen/paddock/v1"
	"github.com/paddock-sandbox/paddock/server/internal/nodetest"
	"github.com/paddock-sandbox/paddock/server/internal/pgtest"
)

const everySecond = `{"schedules": [{"cron": "@every 1s", "url": "/tick?a"}]}`

func ticks(t *testing.T, c *nodetest.Client, mount string, least int) []*pb.Job {
	t.Helper()
	query := "state=succeeded&mount=" + mount
	require.Eventually(t, func() bool { return len(list(c, query).Jobs) >= least }, patience, 20*time.Millisecond)
	return list(c, query).Jobs
}

func TestATickCallsScheduledOrPosts(t *testing.T) {
	t.Parallel()
	n := nodetest.Start(t)
	mount := n.Mount("only", `{ scheduled(event) { console.log(event.cron, event.scheduledTime) } }`, everySecond)
	assert.NotNil(t, mount.Schedules[0].NextRunTime)
	n.Mount("plain", `(msg) => msg.method + " " + msg.url`, everySecond)

	tick := ticks(t, n.Client, "only", 1)[0]
	assert.Equal(t, "@every 1s "+strconv.FormatInt(tick.ScheduledTime.AsTime().UnixMilli(), 10), n.Trace(tick.Attempts[0].TraceId)[0].Body)
	assert.Equal(t, "POST /plain/tick?a", get(n.Client, ticks(t, n.Client, "plain", 1)[0]).Result.GetText())
	forged := n.REST("POST", "T/invoke", `{"url": "/only", "headers": {"x-paddock-cron": "@daily"}}`)
	assert.Contains(t, forged.Problem(502, "contract_violation").Detail, "exports only scheduled")

	for field, schedule := range map[string]string{
		"cron": `"cron": "61 * * * *"`, "timeZone": `"cron": "@daily", "timeZone": "Mars"`, "url": `"cron": "@daily", "url": "/../x"`,
	} {
		put := n.REST("PUT", "T/mounts/only", `{"path": "/only", "ref": "`+mount.Ref+`", "schedules": [{`+schedule+`}]}`)
		assert.Equal(t, "schedules[0]."+field, put.Problem(422, "validation_failed").Errors[0].Path)
	}
}

func TestTicksDoNotPileUp(t *testing.T) {
	onEach(t, func(t *testing.T, start func(...string) *nodetest.Node) {
		n := start()
		n.Mount("stuck", `() => ({status: 503})`, `{"retry": {"backoffMs": 3600000}, "schedules": [{"cron": "@every 1s"}]}`)
		n.Mount("h", `() => 1`, everySecond)
		ticks(t, n.Client, "h", 1)
		require.NoError(t, n.Stop())
		stopped := time.Now()
		time.Sleep(2500 * time.Millisecond)

		restarted := time.Now()
		n = start()
		madeUp := func() (count int, caughtUp bool) {
			for _, tick := range list(n.Client, "mount=h").Jobs {
				at := tick.ScheduledTime.AsTime()
				if tick.CreateTime.AsTime().After(stopped) && at.Before(restarted) {
					count++
				}
				caughtUp = caughtUp || at.After(restarted)
			}
			return count, caughtUp
		}
		require.Eventually(t, func() bool { _, caughtUp := madeUp(); return caughtUp }, patience, 20*time.Millisecond)
		count, _ := madeUp()
		assert.LessOrEqual(t, count, 1, "at most one tick stands for all that were missed")
		assert.Len(t, list(n.Client, "mount=stuck").Jobs, 1)
	})
}

func TestEachTickIsMadeOnceOnSeveralNodes(t *testing.T) {
	t.Parallel()
	database := "--database=" + pgtest.Database(t)
	n := nodetest.Start(t, database, sharedKey)
	nodetest.Start(t, database, sharedKey)
	n.Mount("h", `() => 1`, everySecond)
	seen := map[int64]bool{}
	for _, tick := range ticks(t, n.Client, "h", 3) {
		assert.False(t, seen[tick.ScheduledTime.Seconds])
		seen[tick.ScheduledTime.Seconds] = true
	}
}
