package pool

import (
	"cmp"
	"context"
	"slices"
	"time"
)

const (
	// spareWorkers are kept started, so that a tenant's first request does not wait for a process.
	spareWorkers = 2
	// patience is how long a caller queues behind its tenant's hot workers before it gets another.
	patience = MaxWait / 2
	// briefJob is the CPU time below which wake-ups are much of a job's cost.
	briefJob = time.Millisecond
	// penalty is how long after a breach a tenant's work starts demoted.
	penalty = 10 * time.Second
	// keptModules is how many workers a tenant may have before one's kept module gives way.
	keptModules = 8
)

type waiter struct {
	Want
	ctx   context.Context
	since time.Time

	done   chan struct{}
	worker *Worker
	err    error
}

// Share is the most workers that one tenant may have.
func (p *Pool) Share() int { return max(1, p.MaxWorkers-max(1, p.MaxWorkers/4)) }

// serve gives workers to those who wait, the tenants with the fewest first.
func (p *Pool) serve(now time.Time) {
	slices.SortStableFunc(p.waiting, func(a, b *tenant) int { return cmp.Compare(a.workers, b.workers) })
	for _, t := range p.waiting {
		for len(t.waiters) > 0 {
			first := t.waiters[0]
			if first.worker = p.place(t, first.Want, first.since, now); first.worker == nil {
				break
			}
			t.waiters[0], t.waiters = nil, t.waiters[1:]
			close(first.done)
		}
	}
	p.waiting = slices.DeleteFunc(p.waiting, func(t *tenant) bool { return len(t.waiters) == 0 })
}

// turnAway ends the waits that have lasted too long, or whose callers are gone.
func (p *Pool) turnAway(now time.Time) {
	for _, t := range p.waiting {
		t.waiters = slices.DeleteFunc(t.waiters, func(wait *waiter) bool {
			switch {
			case p.closed:
				wait.err = ErrClosed
			case wait.ctx.Err() != nil:
				wait.err = wait.ctx.Err()
			case now.Sub(wait.since) >= MaxWait:
				wait.err = ErrFull
			default:
				return false
			}
			close(wait.done)
			return true
		})
	}
	p.waiting = slices.DeleteFunc(p.waiting, func(t *tenant) bool { return len(t.waiters) == 0 })
}

// place finds a worker for a caller, or returns nil if the caller must wait. The worker may have
// no process yet, for the caller to start outside the lock.
func (p *Pool) place(t *tenant, want Want, since, now time.Time) *Worker {
	if p.closed {
		return nil
	}
	penalized := now.Sub(t.breachedAt) < penalty
	heavy := want.Heavy || penalized
	w := t.bestIdle(want, heavy, t.places >= min(keptModules, p.Share()) || p.total >= p.MaxWorkers)
	if now.Sub(since) < patience && t.hot >= p.mostHot(t, w != nil) {
		return nil
	}
	places, others := p.placesFor(w, want), t.places
	if w != nil {
		others -= w.places
	}
	// A tenant may always have one worker, however large.
	if others > 0 && others+places > p.Share() && (w == nil || places > w.places) {
		if i := slices.IndexFunc(t.idle, func(idle *Worker) bool { return idle != w }); i >= 0 {
			p.retire(t.take(i))
		}
		return nil
	}
	if w != nil {
		t.take(slices.Index(t.idle, w))
	} else {
		w = p.grow(t, penalized)
	}
	if w != nil {
		t.resize(w, places)
		w.reuseKey, w.penalized, w.generation = want.ReuseKey, penalized, t.generation
		p.lent[w] = struct{}{}
		w.hot = true
		t.hot++
	}
	return w
}

// mostHot is how many of a tenant's workers may compute at once. More than there are cores only
// slow long jobs down. With brief ones they let the server and each worker do several things each
// time that it wakes, which is worth a spare to a tenant with a long queue.
func (p *Pool) mostHot(t *tenant, hasIdle bool) int {
	switch {
	case t.brief && (hasIdle || len(p.spares) > 0 && len(t.waiters) > t.hot):
		return 4 * p.cores
	case hasIdle:
		return 2 * p.cores
	}
	return p.cores
}

// placesFor is how much of a share a worker takes with a job. w is nil for a new one.
func (p *Pool) placesFor(w *Worker, want Want) int {
	bytes := want.MemoryBytes
	if w == nil || w.IndexOf(want.Program) < 0 {
		bytes = max(bytes, want.LoadBytes)
	}
	if w != nil {
		bytes += w.Base.Resident
	}
	return max(1, int(bytes/p.WorkerBytes))
}

func (t *tenant) resize(w *Worker, places int) {
	t.places += places - w.places
	w.places = places
}

// bestIdle prefers the module kept for the key, then a worker that keeps none, that has the
// program, that has the right priority, and that was used last. It chooses one that keeps another
// module only if it may evict.
func (t *tenant) bestIdle(want Want, heavy, mayEvict bool) (best *Worker) {
	bestScore := -1
	for _, w := range slices.Backward(t.idle) {
		kept := want.ReuseKey != "" && w.reuseKey == want.ReuseKey
		if w.demoted && !heavy || w.reuseKey != "" && !kept && !mayEvict {
			continue
		}
		score := 0
		for _, merit := range [...]bool{kept, w.reuseKey == "", w.IndexOf(want.Program) >= 0, w.demoted == heavy} {
			if score *= 2; merit {
				score++
			}
		}
		if score > bestScore {
			best, bestScore = w, score
		}
	}
	return best
}

func (t *tenant) take(i int) *Worker {
	w := t.idle[i]
	t.idle = slices.Delete(t.idle, i, i+1)
	return w
}

// grow gives a tenant one more worker, if the cap allows.
func (p *Pool) grow(t *tenant, penalized bool) *Worker {
	w := &Worker{pool: p}
	switch room := p.total < p.MaxWorkers; {
	// A penalized tenant starts its own worker, demoted from the first instruction.
	case len(p.spares) > 0 && (!penalized || !room):
		w, p.spares = p.spares[len(p.spares)-1], p.spares[:len(p.spares)-1]
	case room:
		p.total++
		p.gone.Add(1)
	default:
		victim := p.victim(t)
		if victim == nil {
			return nil
		}
		w.replaces = victim.take(0)
		victim.workers--
		victim.resize(w.replaces, 0)
	}
	w.tenant = t
	t.workers++
	return w
}

// victim is the tenant whose idle worker gives way. One that has callers waiting gives way only
// to a tenant with clearly fewer workers, or two busy tenants would trade workers for ever.
func (p *Pool) victim(needy *tenant) (oldest *tenant) {
	for _, t := range p.tenants {
		spared := t != needy && len(t.waiters) > 0 && needy.workers > 0 && t.workers <= needy.workers+1
		if len(t.idle) > 0 && !spared && (oldest == nil || t.idle[0].idleSince.Before(oldest.idle[0].idleSince)) {
			oldest = t
		}
	}
	return oldest
}

// keepSpares starts the spare workers that are missing, one after the other.
func (p *Pool) keepSpares() {
	if !p.closed && p.startingSpares == 0 && len(p.spares) < spareWorkers && p.total < p.MaxWorkers {
		p.total++
		p.startingSpares++
		p.gone.Add(1)
		go p.startSpare()
	}
}

func (p *Pool) startSpare() {
	w := &Worker{pool: p}
	_, err := w.start()
	if err != nil {
		time.Sleep(time.Second) // the next caller who needs a worker reports the cause
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.startingSpares--
	if err != nil || p.closed {
		p.retire(w)
		return
	}
	p.spares = append(p.spares, w)
	p.serve(time.Now())
	p.keepSpares()
}
