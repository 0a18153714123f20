package wire

import (
	"time"

	"github.com/paddock-sandbox/paddock/sandbox/internal/engine"
)

// Message is the decoded part of a frame.
//
// A worker says Hello, then takes one job at a time (Compile, Load or Run) and ends it with
// Done. During a Run it sends Log, Respond and Chunk, and asks questions (Start, Read, State),
// each of which gets exactly one Answer.
type Message interface {
	kind() kind
	fields(c *codec)
}

type kind uint8

const (
	kindHello kind = iota + 1
	kindCompile
	kindLoad
	kindRun
	kindDone
	kindLog
	kindRespond
	kindChunk
	kindStart
	kindRead
	kindCancel
	kindState
	kindAnswer
)

func (k kind) message() Message {
	switch k {
	case kindHello:
		return new(Hello)
	case kindCompile:
		return new(Compile)
	case kindLoad:
		return new(Load)
	case kindRun:
		return new(Run)
	case kindDone:
		return new(Done)
	case kindLog:
		return new(Log)
	case kindRespond:
		return new(Respond)
	case kindChunk:
		return new(Chunk)
	case kindStart:
		return new(Start)
	case kindRead:
		return new(Read)
	case kindCancel:
		return new(Cancel)
	case kindState:
		return new(State)
	case kindAnswer:
		return new(Answer)
	}
	return nil
}

// Hello says that a worker is ready, and which layers of its jail are missing.
type Hello struct{ Missing []string }

func (*Hello) kind() kind        { return kindHello }
func (m *Hello) fields(c *codec) { list(c, &m.Missing, text) }

// Compile asks for the artifact of the source in its body. Done's body is the artifact.
type Compile struct {
	Engine, Filename string
	MemoryBytes      int64
}

func (*Compile) kind() kind { return kindCompile }
func (m *Compile) fields(c *codec) {
	texts(c, &m.Engine, &m.Filename)
	number(c, &m.MemoryBytes)
}

// Load readies the artifact in its body as a program, after dropping those in Unload.
type Load struct {
	Engine      string
	Program     uint64
	Unload      []uint64
	MemoryBytes int64
}

func (*Load) kind() kind { return kindLoad }
func (m *Load) fields(c *codec) {
	text(c, &m.Engine)
	number(c, &m.Program)
	list(c, &m.Unload, number)
	number(c, &m.MemoryBytes)
}

// Run invokes a loaded program. Its body is the request's. Without Request it is a trial run.
type Run struct {
	Program                          uint64
	Request                          *engine.Incoming
	TraceID, Config, ReuseKey        string
	Secrets                          []engine.Field
	WallClock, CPU                   time.Duration
	MemoryBytes, BodyBytes, LogBytes int64
	NoWebAssembly                    bool
}

func (*Run) kind() kind { return kindRun }
func (m *Run) fields(c *codec) {
	number(c, &m.Program)
	optional(c, &m.Request, request)
	texts(c, &m.TraceID, &m.Config, &m.ReuseKey)
	list(c, &m.Secrets, field)
	number(c, &m.WallClock)
	number(c, &m.CPU)
	number(c, &m.MemoryBytes)
	number(c, &m.BodyBytes)
	number(c, &m.LogBytes)
	flag(c, &m.NoWebAssembly)
}

// Done ends a job.
type Done struct {
	Fault      *engine.Fault
	PeakMemory int64
	// Waiting says that the run was stopped while it waited for an Answer.
	Waiting bool
	// Spent asks for the worker to be replaced.
	Spent bool
}

func (*Done) kind() kind { return kindDone }
func (m *Done) fields(c *codec) {
	optional(c, &m.Fault, fault)
	number(c, &m.PeakMemory)
	flag(c, &m.Waiting)
	flag(c, &m.Spent)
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

// Start begins a call. Its body is the call's, unless that is too large to send: then
// Oversize has its length.
type Start struct {
	ID       uint32
	Call     engine.Outgoing
	Oversize int64
}

func (*Start) kind() kind { return kindStart }
func (m *Start) fields(c *codec) {
	number(c, &m.ID)
	texts(c, &m.Call.Grant, &m.Call.Method, &m.Call.URL)
	list(c, &m.Call.Header, field)
	flag(c, &m.Call.FollowRedirects)
	number(c, &m.Oversize)
}

// Read asks for the next chunk of a reply's body, or for All the rest.
type Read struct {
	ID  uint32
	All bool
}

func (*Read) kind() kind { return kindRead }
func (m *Read) fields(c *codec) {
	number(c, &m.ID)
	flag(c, &m.All)
}

// Cancel abandons a call. A question that is pending on it is still answered.
type Cancel struct{ ID uint32 }

func (*Cancel) kind() kind        { return kindCancel }
func (m *Cancel) fields(c *codec) { number(c, &m.ID) }

// MaxStateBytes bounds the strings of one StateOp together.
const MaxStateBytes = 3 << 20

// State asks for an operation of ctx.state. If that is too large to send, Oversize has its length.
type State struct {
	ID       uint32
	Op       engine.StateOp
	Oversize int64
}

func (*State) kind() kind { return kindState }
func (m *State) fields(c *codec) {
	number(c, &m.ID)
	number(c, &m.Op.Verb)
	texts(c, &m.Op.Key, &m.Op.Cursor)
	optional(c, &m.Op.Value, text)
	optional(c, &m.Op.Expected, text)
	number(c, &m.Op.Limit)
	number(c, &m.Oversize)
}

// Answer answers a question. Its body is what was read of a reply's.
type Answer struct {
	ID      uint32
	Reply   *engine.ReplyHead
	State   *engine.StateResult
	Refusal *engine.Refusal
	// Failed is the text of a network failure.
	Failed string
	// End says that the reply's body is over.
	End bool
}

func (*Answer) kind() kind { return kindAnswer }
func (m *Answer) fields(c *codec) {
	number(c, &m.ID)
	optional(c, &m.Reply, reply)
	optional(c, &m.State, stateResult)
	optional(c, &m.Refusal, refusal)
	text(c, &m.Failed)
	flag(c, &m.End)
}
