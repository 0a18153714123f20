package sandbox

import (
	"cmp"
	"context"
	"net/http"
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

// Invoke runs a handler. Every error is a [*Failure]. When ctx ends, so does the handler, with
// CodeDeadlineExceeded and ctx's error as the Cause.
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
	budget.ticket = ticketFor(inv, order)
	w, failure := s.workerFor(ctx, budget.ticket, inv.Program)
	now := time.Now()
	budget.excuseCallers(now.Sub(arrived))
	if failure != nil {
		return Result{}, failure
	}
	var outcome pool.Outcome
	defer func() { s.pool.Release(w, outcome) }()

	budget.startClock(arrived, now, inv.Limits.WallClock)
	order.WallClock = budget.deadline().Sub(now)
	session := newSession(ctx, s, w, inv, budget, order)
	defer session.release()
	end := supervise(w, &pool.Step{
		Context: ctx, Deadline: budget.deadline(), CPU: inv.Limits.CPU, Grace: inv.Program.engine.grace(),
		MemoryBytes: inv.Limits.MemoryBytes + int64(len(inv.Request.Body)), HeavyAfter: placement.HeavyCPU, RunsCode: true,
	}, session.converse)
	session.logs.close()
	budget.excuseCallers(now.Sub(arrived) + end.report.Lost)

	failure = session.verdict(&end)
	outcome = outcomeOf(&end, failure)
	usage := session.usage(&end, now, failure)
	if failure != nil {
		failure.RetryAfter = 0
		return Result{Usage: usage, Started: true}, failure
	}
	result := session.response.result
	result.Usage, result.Started = usage, true
	return result, nil
}

func ticketFor(inv *Invocation, order *wire.Run) *placement.Ticket {
	program := inv.Program
	ticket := &placement.Ticket{
		Tenant: program.tenant, Generation: program.tenantID, Program: program.id,
		ReuseKey: order.ReuseKey, MayCall: inv.MayNest, WallClock: inv.Limits.WallClock,
	}
	// A trial run says little of what the handler will need.
	if order.Request != nil {
		ticket.History = &program.history
	}
	if inv.Caller != nil {
		ticket.Caller = inv.Caller.ticket
	}
	return ticket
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
	for name, value := range inv.Secrets {
		order.Secrets = append(order.Secrets, engine.Field{Name: name, Value: value})
	}
	if size := len(order.Config) + engine.HeaderBytes(order.Secrets); size > wire.MaxMessageBytes/2 {
		return nil, tooLarge("config_bytes", "the config with the secrets", int64(size), wire.MaxMessageBytes/2)
	}
	if request == nil {
		return order, nil
	}
	order.ReuseKey = inv.ReuseKey
	if size := len(request.Method) + len(request.Origin) + len(request.URL) + engine.HeaderBytes(request.Header); size > engine.MaxHeaderBytes {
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
	return fields
}
