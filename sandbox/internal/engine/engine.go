// Package engine is the contract between a worker and the engines that it runs. An engine knows
// nothing of pipes, budgets or grants: it reaches the world through a World.
package engine

import (
	"errors"
	"time"
)

// Backend turns bundles into modules. Here and below, an error that is a *Fault is the
// tenant's, and any other is Paddock's own.
type Backend interface {
	// Compile checks a bundle, and does once all the work that workers can share. It runs none of it.
	Compile(filename string, source []byte) (artifact []byte, err error)
	// Load readies an artifact in this worker. What it keeps does not count as the handler's memory.
	Load(artifact []byte) (Module, error)
}

// Module is a loaded bundle.
type Module interface {
	// NewInstance runs none of the tenant's code. The worker calls it while idle, so it is the
	// place for work that can be done before a request arrives.
	NewInstance() Instance
	Close()
}

// Instance is one evaluated copy of a module.
type Instance interface {
	// Run evaluates the module, unless an earlier Run has, and calls the handler. It is called
	// again only for a mount with reuse, and only after a success.
	Run(input *Input, world World) error
	// Interrupt may be called from any goroutine. It makes Run return FaultInterrupted with
	// the place where the guest was, in a way that the guest cannot catch.
	Interrupt()
	Close()
}

// Input is the input of one Run.
type Input struct {
	// Request is nil in a trial run, which evaluates the module but does not call the handler.
	Request *Incoming
	TraceID string
	// Config is a JSON object, or empty.
	Config  string
	Secrets []Field
	// MemoryBytes and BodyBytes are the limits. The worker enforces the first on the Go heap.
	MemoryBytes, BodyBytes int64
	// NoWebAssembly has JavaScript refuse to run any.
	NoWebAssembly bool
}

// ErrInterrupted ends a World's wait when the run is being stopped. The engine must unwind
// without running more of the guest, and return FaultInterrupted with the stack it has.
var ErrInterrupted = errors.New("interrupted")

// World is a guest's only way out. It is for the goroutine of Run, and for that Run alone.
type World interface {
	// Log writes a line. level is one of [severity.All].
	Log(level, line string)
	// LogsFull reports that further lines are only counted, and so need not be formatted.
	LogsFull() bool

	// Start begins a call, and has done with call.Body when it returns. One Event follows, with Reply.
	Start(call *Outgoing) (id uint32)
	// Read asks for the next chunk of a reply's body. One Event follows, with Data or with End.
	Read(id uint32)
	// ReadAll asks for the rest of a reply's body, within the body limit. One Event follows, with
	// Data and End. Data is the engine's to keep or to change.
	ReadAll(id uint32)
	// Cancel abandons a call or its body. No Event follows.
	Cancel(id uint32)
	// Next waits for any call's event. If until is not zero and comes first, it returns nil.
	// The only error is ErrInterrupted.
	Next(until time.Time) (*Event, error)
	// Await waits for one call's event, and keeps the others for Next.
	Await(id uint32) (*Event, error)

	// State runs one operation. The error is a *Refusal or ErrInterrupted.
	State(op *StateOp) (*StateResult, error)

	// Respond gives the whole answer. The caller gets it once Run has returned nil. The error is
	// a *Fault for a body past the limit, or ErrInterrupted.
	Respond(status int, header []Field, body []byte) error
	// Stream gives the head of an answer whose body follows through Write, and ends with Run.
	Stream(status int, header []Field) error
	// Write sends a chunk at once, and blocks while the caller is slow. The error is ErrInterrupted.
	Write(chunk []byte) error

	// Held reports memory that the guest holds outside the Go heap, so that it is counted.
	Held(bytes int64)
}

// Event is the outcome of Start, Read or ReadAll. A call has at most one of them pending.
type Event struct {
	ID    uint32
	Reply *ReplyHead
	Data  []byte
	End   bool
	// Err ends the call. It is a *Refusal, or else a network failure.
	Err error
}
