package sandbox

import (
	"cmp"
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/paddock-sandbox/paddock/sandbox/internal/engine"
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
	program := inv.Program
	w, failure := s.acquire(ctx, pool.Want{
		Tenant: program.tenant, Program: program.id, ReuseKey: order.ReuseKey,
		MemoryBytes: inv.Limits.MemoryBytes, LoadBytes: program.loadBytes(), Heavy: program.slowLoad.Load() || program.slowRun.Load(),
	})
	if failure != nil {
		return Result{}, failure
	}
	outcome := pool.Spent
	defer func() { s.pool.Release(w, outcome) }()
	if failure := load(ctx, w, program); failure != nil {
		return Result{}, failure
	}

	now := time.Now()
	budget.startClock(now, inv.Limits.WallClock)
	order.WallClock = budget.deadline().Sub(now)
	session := newSession(ctx, s, w, inv, budget, order)
	defer session.release()
	end := supervise(w, &pool.Job{
		Context: ctx, Deadline: budget.deadline(), CPU: inv.Limits.CPU, Grace: program.engine.grace(),
		MemoryBytes: inv.Limits.MemoryBytes + int64(len(inv.Request.Body)), DemoteAfter: heavyRun,
	}, session.converse)
	// Between the two it stays as it is, or code near the line would keep needing new workers.
	if cpu := end.report.CPU; cpu >= heavyRun || cpu < heavyRun/10 {
		program.slowRun.Store(cpu >= heavyRun)
	}
	session.logs.close()

	failure = session.verdict(&end)
	outcome = end.outcome()
	usage := session.usage(&end, now, failure)
	if failure != nil {
		failure.RetryAfter = 0
		if failure.Limit == LimitWallClock || failure.Limit == LimitCPU {
			outcome = pool.Breached // also if the worker thought itself in time
		} else if failure.Code == CodeInternal {
			outcome = pool.Spent
		}
		return Result{Usage: usage, Started: true}, failure
	}
	result := session.response.Result
	result.Usage, result.Started = usage, true
	return result, nil
}

func orderFor(inv *Invocation, request *engine.Incoming) (*wire.Run, *Failure) {
	order := &wire.Run{
		Program: inv.Program.id, Request: request, TraceID: inv.TraceID, Config: string(inv.Config),
		CPU: inv.Limits.CPU, MemoryBytes: inv.Limits.MemoryBytes, BodyBytes: inv.Limits.BodyBytes, LogBytes: inv.Limits.LogBytes,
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
