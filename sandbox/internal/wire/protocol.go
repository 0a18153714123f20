package wire

// Message is the decoded part of a frame.
//
// A worker says Hello, then takes one job at a time (Compile, Load or Run) and ends it with Done. Only
// shared runs of one module overlap. During a run the worker sends Log, Warn, Respond, Chunk, Sleep and
// Detach, and asks questions (Start, Read, State, Perform), each of which gets exactly one Answer. The server
// sends Credit and HangUp. A worker ignores the frames of a run that has ended.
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
	kindWarn
	kindSleep
	kindDetach
	kindCredit
	kindHangUp
	kindPerform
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
	case kindWarn:
		return new(Warn)
	case kindSleep:
		return new(Sleep)
	case kindDetach:
		return new(Detach)
	case kindCredit:
		return new(Credit)
	case kindHangUp:
		return new(HangUp)
	case kindPerform:
		return new(Perform)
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
