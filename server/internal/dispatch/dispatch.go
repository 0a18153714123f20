// Package dispatch runs a mount on a request: it admits it, finds its program, gives it its grants,
// state and log, and records how it ended. It knows no protocol and no tokens.
package dispatch

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	pb "github.com/paddock-sandbox/paddock/gen/paddock/v1"
	"github.com/paddock-sandbox/paddock/sandbox"
	"github.com/paddock-sandbox/paddock/server/internal/body"
	"github.com/paddock-sandbox/paddock/server/internal/breaker"
	"github.com/paddock-sandbox/paddock/server/internal/catalog"
	"github.com/paddock-sandbox/paddock/server/internal/limits"
	"github.com/paddock-sandbox/paddock/server/internal/logs"
	"github.com/paddock-sandbox/paddock/server/internal/store"
	"github.com/paddock-sandbox/paddock/server/internal/telemetry"
	"github.com/paddock-sandbox/paddock/server/internal/trace"
)

// Config is what a dispatcher is made from.
type Config struct {
	Sandbox  *sandbox.Sandbox
	Catalog  *catalog.Catalog
	Store    *store.Store
	Log      *logs.Log
	Metrics  *telemetry.Metrics
	Exporter *telemetry.Exporter
	Logger   *slog.Logger

	Features Features
	Breaker  breaker.Config
	// CacheBytes bounds the compiled code that is kept.
	CacheBytes int64
}

// Dispatcher is safe for concurrent use.
type Dispatcher struct {
	config   Config
	programs *programCache
	// tenants maps a tenant's id to its *tenantState.
	tenants sync.Map
	// announcing waits for the openings of breakers to be stored.
	announcing sync.WaitGroup
}

// New returns a dispatcher.
func New(config Config) *Dispatcher {
	return &Dispatcher{config: config, programs: newProgramCache(config.CacheBytes)}
}

// Close waits for the dispatcher's own writes, and closes its connections.
func (d *Dispatcher) Close() {
	d.announcing.Wait()
	for _, state := range d.tenants.Range {
		state.(*tenantState).close()
	}
}

// Forget drops all that this node keeps for a deleted tenant.
func (d *Dispatcher) Forget(t *catalog.Tenant) {
	if state, ok := d.tenants.LoadAndDelete(t.ID); ok {
		state.(*tenantState).close()
	}
	d.programs.forget(t.ID)
	d.config.Sandbox.Forget(t.Name)
}

// CacheBytes is the size of the compiled code that is kept.
func (d *Dispatcher) CacheBytes() int64 { return d.programs.size() }

// NewHold returns a hold for the bodies of one request.
func (d *Dispatcher) NewHold(account string) *sandbox.Hold { return d.config.Sandbox.NewHold(account) }

// Request is a request on its way to a mount.
type Request struct {
	Tenant *catalog.Tenant
	// Mount is nil only in a request that is refused for having none.
	Mount *catalog.Mount
	Trace trace.Context

	// Path is normal, and Query is empty or starts with a question mark.
	Method, Origin, Path, Query string
	// Header has canonical names, and is the dispatcher's to change.
	Header http.Header
	// Body is the request's, unless ReadBody is set: that is called only if the request may be run.
	Body     []byte
	ReadBody func(most int64) ([]byte, error)

	// Hold and Stream are as in [sandbox.Invocation].
	Hold   *sandbox.Hold
	Stream func(status int, header http.Header, deadline time.Time) (io.Writer, error)
}

// Outcome is how a request ended: with an answer, or with a failure and its problem.
type Outcome struct {
	Status int
	// Header has canonical names, and none that only Paddock or the connection may set.
	Header http.Header
	Body   []byte

	SpanID string
	// Usage is nil if no handler started.
	Usage   *pb.Usage
	Failure *sandbox.Failure
	Problem *pb.Problem
}

// LoggedError is a failed outcome as an error. The caller should get the problem that the log has.
type LoggedError struct{ Outcome }

func (e *LoggedError) Error() string { return e.Failure.Error() }

// Unwrap returns the failure.
func (e *LoggedError) Unwrap() error { return e.Failure }

// Route finds the mount that answers a normal path from outside, or fails as not found. It also
// returns the tenant, which it may have had to refresh.
func (d *Dispatcher) Route(ctx context.Context, t *catalog.Tenant, path string) (*catalog.Tenant, *catalog.Mount, error) {
	mount := t.Route(path)
	if mount == nil {
		t = d.config.Catalog.Refreshed(ctx, t)
		mount = t.Route(path)
	}
	if mount == nil || mount.Settings.Access == catalog.AccessInternal {
		return t, nil, t.NoRoute(path)
	}
	return t, mount, nil
}

// Invoke runs a request's mount.
func (d *Dispatcher) Invoke(ctx context.Context, request *Request) Outcome {
	return d.newInvocation(request).invoke(ctx)
}

// Refuse records that a request was turned away before it came here.
func (d *Dispatcher) Refuse(request *Request, reason error) Outcome {
	return d.newInvocation(request).finish(sandbox.Result{}, reason)
}

// invocation is one run of a mount.
type invocation struct {
	*Request
	d      *Dispatcher
	state  *tenantState
	spanID string
	start  time.Time
	// masked is the secrets of this mount and of those that called it.
	masked []string

	// caller and budget are set for a nested invocation.
	caller *invocation
	budget *sandbox.Budget
	// calleeBreached says that a runaway below this invocation has been counted.
	calleeBreached atomic.Bool

	// A trial run holds its records back, since only a failed one is logged.
	trial bool
	mu    sync.Mutex
	held  []*pb.LogRecord
}

func (d *Dispatcher) newInvocation(request *Request) *invocation {
	i := &invocation{Request: request, d: d, state: d.stateOf(request.Tenant), spanID: trace.NewSpanID(), start: time.Now()}
	if request.Mount != nil {
		i.masked = request.Mount.Masked
	}
	return i
}

func (i *invocation) invoke(ctx context.Context) Outcome {
	result, err := i.run(ctx)
	if result.Started {
		i.judge(err)
	}
	return i.finish(result, err)
}

func (i *invocation) run(ctx context.Context) (result sandbox.Result, err error) {
	if err := i.state.checkBreaker(); err != nil {
		return result, err
	}
	if i.Mount.Broken != nil {
		return result, new(*i.Mount.Broken)
	}
	// The body comes before the count, or slow uploads could use up a tenant's concurrency.
	if i.ReadBody != nil {
		if i.Body, err = i.ReadBody(int64(i.Mount.Limits.GetMaterializedBodyBytes())); err != nil {
			return result, err
		}
	}
	// A nested invocation runs on its caller's count, so that a chain cannot refuse itself.
	if i.caller == nil {
		if err := i.state.enter(i.Tenant, i.Mount); err != nil {
			return result, err
		}
		defer i.state.leave(i.Mount)
	}
	program, err := i.d.program(ctx, i.Tenant, i.Mount.Settings.Ref)
	if err != nil {
		return result, err
	}

	run := i.forSandbox(program)
	run.ReuseKey, run.Caller, run.Hold = i.Mount.ReuseKey, i.budget, i.Hold
	dropReserved(i.Header)
	i.Header["X-Paddock-Base-Path"] = []string{i.Mount.Settings.Path}
	run.Request = sandbox.Request{Method: i.Method, Origin: i.Origin, URL: i.Path + i.Query, Header: i.Header, Body: i.Body}
	if i.Stream != nil {
		run.Stream = func(status int, header http.Header, deadline time.Time) (io.Writer, error) {
			return i.Stream(status, answerHeader(header), deadline)
		}
	}
	return i.d.config.Sandbox.Invoke(ctx, run)
}

func (i *invocation) forSandbox(program *sandbox.Program) *sandbox.Invocation {
	return &sandbox.Invocation{
		Program: program, Limits: limits.ForSandbox(i.Mount.Limits), Host: host{i}, TraceID: i.Trace.ID,
		Config: i.Mount.Config, Secrets: i.Mount.Secrets, Masked: i.masked,
	}
}

// dropReserved removes the headers that only Paddock or one connection may set.
func dropReserved(header http.Header) {
	body.DropHopHeaders(header)
	for name := range header {
		if strings.HasPrefix(name, "X-Paddock-") {
			delete(header, name)
		}
	}
}

func answerHeader(header http.Header) http.Header {
	dropReserved(header)
	delete(header, trace.Header)
	return header
}

// judge tells the breaker how a handler ended. One runaway is one breach, however many callers it
// takes with it, and only the answer to the outermost is a success.
func (i *invocation) judge(err error) {
	f, _ := errors.AsType[*sandbox.Failure](err)
	switch {
	case i.calleeBreached.Load():
	case isBreach(f):
		for caller := i.caller; caller != nil; caller = caller.caller {
			caller.calleeBreached.Store(true)
		}
		breach := breaker.Breach{Service: i.Mount.Settings.Name, Limit: f.Limit, TraceID: i.Trace.ID}
		if state, opened := i.state.breaker.Breach(breach, i.start); opened {
			i.d.announce(i.Tenant, state)
		}
	case err == nil && i.caller == nil:
		i.state.breaker.Succeed()
	}
}

func isBreach(f *sandbox.Failure) bool {
	return f != nil && f.Code == sandbox.CodeLimitExceeded &&
		(f.Limit == sandbox.LimitWallClock || f.Limit == sandbox.LimitCPU || f.Limit == sandbox.LimitMemory || f.Limit == sandbox.LimitBody)
}
