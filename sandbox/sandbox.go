package sandbox

import (
	"context"
	"errors"
	"log/slog"
	"time"
)

// Engine names a kind of code.
type Engine string

// The engines.
const (
	EngineJS   Engine = "js"
	EngineWasm Engine = "wasm"
)

// Engines lists the engines in this build. The tags nojs and nowasm leave one out.
func Engines() []Engine { return []Engine{EngineJS, EngineWasm} }

// Config sets up a [Sandbox]. The zero value is fine.
type Config struct {
	// MaxWorkers caps the worker processes. The default follows from the memory available and
	// from WorkerMemoryBytes, the usual memory limit of an invocation (default 128 MiB).
	MaxWorkers        int
	WorkerMemoryBytes int64
	// MaxBufferedBytes caps the body bytes held in this process at once. See [Hold].
	MaxBufferedBytes int64
	// IdleTimeout is how long an unused worker is kept (default one minute).
	IdleTimeout time.Duration
	// RequireJail makes New fail, rather than warn, when a layer of the jail is missing.
	RequireJail bool
	// Logger defaults to [slog.Default].
	Logger *slog.Logger
}

// Sandbox runs programs in a pool of worker processes. It is safe for concurrent use.
type Sandbox struct{}

var errPending = errors.New("the pool has not landed")

// New starts a sandbox, and logs a warning for each layer of the jail that this system lacks.
func New(Config) (*Sandbox, error) { return nil, errPending }

// Close ends every worker. Invocations in flight fail as CodeUnavailable.
func (s *Sandbox) Close() {}

// Source is a bundle as a tenant wrote it.
type Source struct {
	Tenant string
	Engine Engine
	// Filename names the bundle in stacks, and makes it TypeScript if it says so.
	Filename string
	Bytes    []byte
}

// Program is a compiled [Source]. It runs only in workers of the tenant that it was compiled for.
type Program struct{}

// Size is the memory that the program takes in this process.
func (p *Program) Size() int64 { return 0 }

// Compile parses a bundle in a worker, within a budget of its own. It runs none of it.
func (s *Sandbox) Compile(context.Context, Source) (*Program, error) { return nil, errPending }

// Evaluate is a trial run: it evaluates the module and finds its handler, but does not call it.
func (s *Sandbox) Evaluate(context.Context, *Invocation) (Result, error) { return Result{}, errPending }

// Invoke runs a handler. Every error is a [*Failure]. When ctx ends, so does the handler, with
// CodeDeadlineExceeded and ctx's error as the Cause.
func (s *Sandbox) Invoke(context.Context, *Invocation) (Result, error) { return Result{}, errPending }

// Forget ends a tenant's workers, and with them all that they have kept.
func (s *Sandbox) Forget(tenant string) {}

// Stats is the pool's state, for metrics.
type Stats struct {
	Workers, BusyWorkers, MaxWorkers, Waiting int
	BufferedBytes                             int64
}

// Stats returns the pool's state.
func (s *Sandbox) Stats() Stats { return Stats{} }

// Hold is a share of [Config.MaxBufferedBytes], for bodies that are held whole in this process.
type Hold struct{}

// NewHold returns an empty hold on a tenant's account.
func (s *Sandbox) NewHold(tenant string) *Hold { return &Hold{} }

// Grow adds n bytes to the hold, or fails with LimitNodeCapacity.
func (h *Hold) Grow(n int64) error { return nil }

// Release gives back all that the hold has.
func (h *Hold) Release() {}

// Budget is what a chain of nested invocations shares: the deadline and the outbound calls.
type Budget struct{}

// Spend takes one outbound call, or fails with LimitOutboundCalls.
func (b *Budget) Spend() error { return nil }
