package js

import (
	"time"

	"github.com/dop251/goja"

	"github.com/paddock-sandbox/paddock/sandbox/internal/engine"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/vm"
)

// run is one invocation. Its timers, calls and promise reactions end with it.
type run struct {
	*instance
	serial int
	inv    *engine.Input
	host   engine.World
	// evaluating is true at the module's top level.
	evaluating bool

	clock
	timers timers
	ticks  []func()
	// waiting has the calls that are owed an event.
	waiting map[uint32]*call
	// lastWait is where the guest last set a timer or began a call.
	lastWait []goja.StackFrame

	awaits     awaits
	background []*goja.Promise
	rejections rejections
	thrown     thrownValue
	readEnv    bool
}

func (r *run) main() {
	if r.handler.function == nil {
		r.evaluate()
	}
	if r.inv.Request != nil {
		r.answer(r.await(r.callHandler()))
		r.finishBackground()
	}
	r.runMicrotasks()
	r.logUnhandledRejections()
}

func (r *run) callHandler() goja.Value {
	h := r.handler
	if h.takesRequest {
		return r.vm.Call(h.function, h.this, r.realm.NewRequest(r.inv.Request), r.newEnv(), r.newContext())
	}
	return r.vm.Call(h.function, h.this, r.newMessage(), r.newContext())
}

// guard runs guest code, and fails the run if it throws.
func (r *run) guard(body func()) {
	if exception := r.vm.Try(body); exception != nil {
		r.fail(exception.Value(), exception.Stack())
	}
}

// await runs the event loop until a value has settled, and fails the run unless it is fulfilled.
func (r *run) await(value goja.Value) goja.Value {
	promise := r.toPromise(value)
	if promise == nil {
		return value
	}
	if !r.loop(func() bool { return promise.State() != goja.PromiseStatePending }) {
		r.failStuck()
	}
	if promise.State() == goja.PromiseStateRejected {
		r.rejections.remove(promise)
		r.fail(promise.Result(), nil)
	}
	return promise.Result()
}

// toPromise returns nil for a value that is no thenable.
func (r *run) toPromise(value goja.Value) *goja.Promise {
	if promise := vm.AsPromise(value); promise != nil {
		return promise
	}
	if object, ok := value.(*goja.Object); !ok || !vm.IsFunction(object.Get("then")) {
		return nil
	}
	promise, resolve, _ := r.vm.NewPromise()
	vm.Check(resolve(value))
	return promise
}

// loop runs tasks until done, and returns false if none is left that could make it so.
func (r *run) loop(done func() bool) bool {
	for r.runMicrotasks(); !done(); r.runMicrotasks() {
		r.vm.StopIfInterrupted()
		next := r.timers.next()
		switch {
		case len(r.waiting) > 0:
			var until time.Time
			if next != nil {
				until = next.due.Add(-r.skipped)
			}
			event, err := r.host.Next(until)
			r.check(err)
			if event != nil {
				r.taskStart = r.now()
				r.deliver(event)
				continue
			}
		case next == nil:
			return false
		}
		r.fire(next)
	}
	return true
}

// runMicrotasks gives process.nextTick its turn before and after promises, as Node does.
func (r *run) runMicrotasks() {
	for more := true; more; more = len(r.ticks) > 0 {
		for len(r.ticks) > 0 {
			tick := r.ticks[0]
			r.ticks[0], r.ticks = nil, r.ticks[1:]
			tick()
		}
		r.vm.RunMicrotasks()
	}
}

// finishBackground waits for what was given to ctx.waitUntil. A rejection there is logged as unhandled.
func (r *run) finishBackground() {
	settled := r.loop(func() bool {
		for len(r.background) > 0 && r.background[0].State() != goja.PromiseStatePending {
			r.background = r.background[1:]
		}
		return len(r.background) == 0
	})
	if !settled {
		r.host.Log("warn", "a promise given to waitUntil can never settle, and was dropped")
	}
}

// check stops the run on an error from the host that the guest may not catch.
func (r *run) check(err error) {
	if err != nil {
		r.vm.Stop(&hostError{error: err, stack: r.vm.Stack(0)})
	}
}

// requireCurrent guards what the guest may have kept from an earlier invocation.
func (r *run) requireCurrent(what string) {
	if r != r.run {
		err := r.vm.NewError("TypeError", what+" belongs to an invocation that has ended")
		panic(r.run.explain(err, &origin{hint: staleHint}))
	}
}

// requireHandler guards I/O.
func (r *run) requireHandler(what string) {
	r.requireCurrent(what)
	if r.evaluating {
		err := r.vm.NewError("Error", what+" is I/O, which is not allowed at top level")
		panic(r.explain(err, &origin{hint: topLevelHint, topLevelIO: true}))
	}
}
