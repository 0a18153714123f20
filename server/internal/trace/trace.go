// Package trace makes trace and span ids, and reads and writes the W3C headers traceparent and tracestate.
// It knows no exporter.
package trace

import (
	"encoding/binary"
	"encoding/hex"
	"math/rand/v2"
	"net/http"
	"strings"
	"time"
)

// Header is the response header that names a request's trace.
const Header = "X-Trace-Id"

// Context is a request's place in a trace.
type Context struct {
	// ID is 32 hex digits.
	ID string
	// Parent is the span of the remote caller, if it sent one.
	Parent string
	// Unsampled passes on the decision not to record the trace.
	Unsampled bool
	// State is the caller's tracestate, which is passed on unread.
	State string
	// Link is the request that this trace follows from, as the attempt of a job does from the one that added it.
	Link Link
}

// Link names a span of another trace. Span is empty if only the trace is known.
type Link struct{ ID, Span string }

// maxStateBytes is as much of a tracestate as the standard asks to be passed on.
const maxStateBytes = 512

// Continue joins the trace of a request with a valid traceparent, and else starts one.
func Continue(header http.Header) Context {
	c, valid := parse(header.Get("Traceparent"))
	if !valid {
		return New()
	}
	c.State = strings.Join(header["Tracestate"], ",")
	if len(c.State) > maxStateBytes {
		// Whole entries go, from the end, where the oldest are.
		c.State = c.State[:max(0, strings.LastIndexByte(c.State[:maxStateBytes+1], ','))]
	}
	return c
}

// New starts a trace.
func New() Context {
	// An id starts with the time, so that the log's index on it grows at one end.
	var id [16]byte
	binary.BigEndian.PutUint64(id[:], uint64(time.Now().UnixNano()))
	binary.BigEndian.PutUint64(id[8:], rand.Uint64())
	return Context{ID: hex.EncodeToString(id[:])}
}

func parse(header string) (Context, bool) {
	if header == "" {
		return Context{}, false
	}
	parts := strings.SplitN(header, "-", 5)
	if len(parts) < 4 {
		return Context{}, false
	}
	version, id, parent, flags := parts[0], parts[1], parts[2], parts[3]
	valid := isHex(version, 2) && version != "ff" && (version != "00" || len(parts) == 4) &&
		isHex(id, 32) && isHex(parent, 16) && isHex(flags, 2) &&
		strings.Trim(id, "0") != "" && strings.Trim(parent, "0") != ""
	if !valid {
		return Context{}, false
	}
	return Context{ID: id, Parent: parent, Unsampled: strings.ContainsAny(flags[1:], "02468ace")}, true
}

func isHex(s string, length int) bool {
	return len(s) == length && strings.Trim(s, "0123456789abcdef") == ""
}

// Propagate sets the headers of a call that span makes. A tracestate that is there already stays.
func (c Context) Propagate(header http.Header, span string) {
	flags := "-01"
	if c.Unsampled {
		flags = "-00"
	}
	header.Set("Traceparent", "00-"+c.ID+"-"+span+flags)
	if c.State != "" && header["Tracestate"] == nil {
		header.Set("Tracestate", c.State)
	}
}

// NewSpanID returns 16 hex digits.
func NewSpanID() string {
	var id [8]byte
	binary.BigEndian.PutUint64(id[:], max(rand.Uint64(), 1))
	return hex.EncodeToString(id[:])
}
