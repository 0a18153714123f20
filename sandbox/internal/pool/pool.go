// Package pool decides which worker process serves whom. It starts, lends, watches, demotes and
// retires workers within the node's cap. It knows nothing of the jobs that they are given.
package pool

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/paddock-sandbox/paddock/sandbox/internal/process"
)

// MaxWait is how long a caller waits for a worker when the pool is full.
const MaxWait = time.Second

// The errors of Acquire, beside those of its context and of starting a process.
var (
	ErrFull   = errors.New("no worker is free")
	ErrClosed = errors.New("the pool is closed")
)

// Config sets up a pool.
type Config struct {
	// Argv makes this program a worker.
	Argv       []string
	MaxWorkers int
	// WorkerBytes is the memory that one of MaxWorkers stands for. A worker that may grow to
	// several times this takes as many places of its tenant's share.
	WorkerBytes int64
	IdleTimeout time.Duration
}

// Pool is safe for concurrent use.
type Pool struct {
	Config
	cores int
	// Missing lists what this system lacks of the jail and of the controls on a process.
	Missing []string

	mu      sync.Mutex
	closed  bool
	tenants map[string]*tenant
	// waiting has the tenants that have waiters.
	waiting []*tenant
	spares  []*Worker
	lent    map[*Worker]struct{}
	// total counts processes from the decision to start one until it is gone.
	total, startingSpares int
	// lastTenant and sharedAt tell when two tenants last wanted the machine.
	lastTenant string
	sharedAt   time.Time

	watching bool
	wake     chan struct{}
	gone     sync.WaitGroup
}

type tenant struct {
	name    string
	idle    []*Worker // the most recently used last
	waiters []*waiter
	// workers counts all of the tenant's, and hot those that are likely to be free in a moment.
	workers, hot int
	// places is how much of its share they take.
	places     int
	breachedAt time.Time
	// brief says that its latest job was.
	brief bool
	// generation rises when the tenant is forgotten, which retires the workers that are lent.
	generation int
}

// New starts a pool with one worker, which shows that workers can start and what their jail lacks.
func New(config Config) (*Pool, error) {
	p := &Pool{
		Config: config, cores: runtime.GOMAXPROCS(0),
		tenants: map[string]*tenant{}, lent: map[*Worker]struct{}{}, wake: make(chan struct{}, 1),
	}
	first := &Worker{pool: p}
	missing, err := first.start()
	if err != nil {
		return nil, err
	}
	p.Missing = slices.Concat(missing, process.Missing())
	p.spares, p.total = []*Worker{first}, 1
	p.gone.Add(1)
	p.gone.Go(p.supervise)
	return p, nil
}

// Want describes the worker that a caller needs.
type Want struct {
	Tenant string
	// ReuseKey prefers the worker that last had the same key, and Program one that has it loaded.
	ReuseKey string
	Program  uint64
	// MemoryBytes is what the job may take, and LoadBytes what loading its program may.
	MemoryBytes, LoadBytes int64
	// Heavy work would be demoted anyway, and so may have a worker that already is.
	Heavy bool
}

// Acquire lends a worker, which must be given back with Release.
func (p *Pool) Acquire(ctx context.Context, want Want) (*Worker, error) {
	w, err := p.await(ctx, want)
	if err != nil {
		return nil, err
	}
	if w.Process == nil {
		if w.replaces != nil {
			w.replaces.Destroy()
			w.replaces = nil
		}
		if _, err := w.start(); err != nil {
			p.Release(w, Spent)
			return nil, err
		}
	} else if w.penalized {
		w.demote(true)
	}
	return w, nil
}

func (p *Pool) await(ctx context.Context, want Want) (*Worker, error) {
	p.mu.Lock()
	if p.closed {
		p.mu.Unlock()
		return nil, ErrClosed
	}
	t, now := p.tenant(want.Tenant), time.Now()
	if p.lastTenant != want.Tenant {
		if p.lastTenant != "" {
			p.sharedAt = now
		}
		p.lastTenant = want.Tenant
	}
	p.watch()
	if len(t.waiters) == 0 {
		if w := p.place(t, want, now, now); w != nil {
			p.mu.Unlock()
			return w, nil
		}
		p.waiting = append(p.waiting, t)
	}
	wait := &waiter{Want: want, ctx: ctx, since: now, done: make(chan struct{})}
	t.waiters = append(t.waiters, wait)
	p.mu.Unlock()
	<-wait.done
	return wait.worker, wait.err
}

func (p *Pool) tenant(name string) *tenant {
	t := p.tenants[name]
	if t == nil {
		t = &tenant{name: name}
		p.tenants[name] = t
	}
	return t
}

// Outcome is the state in which a worker comes back.
type Outcome int

// The outcomes.
const (
	Reusable Outcome = iota
	Spent
	// Breached is Spent, and has the tenant's work demoted for a while.
	Breached
)

// Release takes a worker back.
func (p *Pool) Release(w *Worker, outcome Outcome) {
	p.mu.Lock()
	defer p.mu.Unlock()
	t, now := w.tenant, time.Now()
	delete(p.lent, w)
	w.cool()
	t.brief = w.lastCPU < briefJob
	if outcome == Breached {
		t.breachedAt = now
	}
	if outcome != Reusable || p.closed || w.generation != t.generation || w.Ended() {
		p.retire(w)
	} else {
		w.idleSince = now
		t.resize(w, p.placesFor(w, Want{}))
		t.idle = append(t.idle, w)
	}
	p.serve(now)
}

// retire ends a worker that is in no list. Its place is free once the process is gone.
func (p *Pool) retire(w *Worker) {
	go func() {
		defer p.gone.Done()
		if w.Process != nil {
			w.Destroy()
		}
		p.mu.Lock()
		defer p.mu.Unlock()
		p.total--
		if w.tenant != nil {
			w.tenant.workers--
			w.tenant.resize(w, 0)
		}
		p.serve(time.Now())
		p.keepSpares()
	}()
}

// retireIdle ends the spare and idle workers that match.
func (p *Pool) retireIdle(matches func(*Worker) bool) {
	retire := func(w *Worker) bool {
		if !matches(w) {
			return false
		}
		p.retire(w)
		return true
	}
	p.spares = slices.DeleteFunc(p.spares, retire)
	for _, t := range p.tenants {
		t.idle = slices.DeleteFunc(t.idle, retire)
	}
}

// Forget ends a tenant's idle workers now, and the others when they come back.
func (p *Pool) Forget(name string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if t := p.tenants[name]; t != nil {
		t.generation++
		t.breachedAt = time.Time{}
		p.retireIdle(func(w *Worker) bool { return w.tenant == t })
	}
}

// Close ends every worker, and waits until they are gone.
func (p *Pool) Close() {
	p.mu.Lock()
	p.closed = true
	p.retireIdle(func(*Worker) bool { return true })
	p.watch()
	p.mu.Unlock()
	p.gone.Wait()
}

// Stats counts the workers, those of them that are lent, and the callers who wait for one.
func (p *Pool) Stats() (workers, lent, waiting int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, t := range p.waiting {
		waiting += len(t.waiters)
	}
	return p.total, len(p.lent), waiting
}
