// Package diagnose says why a run failed, in the tenant's terms: a text, a place and a hint. It only
// looks on. It stops no run, and knows nothing of what a handler is given or returns.
package diagnose

import (
	"fmt"
	"strings"

	"github.com/dop251/goja"

	"github.com/paddock-sandbox/paddock/sandbox/internal/engine"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/realm"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/script"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/vm"
)

// Witness follows one invocation, and remembers what the guest's errors do not say themselves.
type Witness struct {
	realm  *realm.Realm
	script *script.Script
	// serial is 1 for an instance's first invocation.
	serial int
	thrown thrownValue
	reads  reads
	reply  Reply
}

// NewWitness takes the number of the invocation within its instance, from 1.
func NewWitness(r *realm.Realm, s *script.Script, serial int) Witness {
	return Witness{realm: r, script: s, serial: serial}
}

// Origin is what Paddock knows of an error that it made. It is kept in a private field of the
// error, so a guest can neither read it nor put it on a look-alike.
type Origin struct {
	// Fault, if set, is the run's failure when the guest does not catch the error.
	Fault *engine.Fault
	Hint  string
	// TopLevelIO says that the module tried I/O while it was evaluated.
	TopLevelIO bool
	// Stack, if set, stands in for the error's own, which is empty if the event loop made it.
	Stack []goja.StackFrame

	serial int
}

// Explain attaches an origin to an error, and returns the error.
func (w *Witness) Explain(err *goja.Object, o *Origin) *goja.Object {
	o.serial = w.serial
	w.realm.Call("base/origin", "setOrigin", err, w.realm.VM.NewHandle(o))
	return err
}

// OriginOf returns nil for an error of the guest's, or of an earlier invocation.
func (w *Witness) OriginOf(value goja.Value) *Origin {
	if !vm.IsError(value) || !w.realm.Loaded("base/origin") {
		return nil
	}
	handle := w.realm.Call("base/origin", "originOf", value)
	if vm.Absent(handle) {
		return nil
	}
	if o := vm.Handle[*Origin](w.realm.VM, handle); o.serial == w.serial {
		return o
	}
	return nil
}

// thrownValue is the place of the latest thrown value that is no Error, and so has no stack of its own.
type thrownValue struct {
	value goja.Value
	stack []goja.StackFrame
}

// NoteThrown is told of each value as it is thrown, or as a promise is rejected with it.
func (w *Witness) NoteThrown(value goja.Value) {
	if !vm.IsError(value) && (w.thrown.value == nil || !value.SameAs(w.thrown.value)) {
		w.thrown = thrownValue{value, w.realm.VM.Trace()}
	}
}

// StackOf gives the place where a value was made or thrown, if that is known.
func (w *Witness) StackOf(value goja.Value) []goja.StackFrame {
	if o := w.OriginOf(value); o != nil && o.Stack != nil {
		return o.Stack
	}
	if w.thrown.value != nil && value.SameAs(w.thrown.value) {
		return w.thrown.stack
	}
	return w.script.SkipConstructors(w.realm.VM.StackOf(value))
}

// FormatStack gives the tenant's frames as V8 writes them, each after a newline.
func FormatStack(stack []goja.StackFrame) string {
	const limit = 10
	var text strings.Builder
	frames := script.Frames(stack[:min(len(stack), 10*limit)])
	for _, frame := range frames[:min(len(frames), limit)] {
		place := fmt.Sprintf("%s:%d:%d", frame.File, frame.Line, frame.Column)
		if frame.Function != "" {
			place = frame.Function + " (" + place + ")"
		}
		text.WriteString("\n    at " + place)
	}
	return text.String()
}
