package diagnose

import (
	"slices"
	"strings"

	"github.com/dop251/goja"

	"github.com/paddock-sandbox/paddock/sandbox/internal/engine"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/script"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/vm"
)

// DroppedCall words a call that was still in flight at the answer. It gives "" for one that a package made of its own accord.
func DroppedCall(stack []goja.StackFrame) string {
	frames := script.Frames(stack)
	if !slices.ContainsFunc(frames, engine.Place.IsOwn) {
		return ""
	}
	return "The handler answered while the call that it began" + engine.At(frames) + " was still in flight, so that was cancelled. " +
		"Put `await` before it, or give its promise to ctx.waitUntil. forEach does not await: use `for … of`, or Promise.all with map."
}

// DroppedTimer words a timer that had not fired at the answer. It gives "" for one that a package or the web API
// set, and for one that only gives up on something, which correct code often leaves behind.
func (w *Witness) DroppedTimer(stack []goja.StackFrame) string {
	const searchedBytes = 200
	caller := slices.IndexFunc(stack, func(frame goja.StackFrame) bool { return vm.OffsetOf(frame) >= 0 })
	if caller < 0 {
		return ""
	}
	frames := script.Frames(stack[caller : caller+1])
	if len(frames) == 0 || !frames[0].IsOwn() {
		return ""
	}
	call := w.script.Text[vm.OffsetOf(stack[caller]):]
	call = strings.ReplaceAll(strings.ToLower(call[:min(len(call), searchedBytes)]), "settimeout", "")
	givesUp := []string{"abort", "rej", "throw", "cancel", "close", "destroy", "timeout", "delete", "clear"}
	if slices.ContainsFunc(givesUp, func(word string) bool { return strings.Contains(call, word) }) {
		return ""
	}
	return "The handler answered before the timer that it set" + engine.At(frames) + " had fired, so that was dropped. " +
		"To do work later, `await` it, give its promise to ctx.waitUntil, or add a job with ctx.enqueue({ delayMs })."
}
