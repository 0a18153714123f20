package sandbox

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paddock-sandbox/paddock/sandbox/internal/process"
)

const loopsForEver = `export default () => { for (;;); }`

// atOnce runs n invocations side by side, and gives the failures of those that started: nil for an answer.
func atOnce(t *testing.T, s *Sandbox, n int, next func() *Invocation) (endings []*Failure) {
	var mu sync.Mutex
	var running sync.WaitGroup
	for range n {
		running.Go(func() {
			result, err := s.Invoke(t.Context(), next())
			mu.Lock()
			defer mu.Unlock()
			switch {
			case err == nil:
				endings = append(endings, nil)
			case result.Started:
				endings = append(endings, AsFailure(err))
			default:
				assert.Equal(t, LimitNodeCapacity, AsFailure(err).Limit, "%v", err)
				assert.Positive(t, AsFailure(err).RetryAfter)
			}
		})
	}
	running.Wait()
	return endings
}

func onlyWorker(t *testing.T) int {
	workers := children()
	require.Len(t, workers, 1)
	pid, _ := strconv.Atoi(workers[0])
	return pid
}

func TestAWorkerThatDiesIdleIsLoggedAndCostsNothing(t *testing.T) {
	said := make(chan string, 8)
	logger := slog.New(slog.NewTextHandler(writerFunc(func(line []byte) (int, error) {
		if strings.Contains(string(line), "died") {
			said <- string(line)
		}
		return len(line), nil
	}), nil))
	s := newSandbox(t, Config{MaxWorkers: 1, Logger: logger})
	inv := invocation(compileJS(t, s, "acme", answersFine), "/")
	pid := onlyWorker(t)
	require.NoError(t, syscall.Kill(pid, syscall.SIGTERM))
	assert.Contains(t, <-said, "pid="+strconv.Itoa(pid)+" tenant=acme signal=SIGTERM")
	assert.Equal(t, "fine", answer(t, s, inv))
}

func TestAStarvedInvocationIsNoBreach(t *testing.T) {
	s := newSandbox(t, Config{MaxWorkers: 1})
	inv := invocation(compileJS(t, s, "acme", handlerOf(`ctx.request("nested", { url: "/" }); for (;;);`)), "/")
	pid := onlyWorker(t)
	inv.Limits.WallClock = time.Second
	inv.Host = &testHost{nested: func(context.Context, *Call) (*Reply, error) {
		// A stopped process is one that the kernel gives no core at all.
		return replyOf(strings.NewReader(""), 0), syscall.Kill(pid, syscall.SIGSTOP)
	}}
	f := failure(t, s, inv)
	assert.Equal(t, []any{LimitWallClock, BlameNode}, []any{f.Limit, f.Blame})
	assert.Contains(t, f.Hint, "starved of CPU")
}

func TestATenantsRunawaysDoNotExcuseEachOther(t *testing.T) {
	s := newSandbox(t, Config{})
	program := compileJS(t, s, "acme", loopsForEver)
	endings := atOnce(t, s, 30, func() *Invocation {
		inv := invocation(program, "/")
		inv.Limits.WallClock = time.Second
		return inv
	})
	require.NotEmpty(t, endings)
	for _, f := range endings {
		assert.Equal(t, []any{LimitWallClock, BlameCode}, []any{f.Limit, f.Blame}, f.Hint)
	}
}

func TestLightWorkAndDeploysGetPastATenantsLoops(t *testing.T) {
	s := newSandbox(t, Config{})
	loop := compileJS(t, s, "acme", loopsForEver)
	var looping sync.WaitGroup
	t.Cleanup(looping.Wait)
	for range 12 {
		looping.Go(func() { _, _ = s.Invoke(t.Context(), invocation(loop, "/")) })
	}
	eventually(t, func() bool {
		cores := s.Resources()[2]
		return cores.Used >= min(cores.Capacity, 12) && s.Stats().Waiting == 0
	})
	assert.Equal(t, "fine", answer(t, s, invocation(compileJS(t, s, "acme", answersFine), "/")))
	const computes = `export default () => { let sum = 0; for (let i = 0; i < 1e6; i++) sum += i % 7; return "done"; }`
	for _, tenant := range []string{"acme", "calm"} {
		assert.Equal(t, "done", answer(t, s, invocation(compileJS(t, s, tenant, computes), "/")))
	}
}

func TestACallerWhoDoesNotReadIsToBlame(t *testing.T) {
	s := newSandbox(t, Config{})
	inv := invocation(compileJS(t, s, "acme", `export default () => fetch("http://huge.test/")`), "/")
	inv.Host, inv.Limits.WallClock = new(testHost), 2*time.Second
	inv.Stream = func(_ int, _ http.Header, deadline time.Time) (io.Writer, error) {
		return writerFunc(func([]byte) (int, error) {
			time.Sleep(time.Until(deadline))
			return 0, os.ErrDeadlineExceeded
		}), nil
	}
	f := failure(t, s, inv)
	assert.Equal(t, []any{LimitWallClock, BlameCaller}, []any{f.Limit, f.Blame})
	assert.Contains(t, f.Hint, "waiting for its caller")
}

func TestUnderMemoryPressureTheGreedyGiveWayAndWhatFitsFinishes(t *testing.T) {
	const grows = `const kept = Array.from({ length: 60 }, () => new Uint8Array(1 << 20).fill(1));
		ctx.request("nested", { url: "/" });
		return [kept.length]`
	s := newSandbox(t, Config{MemoryBytes: process.OwnFootprint().Resident + 512<<20, Logger: slog.New(slog.DiscardHandler)})
	calmEnded := occupy(t, s, "calm", 1)
	linger := &testHost{nested: func(context.Context, *Call) (*Reply, error) {
		time.Sleep(time.Second)
		return replyOf(strings.NewReader(""), 0), nil
	}}
	programs := make(chan *Program, 24)
	for tenant := range 3 {
		program := compileJS(t, s, strconv.Itoa(tenant), handlerOf(`ctx.request("nested", { url: "/" });`+grows))
		for range 8 {
			programs <- program
		}
	}
	finished, evicted := 0, 0
	for _, f := range atOnce(t, s, cap(programs), func() *Invocation {
		inv := invocation(<-programs, "/")
		inv.Host = linger
		return inv
	}) {
		if f == nil {
			finished++
			continue
		}
		evicted++
		assert.Equal(t, []any{LimitNodeCapacity, BlameNode}, []any{f.Limit, f.Blame}, f.Detail)
	}
	assert.Positive(t, finished)
	assert.Positive(t, evicted)
	assert.Empty(t, calmEnded)
}
