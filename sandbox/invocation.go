package sandbox

import (
	"encoding/json"
	"io"
	"net/http"
	"time"
)

// Invocation is one run of a program.
type Invocation struct {
	Program *Program
	Limits  Limits
	// Host may be nil: then logs are dropped, and calls and state are denied.
	Host    Host
	Request Request

	TraceID string
	// Config is a JSON object, or empty.
	Config json.RawMessage
	// Secrets are handed to the handler. Their values, and those in Masked, are hidden in log
	// lines and failures.
	Secrets map[string]string
	Masked  []string

	// ReuseKey, if set, lets a worker keep the evaluated module for the next invocation with the
	// same key. It must change whenever Config or Secrets do.
	ReuseKey string
	// Caller makes this a nested invocation, which shares the caller's deadline and outbound calls.
	Caller *Budget
	// NoWebAssembly makes the use of WebAssembly in JavaScript fail with CodeEngineUnavailable.
	NoWebAssembly bool
	// MayNest says that the Host may make nested invocations, so that a worker is kept free for them.
	MayNest bool
	// Hold, if set, is charged for the response's body, so that it counts until the caller has sent it.
	Hold *Hold
	// Stream, if set, is called with the head of a response that the handler streams, and takes
	// its body chunk by chunk. A Write that blocks holds the handler back, and must return by the
	// deadline, which is the wall clock's. Without Stream such a body is gathered whole.
	Stream func(status int, header http.Header, deadline time.Time) (io.Writer, error)
}

// Request is what a handler is called with.
type Request struct {
	Method string
	// Origin is the scheme and host that the caller used (default "http://localhost"), and URL the
	// path and query.
	Origin, URL string
	Header      http.Header
	Body        []byte
	// RemoteAddress is the client's IP address, if that is known.
	RemoteAddress string
}

// Result is a handler's answer. Beside an error, only Usage and Started are set.
type Result struct {
	Status int
	// Header has valid names and values, but is otherwise as the handler wrote it.
	Header http.Header
	// Body is empty if it went to [Invocation.Stream].
	Body  []byte
	Usage Usage
	// Started is false if the invocation was refused before it reached a worker.
	Started bool
}
