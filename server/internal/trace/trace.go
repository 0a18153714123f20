// Package trace makes trace and span ids, and reads and writes W3C traceparent headers.
// It knows no exporter.
package trace

import (
	"encoding/binary"
	"encoding/hex"
	"math/rand/v2"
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
	// Unsampled passes on a caller's decision not to record the trace.
	Unsampled bool
}

// Continue joins the trace of a valid traceparent header, and else starts one.
func Continue(traceparent string) Context {
	if c, ok := parse(traceparent); ok {
		return c
	}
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

// Traceparent is the header for a call that span makes.
func (c Context) Traceparent(span string) string {
	flags := "-01"
	if c.Unsampled {
		flags = "-00"
	}
	return "00-" + c.ID + "-" + span + flags
}

// NewSpanID returns 16 hex digits.
func NewSpanID() string {
	var id [8]byte
	binary.BigEndian.PutUint64(id[:], max(rand.Uint64(), 1))
	return hex.EncodeToString(id[:])
}
