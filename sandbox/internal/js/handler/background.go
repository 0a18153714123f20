package handler

import (
	"github.com/dop251/goja"

	"github.com/paddock-sandbox/paddock/sandbox/internal/engine"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/vm"
)

// background is the work that an invocation finishes after its answer.
type background struct {
	// promises were given to waitUntil, and failed is the first of them that was rejected.
	promises []*goja.Promise
	failed   *goja.Promise
	// writes counts the operations on state and jobs that are in flight.
	// Where they give promises, one that nobody awaits still counts.
	writes   int
	hasBegun bool
}

func (b *background) isDone() bool {
	for len(b.promises) > 0 && isSettled(b.promises[0]) {
		if b.failed == nil && b.promises[0].State() == goja.PromiseStateRejected {
			b.failed = b.promises[0]
		}
		b.promises[0], b.promises = nil, b.promises[1:]
	}
	return len(b.promises) == 0 && b.writes == 0
}

// seeThrough is an exchange of one question, whose answer the invocation waits for even if the guest does not await it.
func (inv *invocation) seeThrough(ask func() (id uint32), result func(*engine.Event) any) goja.Value {
	b := &inv.background
	b.writes++
	return inv.exchange(func(e *exchange) {
		e.settled = func() { b.writes-- }
		e.expect(ask(), func(event *engine.Event) { e.resolve(result(event)) })
	})
}

func (inv *invocation) waitUntil(a vm.Args) any {
	inv.requireCurrent("this ctx")
	promise := inv.toPromise(a.Argument(0))
	if promise == nil {
		return nil
	}
	inv.background.promises = append(inv.background.promises, promise)
	inv.watch(promise)
	if inv.input.RealTime {
		inv.world.Linger()
	}
	return nil
}

// finishBackground follows the answer. With real time the answer leaves first, and a rejection fails the
// invocation. Without, a rejection is only logged as unhandled.
func (inv *invocation) finishBackground() {
	b := &inv.background
	if inv.isOver || b.hasBegun {
		return
	}
	b.hasBegun = true
	if inv.input.RealTime && (!b.isDone() || b.failed != nil) {
		inv.world.Detach()
	}
	inv.waitUntilReady(b.isDone, func() {
		if b.failed == nil || !inv.input.RealTime {
			inv.finish()
			return
		}
		inv.rejections.remove(b.failed)
		fault := inv.witness.Uncaught(b.failed.Result(), nil, inv.scene())
		if fault.Kind == engine.FaultRejected {
			fault.Text = "the work given to waitUntil failed: " + fault.Text
		}
		inv.failWith(fault)
	})
}
