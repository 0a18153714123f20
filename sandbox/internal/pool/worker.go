package pool

import (
	"slices"
	"sync"
	"time"

	"github.com/paddock-sandbox/paddock/sandbox/internal/process"
)

// Worker is a process that serves one tenant for life.
type Worker struct {
	*process.Process

	// Loaded has the programs that the worker holds, the least recently used first, and Base is
	// its size with them. Both are the borrower's to keep up.
	Loaded []Loaded
	Base   process.Footprint

	pool *Pool

	// These are under the pool's lock.
	tenant     *tenant
	generation int
	places     int
	reuseKey   string
	idleSince  time.Time
	hot        bool
	penalized  bool
	// replaces must be gone before this worker's process starts.
	replaces *Worker

	mu                sync.Mutex
	job               *Job
	demoted, confined bool
	lastCPU           time.Duration
}

// Loaded is a program in a worker.
type Loaded struct {
	ID   uint64
	Size int64
}

// IndexOf finds a program in Loaded, or returns -1.
func (w *Worker) IndexOf(program uint64) int {
	return slices.IndexFunc(w.Loaded, func(l Loaded) bool { return l.ID == program })
}

func (w *Worker) start() (missing []string, err error) {
	started, err := process.Start(w.pool.Argv, w.pool.sweepEnded)
	if err != nil {
		return nil, err
	}
	w.Process = started
	if w.penalized {
		w.demote(true)
	}
	if missing, err = started.Greet(); err != nil {
		started.Destroy()
		w.Process = nil
		return nil, err
	}
	w.Base = started.Footprint()
	return missing, nil
}

// sweepEnded drops the workers that died while idle, so that no caller is given one.
func (p *Pool) sweepEnded() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.retireIdle((*Worker).Ended)
}

func (w *Worker) demote(confined bool) {
	if !w.demoted {
		w.demoted = true
		w.Demote()
	}
	if w.confined != confined {
		w.confined = confined
		w.Confine(confined)
	}
}

// Blocked says that the worker waits for the host, so that its tenant's other callers should not
// wait for it. This is also what lets a nested invocation start.
func (w *Worker) Blocked() {
	p := w.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	if w.hot {
		w.cool()
		p.serve(time.Now())
	}
}

func (w *Worker) cool() {
	if w.hot {
		w.hot = false
		w.tenant.hot--
	}
}
