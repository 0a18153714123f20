package engine

const (
	// MaxHeaderBytes bounds the URL and headers of a call, and the headers of an answer.
	MaxHeaderBytes = 128 << 10
	// MaxLineBytes bounds a log line and a fault's text.
	MaxLineBytes = 64 << 10
	// MaxFrames bounds a fault's stack.
	MaxFrames = 50
	// ChunkBytes is the most of a streamed body that moves at once.
	ChunkBytes = 64 << 10
)

// Field is one header line. Names are lower case.
type Field struct{ Name, Value string }

// Incoming is what a handler is called with.
type Incoming struct {
	// Origin is "scheme://host[:port]" and URL the path and query.
	Method, Origin, URL string
	Header              []Field
	Body                []byte
	RemoteAddress       string
}

// Outgoing is a request that a handler makes through a grant.
type Outgoing struct {
	Grant, Method, URL string
	Header             []Field
	Body               []byte
	FollowRedirects    bool
}

// ReplyHead is the head of the answer to an Outgoing.
type ReplyHead struct {
	Status     int
	StatusText string
	Header     []Field
	URL        string
	Redirected bool
	// Size is the body's length, or -1 if that is unknown.
	Size int64
}

// Refusal is a failure that the server made and the handler may catch.
type Refusal struct {
	// ID names it in a Fault. The server keeps the failure itself, so a worker cannot forge one.
	ID                              uint32
	Code, Detail, Capability, Limit string
	Status                          int
}

func (r *Refusal) Error() string { return r.Detail }

// StateVerb is an operation of ctx.state.
type StateVerb uint8

// The operations of ctx.state.
const (
	StateGet StateVerb = iota
	StatePut
	StateDelete
	StateSwap
	StateList
)

// StateOp is a call to ctx.state. A nil *string is an absent value.
type StateOp struct {
	Verb StateVerb
	// Key is the prefix, for StateList.
	Key             string
	Value, Expected *string
	Cursor          string
	Limit           int
	// TTLMs is how long what is written lasts, or zero for ever.
	TTLMs int64
}

// MaxTTLMs is ten years.
const MaxTTLMs = 10 * 365 * 24 * 3600 * 1000

// StateResult answers a StateOp.
type StateResult struct {
	Value   *string
	Swapped bool
	Keys    []string
	Cursor  string
}

// HeaderBytes is the size of a header, as MaxHeaderBytes counts it.
func HeaderBytes(header []Field) int {
	size := 0
	for _, f := range header {
		size += len(f.Name) + len(f.Value) + len(": \r\n")
	}
	return size
}
