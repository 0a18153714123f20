package wire

// Field is one header line. Names are lower case.
type Field struct{ Name, Value string }

// Request is what a handler is called with.
type Request struct {
	// Origin is "scheme://host[:port]" and URL the path and query.
	Method, Origin, URL string
	Header              []Field
	Body                []byte
}

// Call is a request that a handler makes through a grant.
type Call struct {
	Grant, Method, URL string
	Header             []Field
	Body               []byte
	FollowRedirects    bool
}

// Reply is the head of the answer to a Call.
type Reply struct {
	Status     int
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
}

// StateResult answers a StateOp.
type StateResult struct {
	Value   *string
	Swapped bool
	Keys    []string
	Cursor  string
}

// FaultKind is a way in which a run can fail.
type FaultKind uint8

// The kinds of fault. The server words each one, and adds the prefix to Text.
const (
	// FaultBundle is a module that does not parse, link or evaluate.
	FaultBundle FaultKind = iota + 1
	// FaultRejected is a handler that threw, trapped, gave no usable answer or can never settle.
	FaultRejected
	// FaultRefused is an uncaught Refusal, named by Fault.Refusal.
	FaultRefused
	// FaultBadRequest is a caller's malformed body, which the handler read and did not catch.
	FaultBadRequest
	// FaultBody is a body of Fault.Observed bytes, too large to hold whole.
	FaultBody
	// FaultStack is unbounded recursion.
	FaultStack
	// FaultMemory is Fault.Observed bytes held or asked for.
	FaultMemory
	// FaultInterrupted is an engine's answer to Interrupt. The worker puts the reason in its place.
	FaultInterrupted
	// FaultWallClock is a run that the worker stopped at its deadline.
	FaultWallClock
	// FaultCPU is a run that the worker stopped at its CPU limit.
	FaultCPU
	// FaultInternal is a bug of Paddock's. Its text goes to the operator alone.
	FaultInternal
)

// Fault is how a run failed, as the worker sees it.
type Fault struct {
	Kind       FaultKind
	Text, Hint string
	// Stack has the tenant's frames, innermost first. The worker folds and cuts it.
	Stack    []Frame
	Refusal  uint32
	Observed int64
}

func (f *Fault) Error() string { return f.Text }

// Frame is one call in the tenant's code. Line and Column start at 1, and are 0 if unknown.
type Frame struct {
	Function, File string
	Line, Column   int
	Repeats        int
}

// HeaderBytes is the size of a header, as MaxHeaderBytes counts it.
func HeaderBytes(header []Field) int {
	size := 0
	for _, f := range header {
		size += len(f.Name) + len(f.Value) + len(": \r\n")
	}
	return size
}
