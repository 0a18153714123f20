package sandbox

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/paddock-sandbox/paddock/sandbox/internal/engine"
	"github.com/paddock-sandbox/paddock/sandbox/internal/placement"
	"github.com/paddock-sandbox/paddock/sandbox/internal/pool"
	"github.com/paddock-sandbox/paddock/sandbox/internal/wire"
)

// grace is how long past a limit an engine has to stop by itself, and so to tell where it was.
// Compiled Wasm cannot be interrupted at all, except while it waits for the host.
func (e Engine) grace() time.Duration {
	if e == EngineWasm {
		return 100 * time.Millisecond
	}
	return 300 * time.Millisecond
}

// Invoke runs a handler. Every error is a [*Failure]. When ctx ends, the handler is told and
// has a second to clean up. It then fails with CodeDeadlineExceeded and ctx's error as the Cause.
func (s *Sandbox) Invoke(ctx context.Context, inv *Invocation) (Result, error) {
	in := &inv.Request
	if size := int64(len(in.Body)); size > inv.Limits.BodyBytes {
		return Result{}, tooLarge(LimitBody, "the request's body", size, inv.Limits.BodyBytes)
	}
	return s.run(ctx, inv, &engine.Incoming{
		Method: cmp.Or(in.Method, http.MethodGet), Origin: cmp.Or(in.Origin, "http://localhost"), URL: cmp.Or(in.URL, "/"),
		Header: fieldsOf(in.Header), Body: in.Body, RemoteAddress: in.RemoteAddress,
	})
}

// Evaluate is a trial run: it evaluates the module and finds its handler, but does not call it.
func (s *Sandbox) Evaluate(ctx context.Context, inv *Invocation) (Result, error) {
	return s.run(ctx, inv, nil)
}

func (s *Sandbox) run(ctx context.Context, inv *Invocation, request *engine.Incoming) (Result, error) {
	order, failure := orderFor(inv, request)
	if failure != nil {
		return Result{}, failure
	}
	budget, failure := newBudget(inv)
	if failure != nil {
		return Result{}, failure
	}
	arrived := time.Now()
	ticket := ticketFor(inv, order)
	var l *lease
	if order.Shared {
		set, done := s.instances.use(instanceKey{inv.Program.id, order.Version})
		defer done()
		l, failure = s.sharedLease(ctx, set, inv, ticket)
	} else {
		l, failure = s.ownLease(ctx, inv, ticket)
	}
	waited := time.Since(arrived)
	budget.excuseCallers(waited)
	if failure != nil {
		return Result{Warnings: capacityWarnings(inv, failure)}, failure
	}

	budget.ticket = l.worker.Ticket
	budget.startClock(arrived, arrived.Add(waited-inv.Replay.headStart()), inv.Limits.WallClock)
	// In this order, a pause between the two readings makes the worker's deadline later than ours, and never earlier.
	left := time.Until(budget.deadline())
	order.Deadline = wire.Now() + left
	session := newSession(ctx, s, l, inv, budget, order)
	defer session.response.release()
	end := session.attend()
	budget.excuseCallers(waited + end.report.Lost)

	failure = session.verdict(end)
	result := Result{Usage: session.usage(end, failure), Started: true, Warnings: session.allWarnings(end)}
	result.Tape = session.recorder.finish(result.Usage.WallClock, failure)
	session.leave(end, failure)
	if failure != nil {
		failure.RetryAfter = 0
		result.Warnings = append(result.Warnings, capacityWarnings(inv, failure)...)
		return result, failure
	}
	answer := session.response.result
	result.Status, result.Header, result.Body = answer.Status, answer.Header, answer.Body
	return result, nil
}

func (s *Sandbox) ownLease(ctx context.Context, inv *Invocation, ticket *placement.Ticket) (*lease, *Failure) {
	w, failure := s.workerFor(ctx, ticket, nil, inv.Program)
	if failure != nil {
		return nil, failure
	}
	return newLease(s.pool, w, false), nil
}

func ticketFor(inv *Invocation, order *wire.Run) *placement.Ticket {
	program := inv.Program
	ticket := &placement.Ticket{
		Tenant: program.tenant, Generation: program.tenantID, Program: program.id,
		ReuseKey: order.Version, MayCall: inv.MayNest, WallClock: inv.Limits.WallClock,
	}
	if program.once != nil {
		ticket.Program = order.Library
	}
	// A trial run says little of what the handler will need, and a shared instance's job is many runs.
	if order.Request != nil && !order.Shared && program.once == nil {
		ticket.History = &program.history
	}
	if inv.Caller != nil {
		ticket.Caller = inv.Caller.ticket
	}
	return ticket
}

// leave gives up the session's seat, and says what the worker keeps.
func (s *session) leave(end *ending, failure *Failure) {
	outcome, keeps := outcomeOf(end, failure), ""
	outcome.Died = outcome.Died && s.failure == nil
	switch {
	case s.order.Shared:
		keeps = s.order.Version
		s.inv.Program.noteSharedCPU(end.report.CPU)
	case end.done == nil:
	case end.done.Ahead:
		keeps, outcome.AheadBytes = s.order.Version, s.inv.Limits.MemoryBytes
	case s.order.Reuse && end.done.Fault == nil:
		keeps = s.order.Version
	}
	s.lease.leave(outcome, keeps)
}

// outcomeOf tells the pool how a run went.
func outcomeOf(end *ending, failure *Failure) pool.Outcome {
	outcome := end.outcome()
	outcome.Ending = placement.Finished
	if failure == nil {
		return outcome
	}
	outOfTime := failure.Limit == LimitWallClock || failure.Limit == LimitCPU
	switch {
	case outOfTime && failure.Blame == BlameNode:
		outcome.Ending = placement.Starved
	case outOfTime || failure.Limit == LimitMemory || end.done == nil:
		outcome.Ending = placement.Stopped
	}
	// The server's clock decides, also if the worker thought itself in time.
	if outOfTime || failure.Code == CodeInternal {
		outcome.Reusable = false
	}
	return outcome
}

func orderFor(inv *Invocation, request *engine.Incoming) (*wire.Run, *Failure) {
	order := &wire.Run{
		Program: inv.Program.id, Request: request, TraceID: inv.TraceID, Config: string(inv.Config),
		CPU: inv.Limits.CPU, MemoryBytes: inv.Limits.MemoryBytes, BodyBytes: inv.Limits.BodyBytes, LogBytes: inv.Limits.LogBytes,
		NoWebAssembly: inv.NoWebAssembly,
	}
	if library := inv.Program.library; library != nil {
		order.Library = library.id
	}
	for name, value := range inv.Secrets {
		order.Secrets = append(order.Secrets, engine.Field{Name: name, Value: value})
	}
	slices.SortFunc(order.Secrets, byName)
	if size := len(order.Config) + engine.HeaderBytes(order.Secrets); size > wire.MaxMessageBytes/2 {
		return nil, tooLarge("config_bytes", "the config with the secrets", int64(size), wire.MaxMessageBytes/2)
	}
	if request == nil {
		return order, nil
	}
	if inv.Program.once == nil {
		order.Version, order.Reuse = cmp.Or(inv.ReuseKey, inv.Version), inv.ReuseKey != ""
	}
	order.Shared = inv.InstanceConcurrency > 1 && order.Reuse && inv.Program.engine == EngineJS
	order.RealTime = inv.RealTime || order.Shared
	size := len(request.Method) + len(request.Origin) + len(request.URL) + engine.HeaderBytes(request.Header)
	if size > engine.MaxHeaderBytes {
		return nil, tooLarge("header_bytes", "the request's URL with its headers", int64(size), engine.MaxHeaderBytes)
	}
	return order, nil
}

func fieldsOf(header http.Header) []engine.Field {
	fields := make([]engine.Field, 0, len(header))
	for name, values := range header {
		for _, value := range values {
			fields = append(fields, engine.Field{Name: strings.ToLower(name), Value: value})
		}
	}
	slices.SortStableFunc(fields, byName)
	return fields
}

// byName gives what comes from a map the same order each time, as a replay needs.
func byName(a, b engine.Field) int { return strings.Compare(a.Name, b.Name) }
