package js

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/dop251/goja"

	"github.com/paddock-sandbox/paddock/sandbox/internal/engine"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/bundle"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/vm"
)

const (
	maxFaultText = 16 << 10
	maxCauses    = 32
)

// origin is what Paddock knows of an error that it made. It is kept in a private field of the
// error, so a guest can neither read it nor put it on a look-alike.
type origin struct {
	serial int
	// fault, if set, is the run's failure when the guest does not catch the error.
	fault      *engine.Fault
	hint       string
	topLevelIO bool
	// stack, if set, stands in for the error's own, which is empty if the event loop made it.
	stack []goja.StackFrame
}

func (r *run) explain(err *goja.Object, o *origin) *goja.Object {
	o.serial = r.serial
	r.realm.Call("origin", "setOrigin", err, r.vm.NewHandle(o))
	return err
}

// originOf returns nil for an error of the guest's, or of an earlier run.
func (r *run) originOf(value goja.Value) *origin {
	if !vm.IsError(value) || !r.realm.Loaded("origin") {
		return nil
	}
	if handle := r.realm.Call("origin", "originOf", value); !vm.Absent(handle) {
		if o := vm.Handle[*origin](r.vm, handle); o.serial == r.serial {
			return o
		}
	}
	return nil
}

// thrownValue is the place of the latest thrown value that is no Error, and so has no stack of its own.
type thrownValue struct {
	value goja.Value
	stack []goja.StackFrame
}

func (r *run) noteThrown(value goja.Value) {
	if !vm.IsError(value) && (r.thrown.value == nil || !value.SameAs(r.thrown.value)) {
		r.thrown = thrownValue{value, r.vm.Trace()}
	}
}

func (r *run) stackOf(value goja.Value) []goja.StackFrame {
	if o := r.originOf(value); o != nil && o.stack != nil {
		return o.stack
	}
	if r.thrown.value != nil && value.SameAs(r.thrown.value) {
		return r.thrown.stack
	}
	return r.program.script.SkipConstructors(r.vm.StackOf(value))
}

// fail ends the run with an exception that the guest did not catch.
func (r *run) fail(thrown goja.Value, stack []goja.StackFrame) {
	fault := r.describe(thrown, stack)
	r.logUnhandledRejections()
	r.vm.Stop(fault)
}

// describe makes the fault for an exception. stack is used if the value has none.
func (r *run) describe(thrown goja.Value, stack []goja.StackFrame) *engine.Fault {
	fault := &engine.Fault{Kind: engine.FaultRejected, Text: "a value that cannot be shown"}
	if r.evaluating {
		fault.Kind = engine.FaultBundle
	}
	if fault.Stack = bundle.Frames(r.stackOf(thrown)); fault.Stack == nil {
		fault.Stack = bundle.Frames(stack)
	}
	// Reading the value runs the guest's getters, which may throw in turn.
	_ = r.vm.Try(func() {
		for cause, depth := thrown, 0; depth < maxCauses; depth++ {
			if o := r.originOf(cause); o != nil && o.fault != nil {
				*fault = *o.fault
				fault.Hint, fault.Stack = o.hint, bundle.Frames(r.stackOf(cause))
				return
			} else if o != nil {
				fault.Hint = o.hint
			}
			if fault.Stack == nil {
				fault.Stack = bundle.Frames(r.stackOf(cause))
			}
			if depth == 0 {
				fault.Text = r.summarize(cause)
			} else if len(fault.Text) < maxFaultText {
				fault.Text += "; caused by " + r.summarize(cause)
			}
			object, ok := cause.(*goja.Object)
			if !ok {
				return
			}
			if cause = object.Get("cause"); vm.Absent(cause) && textOf(object, "name") == "AggregateError" {
				cause = r.vm.Value(object.Get("errors")).ToObject(r.vm.Runtime).GetIdx(0)
			}
			if vm.Absent(cause) || cause == object {
				return
			}
		}
	})
	if !slices.ContainsFunc(fault.Stack, engine.Place.IsOwn) {
		fault.Stack = append(fault.Stack, r.rejectedAt()...)
	}
	if fault.Hint == "" && fault.Kind != engine.FaultRefused {
		fault.Hint = r.hintFor(fault, vm.IsError(thrown))
	}
	if fault.Stack == nil {
		fault.Stack = r.handlerPlace()
	}
	return fault
}

// summarize gives a thrown value in a few words.
func (r *run) summarize(value goja.Value) string {
	var text string
	switch {
	case vm.IsError(value):
		text = strings.TrimSuffix(textOf(value, "name")+": "+cut(textOf(value, "message")), ": ")
	case goja.IsString(value):
		text = value.String()
	default:
		text = r.realm.Call("inspect", "inspect", value).String()
	}
	return cut(text)
}

func cut(text string) string {
	if len(text) > maxFaultText {
		return strings.ToValidUTF8(text[:maxFaultText], "") + "…"
	}
	return text
}

// textOf gives a property as a string, or "" if it is absent.
func textOf(value goja.Value, key string) string {
	if object, ok := value.(*goja.Object); ok {
		if property := object.Get(key); !vm.Absent(property) {
			return property.String()
		}
	}
	return ""
}

// hostError is an error from the host that ends the run, with the place where the guest was.
type hostError struct {
	error
	stack []goja.StackFrame
}

func (e *hostError) Unwrap() error { return e.error }

// faultOf turns the outcome of a run into what the worker expects.
func (r *run) faultOf(outcome error) error {
	switch outcome := outcome.(type) { //nolint:errorlint // a run's outcome is never wrapped
	case *vm.Halt:
		if outcome.Overflow {
			frames := bundle.Frames(outcome.Stack)
			return &engine.Fault{Kind: engine.FaultStack, Text: "the call stack overflowed", Stack: frames}
		}
		return r.interrupted(outcome.Stack)
	case *hostError:
		if errors.Is(outcome, engine.ErrInterrupted) {
			return r.interrupted(outcome.stack)
		}
		if fault, ok := errors.AsType[*engine.Fault](outcome); ok && fault.Kind == engine.FaultBody && fault.Hint == "" {
			fault.Hint = bodyHint
		}
		return outcome.error
	case *vm.Panic:
		if impossible, _ := regexp.MatchString(`makeslice|growslice|Repeat|too large|negative count`, fmt.Sprint(outcome.Value)); impossible {
			return &engine.Fault{Kind: engine.FaultMemory, Text: "an allocation was impossibly large"}
		}
	}
	return outcome
}

// interrupted places the guest where it was running, or else at what it has been waiting for longest.
func (r *run) interrupted(stack []goja.StackFrame) *engine.Fault {
	frames := bundle.Frames(stack)
	if frames == nil {
		var oldest *call
		for _, c := range r.waiting {
			if oldest == nil || c.id < oldest.id {
				oldest, r.lastWait = c, c.stack
			}
		}
		frames = bundle.Frames(r.lastWait)
	}
	if !slices.ContainsFunc(frames, engine.Place.IsOwn) {
		frames = append(frames, r.suspendedAt()...)
	}
	return &engine.Fault{Kind: engine.FaultInterrupted, Text: "interrupted", Stack: frames, Hint: timersHint(r.timers.fired)}
}

// formatStack gives the tenant's frames as V8 writes them, each after a newline.
func formatStack(stack []goja.StackFrame) string {
	const limit = 10
	var text strings.Builder
	frames := bundle.Frames(stack[:min(len(stack), 10*limit)])
	for _, frame := range frames[:min(len(frames), limit)] {
		place := fmt.Sprintf("%s:%d:%d", frame.File, frame.Line, frame.Column)
		if frame.Function != "" {
			place = frame.Function + " (" + place + ")"
		}
		text.WriteString("\n    at " + place)
	}
	return text.String()
}
