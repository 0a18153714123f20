package wire

import (
	"time"

	"github.com/paddock-sandbox/paddock/sandbox/internal/engine"
)

// Run invokes a loaded program. Its body is the request's. Without Request it is a trial run.
type Run struct {
	// Library is the program that has the packages which Program imports, or 0.
	Program, Library uint64
	Request          *engine.Incoming
	TraceID, Config  string
	Secrets          []engine.Field

	// Version names the config and secrets. With Reuse the worker keeps the instance for the next run of
	// that version, and without it the worker may evaluate a fresh one ahead.
	Version                 string
	Reuse, RealTime, Shared bool
	NoWebAssembly           bool

	// Taping is nil unless the run is recorded or replayed.
	Taping *Taping

	// Deadline is on the clock of [Now].
	Deadline, CPU                    time.Duration
	MemoryBytes, BodyBytes, LogBytes int64
}

func (*Run) kind() kind { return kindRun }
func (m *Run) fields(c *codec) {
	number(c, &m.Program)
	number(c, &m.Library)
	optional(c, &m.Request, request)
	texts(c, &m.TraceID, &m.Config, &m.Version)
	list(c, &m.Secrets, field)
	flag(c, &m.Reuse)
	flag(c, &m.RealTime)
	flag(c, &m.Shared)
	flag(c, &m.NoWebAssembly)
	optional(c, &m.Taping, taping)
	number(c, &m.Deadline)
	number(c, &m.CPU)
	number(c, &m.MemoryBytes)
	number(c, &m.BodyBytes)
	number(c, &m.LogBytes)
}

// AheadTime is how long a worker may take to evaluate a module ahead, with the time that it is paused.
const AheadTime = 10 * time.Second

// Done ends a job.
type Done struct {
	Fault      *engine.Fault
	PeakMemory int64
	// CPU is what the server cannot measure: a shared run's own part of the worker's computing, and for
	// any other the evaluation that was done ahead for it.
	CPU time.Duration
	// Skipped is the time that a replay did not wait, though the recorded run did.
	Skipped time.Duration
	// Waiting says that the run was stopped while it waited.
	Waiting bool
	// Spent asks for the worker to be replaced. It ends all the runs of a shared instance.
	Spent bool
	// Ahead says that the worker will now evaluate the next fresh instance.
	Ahead bool
	// Imports has the names that compiled code takes from its library.
	Imports []string
}

func (*Done) kind() kind { return kindDone }
func (m *Done) fields(c *codec) {
	optional(c, &m.Fault, fault)
	number(c, &m.PeakMemory)
	number(c, &m.CPU)
	number(c, &m.Skipped)
	flag(c, &m.Waiting)
	flag(c, &m.Spent)
	flag(c, &m.Ahead)
	list(c, &m.Imports, text)
}

// Log is one line, or else the news that Dropped more lines were past the budget.
type Log struct {
	Severity, Line string
	Dropped        uint32
}

// Cost is what the line takes of the log budget. An empty line is not free: it is a record too.
func (m *Log) Cost() int64 { return max(int64(len(m.Line)), 32) }

func (*Log) kind() kind { return kindLog }
func (m *Log) fields(c *codec) {
	texts(c, &m.Severity, &m.Line)
	number(c, &m.Dropped)
}

// Respond is the handler's answer. Its body is the whole of it, unless it is Streamed in Chunks.
type Respond struct {
	Status   int
	Header   []engine.Field
	Streamed bool
}

func (*Respond) kind() kind { return kindRespond }
func (m *Respond) fields(c *codec) {
	number(c, &m.Status)
	list(c, &m.Header, field)
	flag(c, &m.Streamed)
}

// Chunk carries the next part of a streamed answer in its body.
type Chunk struct{}

func (*Chunk) kind() kind    { return kindChunk }
func (*Chunk) fields(*codec) {}

// Credit lets a worker send that many more bytes of a streamed answer.
type Credit struct{ Bytes int64 }

func (*Credit) kind() kind        { return kindCredit }
func (m *Credit) fields(c *codec) { number(c, &m.Bytes) }

// Detach says that the answer is complete, though the run goes on.
type Detach struct{}

func (*Detach) kind() kind    { return kindDetach }
func (*Detach) fields(*codec) {}

// Sleep says that a run has begun to wait for a timer, which the server could not see otherwise.
type Sleep struct{}

func (*Sleep) kind() kind    { return kindSleep }
func (*Sleep) fields(*codec) {}

// Warn tells of code that does not do what its author meant. Kind names the mistake.
type Warn struct{ Kind, Text string }

func (*Warn) kind() kind        { return kindWarn }
func (m *Warn) fields(c *codec) { texts(c, &m.Kind, &m.Text) }

// Refused says where the handler was when it was first given a refusal.
type Refused struct {
	Refusal uint32
	Stack   []engine.Place
}

func (*Refused) kind() kind { return kindRefused }
func (m *Refused) fields(c *codec) {
	number(c, &m.Refusal)
	list(c, &m.Stack, frame)
}

// CleanUpTime is how long a run has to clean up after HangUp.
const CleanUpTime = time.Second

// HangUp says that a run's caller has gone.
type HangUp struct {
	// EndNow leaves a shared run no time to clean up, since the server has ended it already.
	EndNow bool
}

func (*HangUp) kind() kind        { return kindHangUp }
func (m *HangUp) fields(c *codec) { flag(c, &m.EndNow) }
