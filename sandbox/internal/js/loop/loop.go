// Package loop runs what an invocation has waiting: its timers on a virtual clock, its pending calls,
// and its promise reactions. It knows nothing of handlers, of the web API, or of what a failure means.
package loop

import (
	"maps"
	"slices"
	"time"

	"github.com/dop251/goja"

	"github.com/paddock-sandbox/paddock/sandbox/internal/engine"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/vm"
)

// Loop is the event loop of one invocation. Its timers, calls and promise reactions end with it.
type Loop struct {
	// TopLevel is true while the module is evaluated. Reactions that are added then belong to the
	// module, and also run in later invocations.
	TopLevel bool
	Awaits   Awaits
	// AfterMicrotasks is called whenever none is left, and reports whether it may have added some.
	AfterMicrotasks func() bool

	vm    *vm.VM
	turns *Turns
	world engine.World

	clock  clock
	timers timers
	ticks  []func()
	// pending has the calls that are owed an event.
	pending map[uint32]pendingCall
	// lastWait is where the guest last set a timer or began a call.
	lastWait []goja.StackFrame
}

type pendingCall struct {
	stack []goja.StackFrame
	then  func(*engine.Event)
}

// RunUntil runs tasks until done, and returns false if none is left that could make it so.
func (l *Loop) RunUntil(done func() bool) bool {
	for {
		l.RunMicrotasks()
		if done() {
			return true
		}
		l.vm.StopIfInterrupted()
		if !l.runTask() {
			return false
		}
	}
}

// runTask delivers one event or fires one timer, and returns false if it has neither to wait for.
func (l *Loop) runTask() bool {
	next := l.timers.next()
	if len(l.pending) > 0 {
		var until time.Time
		if next != nil {
			until = next.due.Add(-l.clock.skipped)
		}
		event, err := l.world.Next(until)
		l.Check(err)
		if event != nil {
			l.deliver(event)
			return true
		}
	}
	if next == nil {
		return false
	}
	l.fire(next)
	return true
}

// RunMicrotasks gives process.nextTick its turn before and after promises, as Node does.
func (l *Loop) RunMicrotasks() {
	for more := true; more; more = len(l.ticks) > 0 || l.AfterMicrotasks() {
		for len(l.ticks) > 0 {
			tick := l.ticks[0]
			l.ticks[0], l.ticks = nil, l.ticks[1:]
			tick()
		}
		l.vm.RunMicrotasks()
	}
}

// NextTick queues a callback of process.nextTick.
func (l *Loop) NextTick(callback func()) { l.ticks = append(l.ticks, callback) }

// Expect waits for a call's next event. stack is where the guest asked for it.
func (l *Loop) Expect(id uint32, stack []goja.StackFrame, then func(*engine.Event)) {
	if l.pending == nil {
		l.pending = map[uint32]pendingCall{}
	}
	l.pending[id] = pendingCall{stack, then}
	l.lastWait = stack
}

// Cancel abandons a call.
func (l *Loop) Cancel(id uint32) {
	delete(l.pending, id)
	l.world.Cancel(id)
}

func (l *Loop) deliver(event *engine.Event) {
	l.clock.taskStart = l.clock.now()
	if call, ok := l.pending[event.ID]; ok {
		delete(l.pending, event.ID)
		call.then(event)
	}
}

// WaitingAt gives the place of the oldest pending call, or else of the latest timer or call.
func (l *Loop) WaitingAt() []goja.StackFrame {
	if len(l.pending) == 0 {
		return l.lastWait
	}
	return l.pending[slices.Min(slices.Collect(maps.Keys(l.pending)))].stack
}

// WorldError is the outcome of a run that an error from the world has ended.
type WorldError struct {
	Err error
	// Stack is where the guest was.
	Stack []goja.StackFrame
}

func (e *WorldError) Error() string { return e.Err.Error() }

// Check stops the run on an error from the world that the guest may not catch.
func (l *Loop) Check(err error) {
	if err != nil {
		l.vm.Stop(&WorldError{Err: err, Stack: l.vm.Stack(0)})
	}
}
