package worker

import (
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/paddock-sandbox/paddock/sandbox/internal/engine"
	"github.com/paddock-sandbox/paddock/sandbox/internal/wire"
)

const (
	// patience is how long an engine may ignore an interrupt, as it does inside a builtin.
	patience = 100 * time.Millisecond
	// patiencePerMiB is added for a full heap, whose next collection may hold the engine still.
	patiencePerMiB = 4 * time.Millisecond
)

// run is one invocation: it holds the engine to its limits, and is its engine.World.
type run struct {
	*worker
	job      *wire.Run
	instance engine.Instance

	// verdict is the limit that was passed first.
	verdict atomic.Pointer[engine.Fault]
	waiting atomic.Bool

	mu       sync.Mutex // orders the watchdog's timers and the end of the run
	finished bool
	timers   []*time.Timer

	logs  logBudget
	calls calls
}

func newRun(w *worker, job *wire.Run, instance engine.Instance) *run {
	return &run{worker: w, job: job, instance: instance, logs: logBudget{left: job.LogBytes}}
}

func (r *run) execute(bodySize int64) *wire.Done {
	job := r.job
	r.heap.begin(job.MemoryBytes, bodySize, r.next.reuseKey != "", func(bytes int64) { r.stop(engine.FaultMemory, bytes) })
	body := r.body()
	if job.Request != nil {
		job.Request.Body = body
	}
	r.after(job.WallClock, func() { r.stop(engine.FaultWallClock, 0) })
	if job.CPU > 0 {
		r.watchCPU(cpuTime() + job.CPU)
	}
	err := guard(func() error {
		return r.instance.Run(&engine.Input{
			Request: job.Request, TraceID: job.TraceID, Config: job.Config, Secrets: job.Secrets,
			MemoryBytes: job.MemoryBytes, BodyBytes: job.BodyBytes, NoWebAssembly: job.NoWebAssembly,
		}, r)
	})
	peak, bloated := r.heap.end()
	runtime.KeepAlive(body) // it is exempt, so it must not make room for something else
	r.finish()
	r.reportDropped()

	done := &wire.Done{Fault: faultOf(err), PeakMemory: peak, Spent: bloated}
	if verdict := r.verdict.Load(); verdict != nil {
		if done.Fault != nil && done.Fault.Kind == engine.FaultStack {
			verdict.Kind = engine.FaultStack // the truer cause, even if unwinding it ran into another limit
		}
		if done.Fault != nil {
			verdict.Stack = done.Fault.Stack
			if done.Fault.Kind == engine.FaultInterrupted {
				verdict.Hint = done.Fault.Hint
			}
		}
		done.Fault, done.Waiting, done.Spent = verdict, r.waiting.Load(), true
	}
	return done
}

func (r *run) after(delay time.Duration, then func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.finished {
		r.timers = append(r.timers, time.AfterFunc(delay, then))
	}
}

func (r *run) finish() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.finished = true
	for _, timer := range r.timers {
		timer.Stop()
	}
	// Go keeps a stopped timer for a while. What it kept alive would count in the next readings of memory.
	r.instance, r.job.Request, r.calls = nil, nil, calls{}
}

func (r *run) watchCPU(until time.Duration) {
	if left := until - cpuTime(); left > 0 {
		r.after(max(left, 5*time.Millisecond), func() { r.watchCPU(until) })
	} else {
		r.stop(engine.FaultCPU, 0)
	}
}

func cpuTime() time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &now)
	return time.Duration(now.Nano())
}

// stop interrupts the engine, which then tells where the guest was.
func (r *run) stop(kind engine.FaultKind, observed int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.finished || !r.verdict.CompareAndSwap(nil, &engine.Fault{Kind: kind, Observed: observed}) {
		return
	}
	r.instance.Interrupt()
	if r.waiting.Load() {
		_ = r.jobs.SetReadDeadline(time.Unix(1, 0))
	}
	full := min(observed, r.job.MemoryBytes) >> 20
	r.timers = append(r.timers, time.AfterFunc(patience+time.Duration(full)*patiencePerMiB, r.abandon))
}

// abandon reports the limit for an engine that will not stop.
func (r *run) abandon() {
	r.mu.Lock()
	if !r.finished {
		r.send(&wire.Done{Fault: r.verdict.Load(), Spent: true}, nil)
		os.Exit(0)
	}
	r.mu.Unlock()
}

func (r *run) stopped() error {
	if r.verdict.Load() != nil {
		return engine.ErrInterrupted
	}
	return nil
}

// Held implements engine.World.
func (r *run) Held(bytes int64) { r.heap.hold(bytes) }
