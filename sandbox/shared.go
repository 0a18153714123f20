package sandbox

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/paddock-sandbox/paddock/sandbox/internal/placement"
	"github.com/paddock-sandbox/paddock/sandbox/internal/pool"
	"github.com/paddock-sandbox/paddock/sandbox/internal/wire"
)

const (
	// An instance is sent no more runs than it can begin in about pacedBacklog. The others wait in the
	// server, where they can still go to another instance.
	pacedBacklog = 5 * time.Millisecond
	paceEvery    = time.Millisecond
	// An instance whose thread has not rested for busyAfter is worth another core.
	busyAfter = 20 * time.Millisecond
	// One that a single run has held for stuckAfter no longer counts as one of the mount's.
	stuckAfter = time.Second
)

// instanceSet is the shared instances of one version of a mount.
type instanceSet struct {
	// users is under the lock of the sandbox's sets.
	users int
	// gate is held by the one invocation that is choosing an instance, and keeps the others in order.
	gate chan struct{}

	mu       sync.Mutex
	leases   []*lease
	openings []*opening
}

// An opening is an instance that is still getting its worker.
type opening struct {
	// expected counts the invocations that wait for it.
	expected int
	over     chan struct{}
	failure  *Failure
}

type instanceSets struct {
	mu    sync.Mutex
	byKey map[instanceKey]*instanceSet
}

type instanceKey struct {
	program uint64
	version string
}

// use gives a mount's set, which lasts until everyone who has it has called done.
func (all *instanceSets) use(key instanceKey) (set *instanceSet, done func()) {
	all.mu.Lock()
	defer all.mu.Unlock()
	set = all.byKey[key]
	if set == nil {
		set = &instanceSet{gate: make(chan struct{}, 1)}
		all.byKey[key] = set
	}
	set.users++
	return set, func() {
		all.mu.Lock()
		defer all.mu.Unlock()
		set.users--
		if set.users == 0 {
			delete(all.byKey, key)
		}
	}
}

// A choice is where an invocation goes: to an instance that runs, to one that it opens, or to wait for an
// opening of another's. With none of those it looks again in a moment.
type choice struct {
	lease *lease
	opens *opening
	// worker is set if the one to open with is already lent.
	worker *pool.Worker
	awaits *opening
}

// sharedLease finds a seat in one of a mount's instances.
func (s *Sandbox) sharedLease(ctx context.Context, set *instanceSet, inv *Invocation, ticket *placement.Ticket) (*lease, *Failure) {
	for {
		c, failure := s.choose(ctx, set, inv, ticket)
		switch {
		case failure != nil || c.lease != nil:
			return c.lease, failure
		case c.opens != nil:
			return s.open(ctx, set, c, inv, ticket)
		}
		select {
		case <-ctx.Done():
			return nil, callerGone(ctx.Err())
		case <-c.awaits.over:
		}
		// The opener's own hang-up says nothing of the node.
		if f := c.awaits.failure; f != nil && f.Blame != BlameCaller {
			return nil, new(*f)
		}
	}
}

func (s *Sandbox) choose(ctx context.Context, set *instanceSet, inv *Invocation, ticket *placement.Ticket) (choice, *Failure) {
	arrived := time.Now()
	select {
	case set.gate <- struct{}{}:
		defer func() { <-set.gate }()
	case <-ctx.Done():
		return choice{}, callerGone(ctx.Err())
	}
	for {
		late := time.Since(arrived) >= placement.MaxWait
		c := set.pick(inv, s.pool, ticket, late)
		switch {
		case c != (choice{}):
			return c, nil
		case late:
			f := nodeCapacity(2, 1, "no instance of the mount had its thread free within %s", placement.MaxWait)
			f.Hint, f.RetryAfter = "Its instances have all the computing that they can finish in time. Send fewer at once.", fullRetryAfter
			return choice{}, f
		}
		time.Sleep(paceEvery)
	}
}

func (set *instanceSet) pick(inv *Invocation, workers *pool.Pool, ticket *placement.Ticket, late bool) choice {
	set.mu.Lock()
	defer set.mu.Unlock()
	expected := time.Duration(inv.Program.sharedCPU.Load())
	var best *lease
	var least instanceLoad
	serving := len(set.openings)
	set.leases = slices.DeleteFunc(set.leases, func(l *lease) bool {
		load := l.load(inv.InstanceConcurrency, expected)
		if !load.isOver && load.held < stuckAfter {
			serving++
		}
		if load.hasSeat && (best == nil || load.backlog < least.backlog) {
			best, least = l, load
		}
		return load.isOver
	})
	if best == nil {
		return set.openingFor(inv)
	}
	if least.isBusy && serving < workers.Cores() {
		// The instance may outlive this invocation's chain, and this one need not wait for it.
		extra := *ticket
		extra.Caller = nil
		if w := workers.TryAcquire(&extra); w != nil {
			return choice{opens: set.newOpening(), worker: w}
		}
	}
	fits := least.isKeepingUp || late && least.backlog <= inv.Limits.WallClock/4
	if fits && best.takeSeat() {
		return choice{lease: best}
	}
	return choice{}
}

func (set *instanceSet) openingFor(inv *Invocation) choice {
	for _, o := range set.openings {
		if o.expected < inv.InstanceConcurrency {
			o.expected++
			return choice{awaits: o}
		}
	}
	return choice{opens: set.newOpening()}
}

func (set *instanceSet) newOpening() *opening {
	o := &opening{expected: 1, over: make(chan struct{})}
	set.openings = append(set.openings, o)
	return o
}

func (s *Sandbox) open(ctx context.Context, set *instanceSet, c choice, inv *Invocation, ticket *placement.Ticket) (*lease, *Failure) {
	w, failure := s.workerFor(ctx, ticket, c.worker, inv.Program)
	set.mu.Lock()
	defer set.mu.Unlock()
	set.openings = slices.DeleteFunc(set.openings, func(o *opening) bool { return o == c.opens })
	defer close(c.opens.over)
	if failure != nil {
		c.opens.failure = new(*failure)
		return nil, failure
	}
	l := newLease(s.pool, w, true)
	set.leases = append(set.leases, l)
	return l, nil
}

// instanceLoad is how a shared instance is doing.
type instanceLoad struct {
	isOver, hasSeat, isBusy, isKeepingUp bool
	// held is how long one run has had the thread, and backlog about how long a new one would wait for it.
	held, backlog time.Duration
}

// load takes the computing that a run is expected to need, which is 0 until one has ended.
func (l *lease) load(mostSeats int, expected time.Duration) instanceLoad {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.released || l.collapsed != nil {
		return instanceLoad{isOver: true}
	}
	turn, now := l.worker.Turn(), wire.Now()
	unread := min(int(l.worker.LastRun-turn.LastBegun), len(l.open)) + l.arriving
	load := instanceLoad{hasSeat: l.seats < mostSeats && l.dropped == 0}
	if turn.Holder != 0 && len(l.open) > 0 {
		load.held = now - turn.HeldSince
		load.isBusy = now-turn.BusySince >= busyAfter || expected >= busyAfter
		load.backlog = max(load.held, expected)
	}
	load.backlog += time.Duration(unread) * max(expected, load.held)
	load.isKeepingUp = load.backlog <= pacedBacklog && load.held < pacedBacklog
	if expected == 0 {
		// Nothing is known but how many runs the instance has begun, and it is trusted with as many again.
		load.isKeepingUp = load.isKeepingUp && unread <= len(l.open)-unread
	}
	return load
}

// takeSeat fails if the last invocation has left since the lease was looked at.
func (l *lease) takeSeat() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.released {
		return false
	}
	l.seats++
	l.arriving++
	return true
}

// sharedEnding adds to an ending the session's own part of what its instance has done meanwhile. The
// worker's word for that counts only as far as the kernel's count allows.
func (s *session) sharedEnding(end ending) ending {
	now := s.lease.worker.Gauge()
	instanceCPU := now.CPU - s.gaugeAtStart.CPU
	if end.done != nil {
		end.report.CPU = min(max(end.done.CPU, 0), instanceCPU)
	}
	end.crowdedFor = instanceCPU - end.report.CPU
	end.report.Lost = placement.Starvation{
		Elapsed: time.Since(s.started), Used: instanceCPU, TenantUsed: instanceCPU, Denied: now.Denied - s.gaugeAtStart.Denied,
	}.Lost()
	return end
}

// overdue deals with a session that its shared instance has not ended in time, and says whether to look again.
func (s *session) overdue() (again bool) {
	l := s.lease
	l.mu.Lock()
	turn := l.worker.Turn()
	holder := l.open[turn.Holder]
	l.mu.Unlock()
	switch {
	case holder != s:
		end := ending{overdue: true}
		if held := wire.Now() - turn.HeldSince; holder != nil && held >= 2*overdueAfter {
			end.culpritTrace, end.heldFor = holder.inv.TraceID, held
		}
		l.drop(s, end)
	case time.Since(s.budget.deadline()) < s.inv.Program.engine.grace():
		return true // The worker is stopping it, and will say where it was.
	default:
		s.wouldNotStop.Store(true)
		l.worker.Kill()
	}
	return false
}

// noteSharedCPU moves the estimate of what a run computes in a shared instance.
func (p *Program) noteSharedCPU(used time.Duration) {
	before := time.Duration(p.sharedCPU.Load())
	p.sharedCPU.Store(int64(max(before-before/4+used/4, time.Microsecond)))
}
