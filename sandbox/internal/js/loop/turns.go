package loop

import (
	"time"

	"github.com/paddock-sandbox/paddock/sandbox/internal/engine"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/vm"
)

// Turns lasts as long as a VM, and knows whose turn it is. It ties each promise reaction to the loop
// that added it, and drops one that falls due after that loop has ended.
type Turns struct {
	vm      *vm.VM
	current *Loop
	// lastTimer counts on through all loops, so that a kept id cannot clear a later invocation's timer.
	lastTimer int64
}

// NewTurns takes over a VM's clock and its promise reactions.
func NewTurns(v *vm.VM) *Turns {
	t := &Turns{vm: v}
	v.SetTimeSource(func() time.Time { return t.current.clock.now() })
	v.SetAsyncContextTracker(t)
	return t
}

// Begin makes the loop of an invocation, and gives it the turn.
func (t *Turns) Begin(world engine.World) *Loop {
	now := time.Now()
	t.current = &Loop{vm: t.vm, turns: t, world: world, clock: clock{started: now, taskStart: now}}
	t.vm.Suspended = 0
	return t.current
}

// End empties the current loop, because reactions that never ran still point at it.
func (t *Turns) End() {
	*t.current = Loop{}
	t.current = nil
}

// Grab is called by goja for each new promise reaction.
func (t *Turns) Grab() any {
	owner := t.current
	if owner.TopLevel {
		owner = nil
	}
	if w := t.current.Awaits.begin(owner); w != nil {
		t.vm.Suspended++
		return w
	}
	return owner
}

// Resumed is called by goja before a reaction runs, with what Grab returned for it.
func (t *Turns) Resumed(grabbed any) {
	owner, _ := grabbed.(*Loop)
	w, _ := grabbed.(*wait)
	if w != nil {
		owner = w.owner
		t.vm.Suspended--
	}
	if owner != nil && owner != t.current {
		vm.SkipJob()
	}
	t.current.Awaits.resume(w)
}

// Exited is called by goja after a reaction has run.
func (t *Turns) Exited() {}
