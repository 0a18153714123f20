package handler

import (
	"github.com/dop251/goja"

	"github.com/paddock-sandbox/paddock/sandbox/internal/engine"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/diagnose"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/loop"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/realm"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/vm"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/web/fetch"
)

// invocation is one run of an instance.
type invocation struct {
	// These three are the instance's, and are all that is left when the invocation has ended.
	instance *instance
	vm       *vm.VM
	realm    *realm.Realm

	input   *engine.Input
	world   engine.World
	loop    *loop.Loop
	witness diagnose.Witness

	// awaited is the promise that the loop is running for.
	awaited    *goja.Promise
	background []*goja.Promise
	rejections rejections
	readEnv    bool
}

func (inv *invocation) main() {
	if !inv.instance.hasEntry() {
		inv.evaluate()
	}
	if inv.input.Request != nil {
		inv.answer(inv.callExport())
		inv.finishBackground()
	}
	inv.loop.RunMicrotasks()
	inv.logUnhandledRejections()
}

// evaluate runs the module's top level, and finds its handler.
func (inv *invocation) evaluate() {
	inv.loop.TopLevel = true
	module := vm.Must(inv.vm.RunProgram(inv.instance.module.script.Program))
	inv.await(inv.vm.Call(module, nil, inv.instance.newLink()))
	inv.loop.RunMicrotasks()
	inv.failOnTopLevelIO()
	if !inv.instance.hasEntry() {
		inv.vm.Stop(&engine.Fault{Kind: engine.FaultBundle, Text: "the module exports no handler", Hint: diagnose.ExportHint})
	}
	inv.loop.TopLevel = false
}

func (inv *invocation) callHandler() goja.Value {
	h := inv.instance.entry
	if h.takesRequest {
		return inv.vm.Call(h.function, h.this, fetch.NewRequest(inv.realm, inv.input.Request), inv.newEnv(), inv.newContext())
	}
	return inv.vm.Call(h.function, h.this, inv.newMessage(), inv.newContext())
}

// guard runs guest code, and fails the run if it throws.
func (inv *invocation) guard(body func()) {
	if exception := inv.vm.Try(body); exception != nil {
		inv.fail(exception.Value(), exception.Stack())
	}
}

// await runs the event loop until a value has settled, and fails the run unless it is fulfilled.
func (inv *invocation) await(value goja.Value) goja.Value {
	promise := inv.toPromise(value)
	if promise == nil {
		return value
	}
	inv.awaited = promise
	if !inv.loop.RunUntil(func() bool { return promise.State() != goja.PromiseStatePending }) {
		inv.failStuck()
	}
	if promise.State() == goja.PromiseStateRejected {
		inv.rejections.remove(promise)
		inv.fail(promise.Result(), nil)
	}
	return promise.Result()
}

// toPromise returns nil for a value that is no thenable.
func (inv *invocation) toPromise(value goja.Value) *goja.Promise {
	if promise := vm.AsPromise(value); promise != nil {
		return promise
	}
	if object, ok := value.(*goja.Object); !ok || !vm.IsFunction(object.Get("then")) {
		return nil
	}
	promise, resolve, _ := inv.vm.NewPromise()
	vm.Check(resolve(value))
	return promise
}

// finishBackground waits for what was given to ctx.waitUntil. A rejection there is logged as unhandled.
func (inv *invocation) finishBackground() {
	settled := inv.loop.RunUntil(func() bool {
		for len(inv.background) > 0 && inv.background[0].State() != goja.PromiseStatePending {
			inv.background = inv.background[1:]
		}
		return len(inv.background) == 0
	})
	if !settled {
		inv.world.Log("warn", "a promise given to waitUntil can never settle, and was dropped")
	}
}

func (inv *invocation) ended() bool { return inv.instance.current != inv }

// requireCurrent guards what the guest may have kept from an earlier invocation.
func (inv *invocation) requireCurrent(what string) {
	if inv.ended() {
		err := inv.vm.NewError("TypeError", what+" belongs to an invocation that has ended")
		panic(inv.instance.current.witness.Explain(err, &diagnose.Origin{Hint: diagnose.StaleHint}))
	}
}

// requireHandler guards I/O.
func (inv *invocation) requireHandler(what string) {
	inv.requireCurrent(what)
	if inv.loop.TopLevel {
		err := inv.vm.NewError("Error", what+" is I/O, which is not allowed at top level")
		panic(inv.witness.Explain(err, &diagnose.Origin{Hint: diagnose.TopLevelHint, TopLevelIO: true}))
	}
}
