// Package guest is for Paddock handlers that are written in Go and built with
// GOOS=wasip1 GOARCH=wasm. It serves an [http.Handler], and gives it grants, state, jobs, config and logs.
//
// Built for any other system the package compiles, so that a handler's own tests do, but what
// needs the host panics.
package guest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/cgi"
	"os"
)

// Serve answers the one request of this invocation. Call it from main.
func Serve(handler http.Handler) {
	if err := cgi.Serve(handler); err != nil {
		fmt.Fprintln(os.Stderr, "guest.Serve:", err)
		os.Exit(1)
	}
}

// Config decodes the mount's config into v, as [json.Unmarshal] does.
func Config(v any) error {
	hostConfig()
	return json.Unmarshal(result(0), v)
}

// Secret returns a secret that the mount hands to its handler.
func Secret(name string) (value string, ok bool) {
	ok = hostSecret(name) == 1
	return string(result(0)), ok
}

// TraceID is the id under which this invocation is logged.
func TraceID() string { return os.Getenv("PADDOCK_TRACE_ID") }

// Level is the severity of a log line. What is written to stderr is Info.
type Level int32

// The levels.
const (
	Debug Level = iota
	Info
	Warn
	Error
)

// Logf writes a log line.
func Logf(level Level, format string, args ...any) {
	hostLog(int32(level), fmt.Sprintf(format, args...))
}

// Refusal is the host's refusal of a request, a job or a state operation. A handler that panics or
// exits on one fails with that refusal, as it would in JavaScript.
type Refusal struct {
	// Code is "capability_denied" or "limit_exceeded", for instance.
	Code, Detail string
}

func (r *Refusal) Error() string { return r.Code + ": " + r.Detail }

// check turns what a host function returned into an error.
func check(outcome int32) error { //nolint:unparam // only the host of other systems never returns
	switch outcome {
	case -1:
		return &Refusal{Detail: string(result(0)), Code: string(result(1))}
	case -2:
		return fmt.Errorf("network failure: %s", result(0))
	}
	return nil
}
