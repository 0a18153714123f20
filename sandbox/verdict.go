package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"time"

	"github.com/paddock-sandbox/paddock/sandbox/internal/engine"
	"github.com/paddock-sandbox/paddock/sandbox/internal/pool"
	"github.com/paddock-sandbox/paddock/sandbox/internal/wire"
)

const (
	maxDetailBytes = 16 << 10
	maxHintBytes   = 2 << 10
)

// verdict is the invocation's failure, or nil. Time is judged by the server's clock alone, and
// a refusal is the server's own record of it.
func (s *session) verdict(end *ending) *Failure {
	if f, found := errors.AsType[*Failure](cmp.Or(s.failure, end.err)); found {
		return f
	}
	if !s.order.Shared && end.done != nil {
		end.report.CPU += min(max(end.done.CPU, 0), end.report.CPUBefore) // The module was evaluated ahead.
	}
	fault := end.fault()
	var stack []Frame
	if fault != nil {
		stack = stackOf(fault.Stack, &s.masker)
	}
	if f := s.player.failure(fault); f != nil {
		f.Stack = stack
		return f
	}
	late, stopped := !s.ended.Before(s.budget.deadline()), s.response.broken != nil
	// A memory fault was the first cause, however long it took to report.
	outOfMemory := fault != nil && (fault.Kind == engine.FaultMemory || fault.Kind == engine.FaultStack)
	var f *Failure
	switch {
	case end.report.Killed == pool.Evicted && end.done == nil:
		return evictedFor(end.report.Full)
	case end.isBystander:
		return s.bystanderFailure(end)
	case outOfMemory:
		f = s.memoryExceeded(fault, stack)
	case s.endedByHangUp(fault):
		return s.callerWent(s.hungUpBy)
	case late && (fault != nil || end.done != nil || stopped || s.response.heldUp(s.budget.wallClock)):
		f = s.wallClockExceeded(end, fault, stack)
	case s.passedCPU(end, fault):
		used := max(end.report.CPU, s.inv.Limits.CPU).Milliseconds()
		f = breached(LimitCPU, used, s.inv.Limits.CPU.Milliseconds(), fmt.Sprintf("terminated after %d ms of computing", used))
		f.Hint = s.computingHint(stack)
		if fault != nil && fault.Explained {
			f.Hint = s.masker.clean(fault.Hint, maxHintBytes)
		}
	case stopped && (fault == nil || !s.response.isDetached):
		return s.callerWent(nil)
	case fault == nil:
		return end.accident(s.ctx)
	case !s.order.RealTime && s.ctx.Err() != nil: // What the handler made of its refused calls is beside the point.
		return callerGone(s.ctx.Err())
	default:
		f = s.failureOf(fault, stack)
	}
	if len(f.Stack) == 0 {
		f.Stack = stack
	}
	if fault != nil && f.Site == "" {
		f.Site = s.masker.clean(fault.Site, 512)
	}
	if fault != nil && fault.Compiling && f.Blame == BlameCode {
		f.Hint = "Compiling counts against the limits of code that is run once. " + compilingHint
	}
	return f
}

func (s *session) passedCPU(end *ending, fault *engine.Fault) bool {
	// Only the worker knows whose computing it was in a shared instance.
	reported := s.order.Shared && fault != nil && fault.Kind == engine.FaultCPU
	return s.inv.Limits.CPU > 0 && (end.report.CPU >= s.inv.Limits.CPU || reported)
}

// endedByHangUp says that the run ended because its caller had gone. With real time, its work may
// instead have gone on, and have come to a failure of its own.
func (s *session) endedByHangUp(fault *engine.Fault) bool {
	if s.hungUpBy == nil || !s.hungUpAt.Before(s.budget.deadline()) {
		return false
	}
	if !s.order.RealTime || fault == nil || fault.Kind == engine.FaultAbandoned {
		return true
	}
	return fault.Kind == engine.FaultWallClock && s.ended.Sub(s.hungUpAt) < wire.CleanUpTime
}

// callerWent is the failure of a caller who hung up, or to whom a stream could not be written.
func (s *session) callerWent(hungUpBy error) *Failure {
	f := callerGone(cmp.Or(s.ctx.Err(), hungUpBy, s.response.broken))
	if errors.Is(s.response.broken, os.ErrDeadlineExceeded) {
		f.Detail, f.Hint = "the caller stopped reading, and was cut off", slowReaderHint(s.response.blocked)
	}
	return f
}

// bystanderFailure is for a run whose shared instance another run has taken down.
func (s *session) bystanderFailure(end *ending) *Failure {
	fault, limits := end.fault(), s.inv.Limits
	if fault == nil {
		return end.accident(s.ctx)
	}
	const what = "ended with its instance, in which another invocation passed this limit"
	var f *Failure
	switch fault.Kind {
	case engine.FaultMemory, engine.FaultStack:
		f = Exceeded(LimitMemory, min(max(fault.Observed, limits.MemoryBytes+1), 1<<53), limits.MemoryBytes, what)
	case engine.FaultCPU:
		f = Exceeded(LimitCPU, end.report.CPU.Milliseconds(), limits.CPU.Milliseconds(), what)
	case engine.FaultWallClock, engine.FaultAbandoned:
		f = Exceeded(LimitWallClock, s.ended.Sub(s.started).Milliseconds(), limits.WallClock.Milliseconds(), what)
	default:
		return AsFailure(fmt.Errorf("trace %s took the instance down: %s", end.culpritTrace, s.masker.clean(fault.Text, maxDetailBytes)))
	}
	f.Blame, f.Hint = BlameNeighbor, runawayHint(end.culpritTrace)
	return f
}

func (s *session) failureOf(fault *engine.Fault, stack []Frame) *Failure {
	switch fault.Kind {
	case engine.FaultBundle, engine.FaultRejected:
		return violation(fault, &s.masker)
	case engine.FaultBadRequest:
		f := Failf(CodeBadRequest, "%s", s.masker.clean(fault.Text, maxDetailBytes))
		f.Hint = s.masker.clean(fault.Hint, maxHintBytes)
		return f
	case engine.FaultNoWebAssembly:
		f := Failf(CodeEngineUnavailable, "this server lacks the feature %q", EngineWasm)
		f.Hint = "The handler uses WebAssembly, which the operator has left out of the server's features or its build."
		return f
	case engine.FaultBody:
		return s.bodyExceeded("a body", max(fault.Observed, s.inv.Limits.BodyBytes+1))
	case engine.FaultRefused:
		if s.calls != nil && s.calls.refusals.byID[fault.Refusal] != nil {
			return s.uncaught(*s.calls.refusals.byID[fault.Refusal], stack)
		}
	}
	return AsFailure(fmt.Errorf("the worker reported fault %d: %s", fault.Kind, s.masker.clean(fault.Text, maxDetailBytes)))
}

// uncaught is a refusal that the handler let through. One from a nested invocation keeps the
// callee's frames, with the caller's below them.
func (s *session) uncaught(f Failure, stack []Frame) *Failure {
	if f.Limit == LimitOutboundCalls && f.Hint == "" {
		f.Hint = s.calls.history.hint(stack)
	}
	f.Detail, f.Hint = s.masker.clean(f.Detail, maxDetailBytes), s.masker.clean(f.Hint, maxHintBytes)
	f.Capability = s.masker.clean(f.Capability, 256)
	f.Stack = append(f.Stack[:len(f.Stack):len(f.Stack)], stack...)
	f.Stack = f.Stack[:min(len(f.Stack), engine.MaxFrames)]
	return &f
}

func violation(fault *engine.Fault, m *masker) *Failure {
	prefix := "handle rejected: "
	if fault.Kind == engine.FaultBundle {
		prefix = "bundle error: "
	}
	return &Failure{
		Code: CodeContractViolation, Detail: prefix + m.clean(fault.Text, maxDetailBytes),
		Hint: m.clean(fault.Hint, maxHintBytes), Stack: stackOf(fault.Stack, m),
	}
}

func (s *session) wallClockExceeded(end *ending, fault *engine.Fault, stack []Frame) *Failure {
	took := s.ended.Sub(s.budget.started).Milliseconds()
	f := breached(LimitWallClock, took, s.budget.wallClock.Milliseconds(), fmt.Sprintf("terminated after %d ms", took))
	if s.response.heldUp(s.budget.wallClock) {
		f.Blame, f.Hint = BlameCaller, slowReaderHint(s.response.blocked)
		return f
	}
	if end.heldFor > 0 {
		f.Blame, f.Hint = BlameNeighbor, heldHint(end.culpritTrace, end.heldFor)
		return f
	}
	// A nested invocation that ran into the shared deadline has waited, and thrown, just before.
	waiting := end.done != nil && end.done.Waiting || fault != nil && fault.Kind == engine.FaultRefused || end.overdue
	f.Hint = s.wallClockHint(waiting, end.report.CPU, stack)
	if fault != nil && fault.Kind == engine.FaultWallClock && fault.Hint != "" {
		engineHint := s.masker.clean(fault.Hint, maxHintBytes)
		f.Hint += " " + engineHint
		if fault.Explained {
			f.Hint = engineHint
		}
	}
	if end.crowdedFor > s.budget.wallClock/2 {
		f.Blame, f.Hint = BlameNeighbor, crowdedHint(end.crowdedFor)+f.Hint
		return f
	}
	// The node is to blame if it took a good part of the time, and more than it gave.
	if lost := end.report.Lost + s.budget.excusedTime(); lost > max(s.budget.wallClock/5, end.report.CPU) {
		starved := starvedHint(lost, end.report.CPU, stack)
		if waiting {
			starved += " " + f.Hint
		}
		f.Blame, f.Hint = BlameNode, starved
		return f
	}
	return f
}

func (s *session) memoryExceeded(fault *engine.Fault, stack []Frame) *Failure {
	most := s.inv.Limits.MemoryBytes
	observed, what := most+1, "terminated while allocating past the cap"
	switch {
	case fault.Kind == engine.FaultStack:
		what = "the call stack overflowed"
	case fault.Observed > most:
		observed = min(fault.Observed, 1<<53)
		what = fmt.Sprintf("terminated at %d bytes", observed)
		// Growth of linear memory is seen as it happens, with a stack.
		if s.inv.Program.engine == EngineWasm && len(stack) == 0 && !s.isTrial {
			what += ", while its call stack or a table grew"
		}
	}
	f := breached(LimitMemory, observed, most, what)
	f.Hint = s.memoryHint(fault.Kind == engine.FaultStack, stack)
	if fault.Explained && fault.Kind == engine.FaultMemory && len(stack) > 0 {
		f.Hint = s.masker.clean(fault.Hint, maxHintBytes)
	}
	return f
}

func (s *session) bodyExceeded(what string, size int64) *Failure {
	size = min(size, 1<<53)
	f := breached(LimitBody, size, s.inv.Limits.BodyBytes, fmt.Sprintf("%s reached %d bytes", what, size))
	f.Hint = "That is too much to hold whole. Page it, or stream it: a reply that is read chunk by chunk " +
		"and a response that streams through the gateway do not count."
	if s.inv.Program.engine == EngineWasm {
		f.Hint = "A Wasm guest's bodies are held whole. Page the data, or ask the operator for a higher materialized_body_bytes."
	}
	return f
}

func stackOf(frames []engine.Place, m *masker) []Frame {
	sane := func(n int) int { return min(max(n, 0), math.MaxInt32) }
	var stack []Frame
	for _, f := range frames[:min(len(frames), engine.MaxFrames)] {
		stack = append(stack, Frame{
			Function: m.clean(f.Function, 256), File: m.clean(f.File, 512),
			Line: sane(f.Line), Column: sane(f.Column), Repeats: sane(f.Repeats),
		})
	}
	return stack
}

// usageSoFar has what the server counts by itself.
func (s *session) usageSoFar(now time.Time) Usage {
	u := Usage{
		WallClock: max(now.Sub(s.started), 0), OutboundCalls: s.budget.calls(),
		BodyBytes: max(s.requestBytes, s.response.largestBody), LogBytes: s.logs.used,
	}
	if s.calls != nil {
		s.calls.mu.Lock()
		defer s.calls.mu.Unlock()
		u.BodyBytes = max(u.BodyBytes, s.calls.largestBody)
	}
	return u
}

func (s *session) usage(end *ending, f *Failure) Usage {
	u := s.usageSoFar(s.ended)
	u.CPU = end.report.CPU
	u.MemoryBytes = max(end.report.Grown, 0) // all that is known of a worker that was killed
	if end.done != nil && end.done.PeakMemory > 0 {
		u.MemoryBytes = end.done.PeakMemory
	}
	u.MemoryBytes = min(u.MemoryBytes, s.inv.Limits.MemoryBytes)
	if fault := end.fault(); f != nil && fault != nil && fault.Kind == engine.FaultMemory {
		u.MemoryBytes = f.Observed
	}
	return u
}
