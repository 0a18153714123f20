package handler

import (
	"errors"

	"github.com/dop251/goja"

	"github.com/paddock-sandbox/paddock/sandbox/internal/engine"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/diagnose"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/loop"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/script"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/vm"
)

// scene gathers what package diagnose needs to know.
func (inv *invocation) scene() diagnose.Scene {
	return diagnose.Scene{
		TopLevel: inv.loop.TopLevel, Trial: inv.input.Request == nil,
		HasSettings: hasConfig(inv.input.Config) || len(inv.input.Secrets) > 0, ReadEnv: inv.readEnv,
		Handler: inv.instance.entry.function, TakesRequest: inv.instance.entry.takesRequest,
		Suspended: inv.loop.Awaits.Suspended(), Rejected: inv.loop.Awaits.Rejected(),
		WaitingAt: inv.loop.WaitingAt(), TimersFired: inv.loop.TimersFired(),
	}
}

// fail ends the run with an exception that the guest did not catch.
func (inv *invocation) fail(thrown goja.Value, stack []goja.StackFrame) {
	fault := inv.witness.Uncaught(thrown, stack, inv.scene())
	inv.logUnhandledRejections()
	inv.vm.Stop(fault)
}

// failStuck ends a run that has nothing left to do, and no answer.
func (inv *invocation) failStuck() {
	var lost goja.Value
	if unhandled := inv.rejections.list(); len(unhandled) > 0 {
		lost = unhandled[0].Result()
	}
	fault := inv.witness.Stuck(lost, inv.scene())
	inv.logUnhandledRejections()
	inv.vm.Stop(fault)
}

// faultOf turns the outcome of a run into what the worker expects.
func (inv *invocation) faultOf(outcome error) error {
	switch outcome := outcome.(type) { //nolint:errorlint // a run's outcome is never wrapped
	case *vm.Halt:
		if outcome.Overflow {
			return &engine.Fault{Kind: engine.FaultStack, Text: "the call stack overflowed", Stack: script.Frames(outcome.Stack)}
		}
		return inv.witness.Interrupted(outcome.Stack, inv.scene())
	case *loop.WorldError:
		if errors.Is(outcome.Err, engine.ErrInterrupted) {
			return inv.witness.Interrupted(outcome.Stack, inv.scene())
		}
		if fault, ok := errors.AsType[*engine.Fault](outcome.Err); ok && fault.Kind == engine.FaultBody && fault.Hint == "" {
			fault.Hint = diagnose.BodyHint
		}
		return outcome.Err
	case *vm.Panic:
		if outcome.Allocating {
			return &engine.Fault{Kind: engine.FaultMemory, Text: "an allocation was impossibly large"}
		}
	}
	return outcome
}
