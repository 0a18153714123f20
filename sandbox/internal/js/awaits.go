package js

import (
	"slices"
	"strings"

	"github.com/paddock-sandbox/paddock/sandbox/internal/engine"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/bundle"
)

// maxWaits bounds what is kept only to place a failure.
const maxWaits = 32

// wait is one await of the tenant's. It holds no promise, so it keeps nothing of the guest's alive.
type wait struct {
	// owner is nil at top level.
	owner        *run
	offset, turn int
	resumed      bool
}

// awaits knows where the tenant's functions are suspended.
type awaits struct {
	// next is the offset in the script of an await that is about to suspend, or 0.
	next int
	// turn counts the promise reactions that have run.
	turn  int
	waits []*wait
	// running is the await that the latest reaction resumed, and rejected the one after which a promise was last rejected.
	running, rejected *wait
}

// begin is told of each new promise reaction, and returns nil unless that is an await of the tenant's.
func (a *awaits) begin(owner *run) *wait {
	if a.next == 0 {
		return nil
	}
	if len(a.waits) == maxWaits {
		a.dropResumed()
		a.waits = a.waits[:min(len(a.waits), maxWaits-1)]
	}
	w := &wait{owner: owner, offset: a.next, turn: a.turn}
	a.next, a.waits = 0, append(a.waits, w)
	return w
}

// resume is told of each reaction that runs, with what begin returned for it.
func (a *awaits) resume(w *wait) {
	a.turn++
	if a.running = w; w != nil {
		w.resumed = true
	}
}

func (a *awaits) dropResumed() {
	a.waits = slices.DeleteFunc(a.waits, func(w *wait) bool { return w.resumed })
}

// suspendedAt gives the innermost await that has not resumed, and those around it up to one of the
// tenant's own. A callee suspends in a later turn than its caller, or before it in the same one.
func (r *run) suspendedAt() []engine.Place {
	r.awaits.dropResumed()
	slices.SortStableFunc(r.awaits.waits, func(a, b *wait) int { return b.turn - a.turn })
	var frames []engine.Place
	for _, w := range r.awaits.waits {
		if frame, ok := r.program.script.FrameAt(w.offset); ok {
			if frames = append(frames, frame); frame.IsOwn() {
				break
			}
		}
	}
	return frames
}

// rejectedAt places an error that was made in a package or the web API, at the await that threw it.
func (r *run) rejectedAt() []engine.Place {
	if w := r.awaits.rejected; w != nil {
		if frame, ok := r.program.script.FrameAt(w.offset); ok {
			return []engine.Place{frame}
		}
	}
	return nil
}

// handlerPlace is for a failure that has no better one. It may run the guest's toString.
func (r *run) handlerPlace() (frames []engine.Place) {
	if r.handler.function == nil {
		return nil
	}
	_ = r.vm.Try(func() {
		script, text := r.program.script, r.handler.function.String()
		if frame, ok := script.FrameAt(strings.Index(script.Text, text)); ok && frame.IsOwn() && strings.Count(script.Text, text) == 1 {
			frames = []engine.Place{frame}
		}
	})
	return frames
}

// failStuck ends a run that has nothing left to do, and no answer.
func (r *run) failStuck() {
	fault := &engine.Fault{Kind: engine.FaultRejected, Text: "the handler awaits a promise that can never settle", Stack: r.suspendedAt()}
	if fault.Stack == nil {
		fault.Stack = r.handlerPlace()
	}
	fault.Hint = "No timer is set and no call is in flight, so nothing is left to end the wait" + engine.At(fault.Stack) + ". " + stuckHint
	if r.evaluating {
		fault.Kind, fault.Text = engine.FaultBundle, "the module awaits, at top level, a promise that can never settle"
	} else if r.serial > 1 {
		fault.Hint += " " + staleHint
	}
	if lost := r.rejections.list(); len(lost) > 0 {
		at := engine.At(bundle.Frames(r.stackOf(lost[0].Result())))
		fault.Hint = "An error" + at + " that nothing handled may be why: it is in the log. " + fault.Hint
	}
	r.logUnhandledRejections()
	r.vm.Stop(fault)
}
