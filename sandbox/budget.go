package sandbox

import (
	"fmt"
	"sync"
	"time"

	"github.com/paddock-sandbox/paddock/sandbox/internal/placement"
)

// Budget is what a chain of nested invocations shares: the deadline and the outbound calls.
type Budget struct {
	caller *Budget
	chain  *sync.Mutex // guards spent and excused, in every budget of the chain
	ticket *placement.Ticket

	// The wall clock is the caller's if that ends first.
	started   time.Time
	wallClock time.Duration
	// excused is the part of it that the node took: the longest that it kept a nested call waiting.
	excused time.Duration

	depth, mostDepth int
	spent, mostCalls int
}

func newBudget(inv *Invocation) (*Budget, *Failure) {
	b := &Budget{caller: inv.Caller, mostCalls: inv.Limits.OutboundCalls, mostDepth: inv.Limits.CallDepth}
	if b.caller == nil {
		b.chain = new(sync.Mutex)
		return b, nil
	}
	b.chain, b.depth = b.caller.chain, b.caller.depth+1
	if most := b.caller.mostDepth; b.depth > most {
		f := Exceeded(LimitCallDepth, int64(b.depth), int64(most), fmt.Sprintf("a call nested %d deep", b.depth))
		f.Hint = "Handlers are calling each other in a ring, or one is calling itself. Look for the case that should end it."
		return nil, f
	}
	b.mostDepth = min(b.mostDepth, b.caller.mostDepth)
	return b, nil
}

// startClock starts the wall clock of an invocation that arrived earlier, and has its worker now.
func (b *Budget) startClock(arrived, now time.Time, wallClock time.Duration) {
	b.started, b.wallClock = now, wallClock
	if b.caller != nil && b.caller.deadline().Before(b.deadline()) {
		b.started, b.wallClock = b.caller.started, b.caller.wallClock
		b.excused = now.Sub(arrived)
	}
}

func (b *Budget) deadline() time.Time { return b.started.Add(b.wallClock) }

// Spend takes one outbound call, or fails with LimitOutboundCalls.
func (b *Budget) Spend() error {
	b.chain.Lock()
	defer b.chain.Unlock()
	for payer := b; payer != nil; payer = payer.caller {
		if payer.spent >= payer.mostCalls {
			next := int64(payer.spent + 1)
			return Exceeded(LimitOutboundCalls, next, int64(payer.mostCalls), fmt.Sprintf("call %d was refused", next))
		}
	}
	for payer := b; payer != nil; payer = payer.caller {
		payer.spent++
	}
	return nil
}

// excuseCallers notes that the node has kept this invocation, and so those that wait for it, from its work.
func (b *Budget) excuseCallers(lost time.Duration) {
	b.chain.Lock()
	defer b.chain.Unlock()
	for caller := b.caller; caller != nil; caller = caller.caller {
		caller.excused = max(caller.excused, lost)
	}
}

func (b *Budget) excusedTime() time.Duration {
	b.chain.Lock()
	defer b.chain.Unlock()
	return b.excused
}

func (b *Budget) calls() int {
	b.chain.Lock()
	defer b.chain.Unlock()
	return b.spent
}
