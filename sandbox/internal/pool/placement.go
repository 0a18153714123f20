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
	// More workers than cores only slow short work down.
	patience = MaxWait / 2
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
	w := t.takeIdle(want.ReuseKey, heavy, t.workers >= min(keptModules, p.Share()) || p.total >= p.MaxWorkers)
	if w == nil && (t.hot < p.cores || now.Sub(since) >= patience) {
		w = p.grow(t, penalized)
	}
	if w != nil {
		w.reuseKey, w.penalized, w.generation = want.ReuseKey, penalized, t.generation
		p.lent[w] = struct{}{}
		w.hot = true
		t.hot++
	}
	return w
}

// takeIdle prefers the module kept for key, then a worker of the right priority, then the most
// recently used. It takes one that keeps another module only if it may evict.
func (t *tenant) takeIdle(key string, heavy, mayEvict bool) *Worker {
	best, bestScore := -1, 0
	for i, w := range slices.Backward(t.idle) {
		kept := key != "" && w.reuseKey == key
		if w.demoted && !heavy || w.reuseKey != "" && !kept && !mayEvict {
			continue
		}
		score := 1
		if kept {
			score += 4
		} else if w.reuseKey == "" {
			score += 2
		}
		if w.demoted == heavy {
			score++
		}
		if score > bestScore {
			best, bestScore = i, score
		}
	}
	if best < 0 {
		return nil
	}
	w := t.idle[best]
	t.idle = slices.Delete(t.idle, best, best+1)
	return w
}

// grow gives a tenant one more worker, if the cap and its share allow.
func (p *Pool) grow(t *tenant, penalized bool) *Worker {
	w := &Worker{pool: p}
	switch room := p.total < p.MaxWorkers; {
	case t.workers >= p.Share():
		if len(t.idle) == 0 {
			return nil
		}
		w.replaces = t.takeOldest()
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
		w.replaces = victim.takeOldest()
	}
	w.tenant = t
	t.workers++
	return w
}

func (t *tenant) takeOldest() *Worker {
	w := t.idle[0]
	t.idle = slices.Delete(t.idle, 0, 1)
	t.workers--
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
