package placement

import (
	"cmp"
	"slices"
	"time"
)

// Arrive enters a job, and says whether it has started. If not, it is in its tenant's queue.
func (b *Books) Arrive(t *Ticket, now time.Time) (started bool) {
	account := b.account(t.Tenant)
	t.account, t.since = account, now
	if t.History == nil {
		t.History = new(History)
	}
	queue := &account.lightQueue
	switch {
	case t.Caller != nil:
		t.Caller.beginCall()
		queue = &account.nestedQueue
	case t.expectsHeavy(now):
		queue = &account.heavyQueue
	}
	first := len(*queue) == 0 || t.Caller != nil
	if first && b.try(t, now) {
		return true
	}
	if !first {
		t.Short = (*queue)[0].Short
	}
	if account.queued() == 0 {
		b.waiting = append(b.waiting, account)
	}
	*queue = append(*queue, t)
	return false
}

// TryNow starts a job if it need not wait, and otherwise forgets it.
func (b *Books) TryNow(t *Ticket, now time.Time) (started bool) {
	t.account, t.since, t.History = b.account(t.Tenant), now, new(History)
	return t.account.queued() == 0 && b.try(t, now)
}

// Serve starts the waiting jobs that can start, and returns them. Nested calls go first. Then tenants
// take turns, one job at a time, the tenant that holds least first.
func (b *Books) Serve(now time.Time) (started []*Ticket) {
	for _, account := range b.waiting {
		account.nestedQueue = slices.DeleteFunc(account.nestedQueue, func(t *Ticket) bool {
			if !b.try(t, now) {
				return false
			}
			started = append(started, t)
			return true
		})
	}
	for turns := b.waiting; len(turns) > 0; {
		slices.SortStableFunc(turns, func(x, y *Account) int {
			return cmp.Or(cmp.Compare(x.held.Places, y.held.Places), cmp.Compare(x.recentCPU, y.recentCPU))
		})
		// Those who could start nothing now could not later in this call either.
		for len(turns) > 0 {
			t := b.serveOne(turns[0], now)
			if t != nil {
				started = append(started, t)
				break
			}
			turns = turns[1:]
		}
	}
	b.dropEmptyQueues()
	return started
}

// serveOne starts a tenant's first light job, or else its first heavy one.
func (b *Books) serveOne(a *Account, now time.Time) *Ticket {
	// A program may have shown itself heavy since its jobs were queued.
	for len(a.lightQueue) > 0 && a.lightQueue[0].expectsHeavy(now) {
		a.heavyQueue = append(a.heavyQueue, pop(&a.lightQueue))
	}
	queues := [...]*[]*Ticket{&a.lightQueue, &a.heavyQueue}
	// An endless supply of light jobs must not take every worker that comes free.
	if len(a.heavyQueue) > 0 && now.Sub(a.heavyQueue[0].since) >= patience {
		slices.Reverse(queues[:])
	}
	for _, queue := range queues {
		if len(*queue) > 0 && b.try((*queue)[0], now) {
			return pop(queue)
		}
	}
	return nil
}

func pop(queue *[]*Ticket) *Ticket {
	first := (*queue)[0]
	(*queue)[0] = nil
	*queue = (*queue)[1:]
	return first
}

// try starts a job if [Decide] allows it.
func (b *Books) try(t *Ticket, now time.Time) bool {
	snapshot, want := b.snapshot(t.account), t.want(now)
	decision := Decide(&snapshot, &want)
	t.Short = decision.Short
	if decision.Short != "" {
		return false
	}
	t.expected = want.Expected
	b.start(t, decision, now)
	return true
}

// TurnAway ends the waits that have lasted too long, and those that are withdrawn, and returns them.
func (b *Books) TurnAway(now time.Time, withdrawn func(*Ticket) bool) (ended []*Ticket) {
	for _, account := range b.waiting {
		// A nested call waits for as long as one of its tenant's jobs can end and leave it room. If all
		// wait for nested calls, the newest call is refused, and its chain's room lets the others finish.
		var stuck *Ticket
		if len(account.nestedQueue) > 0 && account.callers == account.jobs {
			stuck = slices.MaxFunc(account.nestedQueue, func(x, y *Ticket) int { return x.root().since.Compare(y.root().since) })
		}
		isOver := func(t *Ticket) bool {
			expired := now.Sub(t.since) >= MaxWait && (t.Caller == nil || t == stuck)
			switch {
			case withdrawn(t):
			case expired:
				b.Refusals[t.Short]++
			default:
				return false
			}
			if t.Caller != nil {
				t.Caller.endCall()
			}
			ended = append(ended, t)
			return true
		}
		account.nestedQueue = slices.DeleteFunc(account.nestedQueue, isOver)
		account.lightQueue = slices.DeleteFunc(account.lightQueue, isOver)
		account.heavyQueue = slices.DeleteFunc(account.heavyQueue, isOver)
	}
	b.dropEmptyQueues()
	return ended
}

func (b *Books) dropEmptyQueues() {
	b.waiting = slices.DeleteFunc(b.waiting, func(a *Account) bool { return a.queued() == 0 })
}

func (a *Account) queued() int { return len(a.nestedQueue) + len(a.lightQueue) + len(a.heavyQueue) }

// firstWaiting is the outermost job that the tenant would start next, if there is one.
func (a *Account) firstWaiting() *Ticket {
	switch {
	case len(a.lightQueue) > 0:
		return a.lightQueue[0]
	case len(a.heavyQueue) > 0:
		return a.heavyQueue[0]
	}
	return nil
}
