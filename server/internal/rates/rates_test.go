package rates

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paddock-sandbox/paddock/server/internal/pgtest"
	"github.com/paddock-sandbox/paddock/server/internal/store"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

// drain takes requests until one is refused, and gives how many passed and the refusal's wait.
func drain(b *Buckets, now time.Time, patient bool, rates ...Rate) (passed int, wait time.Duration) {
	for ; ; passed++ {
		if _, wait := b.Take(now, patient, rates...); wait > 0 {
			return passed, wait
		}
	}
}

func TestThatManyPassAtOnceAndTheRestEvenly(t *testing.T) {
	for _, perMinute := range []uint32{1, 7, 60, 9973} {
		b, rate, now := New(nil), Rate{PerMinute: perMinute}, time.Now()
		passed, wait := drain(b, now, false, rate)
		assert.EqualValues(t, perMinute, passed)
		passed, _ = drain(b, now.Add(wait-1), false, rate)
		assert.Zero(t, passed, "before Retry-After")
		passed, _ = drain(b, now.Add(wait), false, rate)
		assert.Equal(t, 1, passed)
		passed, _ = drain(b, now.Add(time.Hour), false, rate)
		assert.EqualValues(t, perMinute, passed, "nothing is saved up beyond a minute")
	}
}

func TestARefusedRequestDrawsOnNoRate(t *testing.T) {
	b, now := New(nil), time.Now()
	tenant, mount := Rate{PerMinute: 10}, Rate{Key: store.RateKey{Mount: "h"}, PerMinute: 3}
	for range 100 {
		b.Take(now, false, tenant, mount)
	}
	passed, _ := drain(b, now, false, tenant, Rate{})
	assert.Equal(t, 7, passed)
}

func TestPatientRequestsLeaveHalf(t *testing.T) {
	b, now, rate := New(nil), time.Now(), Rate{PerMinute: 60}
	patient, _ := drain(b, now, true, rate)
	urgent, _ := drain(b, now, false, rate)
	assert.Equal(t, []int{30, 30}, []int{patient, urgent})
}

func TestNodesShareARate(t *testing.T) {
	s, err := store.OpenPostgres(t.Context(), pgtest.Database(t))
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, s.Close()) })
	nodes, rate, start, admitted := []*Buckets{New(s), New(s), New(s)}, Rate{PerMinute: 120}, time.Now(), 0

	// Each node gets 20 requests a second for half a minute.
	const step = 50 * time.Millisecond
	for elapsed := time.Duration(0); elapsed < 30*time.Second; elapsed += step {
		for _, node := range nodes {
			if _, wait := node.Take(start.Add(elapsed), false, rate); wait == 0 {
				admitted++
			}
			if elapsed%ShareInterval == 0 {
				require.NoError(t, node.Share(t.Context(), start.Add(elapsed)))
			}
		}
	}
	assert.InDelta(t, 120+60, admitted, 6)
}
