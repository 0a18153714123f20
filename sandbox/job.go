package sandbox

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"time"

	"github.com/paddock-sandbox/paddock/sandbox/internal/engine"
	"github.com/paddock-sandbox/paddock/sandbox/internal/pool"
	"github.com/paddock-sandbox/paddock/sandbox/internal/wire"
)

// heavyRun is the CPU time after which a job yields to other tenants'.
const heavyRun = 50 * time.Millisecond

// errUnasked is a well-formed frame that the protocol does not allow at that point.
var errUnasked = errors.New("the worker broke the protocol")

func (s *Sandbox) acquire(ctx context.Context, want pool.Want) (*pool.Worker, *Failure) {
	w, err := s.pool.Acquire(ctx, want)
	switch {
	case err == nil:
		return w, nil
	case errors.Is(err, pool.ErrFull):
		most := int64(s.pool.MaxWorkers)
		f := Exceeded(LimitNodeCapacity, most+1, most, fmt.Sprintf("no worker was free within %s", pool.MaxWait))
		f.Hint = fmt.Sprintf("One tenant may have %d of this node's %d workers. Try again, or ask the operator to raise --max-workers.", s.pool.Share(), most)
		f.RetryAfter = time.Second
		return nil, f
	case errors.Is(err, pool.ErrClosed):
		f := shuttingDown()
		f.RetryAfter = time.Second
		return nil, f
	case ctx.Err() != nil:
		return nil, callerGone(ctx.Err())
	}
	return nil, AsFailure(err)
}

func shuttingDown() *Failure { return Failf(CodeUnavailable, "this node is shutting down") }

func callerGone(cause error) *Failure {
	f := Failf(CodeDeadlineExceeded, "the caller hung up")
	if errors.Is(cause, context.DeadlineExceeded) {
		f.Detail = "the caller's own deadline passed"
	}
	f.Cause = cause
	return f
}

// An ending is all that is known of how a job ended: what the worker said, and what was seen.
type ending struct {
	done   *wire.Done // nil if the worker did not finish
	err    error
	report pool.Report
	// lastWords is the stderr of a worker that did not finish.
	lastWords string
}

// supervise runs one job's conversation with the worker under watch.
func supervise(w *pool.Worker, job *pool.Job, converse func() (*wire.Done, error)) (end ending) {
	if end.err = w.Begin(job); end.err != nil {
		return end
	}
	end.done, end.err = converse()
	if end.report = w.End(); end.err != nil {
		end.done = nil
		if end.report.Killed == pool.NotKilled {
			end.lastWords = w.LastWords()
		}
	}
	return end
}

// What the Go runtime says as it dies of a limit. A trace that passes through cloneStack is
// wazero growing the guest's call stack.
var (
	diedOfStack  = regexp.MustCompile(`goroutine stack exceeds|(?s)out of memory.*(cloneStack|runtime\.stackalloc)`)
	diedOfMemory = regexp.MustCompile(`out of memory(?:: cannot allocate (\d+)-byte)?|cannot allocate memory|pthread_create failed|failed to create new OS thread`)
)

// fault is what the tenant's code did wrong, if anything. It may be the worker's word alone.
func (e *ending) fault() *engine.Fault {
	switch {
	case e.done != nil:
		return e.done.Fault
	case e.report.Killed == pool.PastDeadline && !e.report.Stalled:
		return &engine.Fault{Kind: engine.FaultWallClock}
	case e.report.Killed == pool.PastCPU:
		return &engine.Fault{Kind: engine.FaultCPU}
	case e.report.Killed == pool.PastMemory:
		return &engine.Fault{Kind: engine.FaultMemory, Observed: e.report.Grown}
	case diedOfStack.MatchString(e.lastWords):
		return &engine.Fault{Kind: engine.FaultStack}
	}
	if match := diedOfMemory.FindStringSubmatch(e.lastWords); match != nil {
		asked, _ := strconv.ParseInt(match[1], 10, 64)
		return &engine.Fault{Kind: engine.FaultMemory, Observed: asked}
	}
	return nil
}

// accident is the failure of a job that has no fault. It is nil if the job succeeded.
func (e *ending) accident(ctx context.Context) *Failure {
	switch {
	case e.done != nil:
		return nil
	case e.report.Killed == pool.PoolClosed:
		return shuttingDown()
	case e.report.Killed == pool.CallerGone:
		return callerGone(ctx.Err())
	case e.report.Stalled:
		return AsFailure(errors.New("the worker hung, and was killed"))
	}
	return AsFailure(fmt.Errorf("the worker failed: %w; its stderr: %q", e.err, e.lastWords))
}

func (e *ending) outcome() pool.Outcome {
	if fault := e.fault(); fault != nil {
		switch fault.Kind {
		case engine.FaultWallClock, engine.FaultCPU, engine.FaultMemory, engine.FaultStack:
			return pool.Breached
		case engine.FaultInternal:
			return pool.Spent
		}
	}
	if e.done == nil || e.done.Spent || e.report.Killed != pool.NotKilled {
		return pool.Spent
	}
	return pool.Reusable
}
