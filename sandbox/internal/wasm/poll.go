package wasm

import (
	"context"
	"encoding/binary"
	"math"
	"slices"

	"github.com/tetratelabs/wazero/api"
)

// The sizes and constants of WASI's poll_oneoff.
const (
	subscriptionBytes, eventBytes = 48, 32

	eventClock, eventRead, eventWrite = 0, 1, 2
	clockRealtime, clockMonotonic     = 0, 1
	flagAbsolute                      = 1
	lastStandardFile                  = 2
)

// subscription is one thing that a guest waits for, in WASI's layout.
type subscription []byte

func (s subscription) userData() []byte { return s[:8] }
func (s subscription) kind() byte       { return s[8] }

// subject is the clock's id, or the file's descriptor.
func (s subscription) subject() uint32 { return binary.LittleEndian.Uint32(s[16:]) }
func (s subscription) timeout() int64 {
	return int64(min(binary.LittleEndian.Uint64(s[24:]), math.MaxInt64))
}
func (s subscription) flags() uint16 { return binary.LittleEndian.Uint16(s[40:]) }

// clocks is one reading of a guest's clocks, in nanoseconds.
type clocks struct{ realtime, monotonic int64 }

// wait is the nanoseconds until the subscription is due. A guest's only files are always ready.
func (s subscription) wait(now clocks) (nanos int64, valid bool) {
	switch {
	case s.kind() == eventRead, s.kind() == eventWrite:
		return 0, true
	case s.kind() != eventClock, s.flags() > flagAbsolute:
		return 0, false
	case s.flags() != flagAbsolute:
		return s.timeout(), true
	case s.subject() == clockRealtime:
		return max(s.timeout()-now.realtime, 0), true
	case s.subject() == clockMonotonic:
		return max(s.timeout()-now.monotonic, 0), true
	}
	return 0, false
}

// pollOneoff stands in for wazero's, which cannot wait until an absolute time, and reports every timer as due.
func pollOneoff(ctx context.Context, caller api.Module, stack []uint64) {
	g := ctx.Value(guestKey{}).(*guest)
	in, out, count, firedAt := api.DecodeU32(stack[0]), api.DecodeU32(stack[1]), api.DecodeU32(stack[2]), api.DecodeU32(stack[3])
	stack[0] = errnoFault
	if !g.memory.allocated || count > math.MaxUint32/subscriptionBytes {
		return
	}
	subscriptions, readable := caller.Memory().Read(in, count*subscriptionBytes)
	events, writable := caller.Memory().Read(out, count*eventBytes)
	if !readable || !writable {
		return
	}
	fired, errno := g.poll(subscriptions, events)
	if caller.Memory().WriteUint32Le(firedAt, fired) {
		stack[0] = errno
	}
}

// poll sleeps until the first subscription is due, and writes an event for each that then is.
func (g *guest) poll(subscriptions, events []byte) (fired uint32, errno uint64) {
	if len(subscriptions) == 0 {
		return 0, errnoInvalid
	}
	seconds, nanos := g.walltime()
	now := clocks{realtime: seconds*1e9 + int64(nanos), monotonic: g.nanotime()}
	shortest := int64(math.MaxInt64)
	for s := range slices.Chunk(subscription(subscriptions), subscriptionBytes) {
		wait, valid := s.wait(now)
		if !valid {
			return 0, errnoInvalid
		}
		shortest = min(shortest, wait)
	}
	g.sleep(shortest)

	for s := range slices.Chunk(subscription(subscriptions), subscriptionBytes) {
		if wait, _ := s.wait(now); wait > shortest {
			continue
		}
		var event [eventBytes]byte
		copy(event[:], s.userData())
		if s.kind() != eventClock && s.subject() > lastStandardFile {
			event[8] = errnoBadFile
		}
		event[10] = s.kind()
		copy(events[fired*eventBytes:], event[:])
		fired++
	}
	return fired, 0
}
