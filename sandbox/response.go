package sandbox

import (
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/paddock-sandbox/paddock/sandbox/internal/engine"
	"github.com/paddock-sandbox/paddock/sandbox/internal/wire"
)

// response is a handler's answer, as far as it has come.
type response struct {
	result Result
	// stream takes the chunks, if they are not gathered in the result.
	stream   io.Writer
	streamed bool
	chunk    []byte
	// blocked is the time spent waiting for the caller to take chunks, and lastBlocked that for the latest.
	blocked, lastBlocked time.Duration
}

// errCallerStopped is a caller who no longer takes a streamed response.
var errCallerStopped = errors.New("the caller stopped reading")

// heldUp says whether the caller's reading is why the wall clock ran out: it took most of the time, or
// had come to a halt at the end.
func (r *response) heldUp(wallClock time.Duration) bool {
	return r.blocked > wallClock/2 || r.lastBlocked > wallClock/10
}

func (s *session) respond(m *wire.Respond, size int64) error {
	r := &s.response
	unasked := r.result.Status != 0 || s.order.Request == nil
	if unasked || m.Streamed && size > 0 || engine.HeaderBytes(m.Header) > engine.MaxHeaderBytes {
		return fmt.Errorf("%w: an answer that is unasked or oversized", errUnasked)
	}
	header, err := headerOf(m.Header)
	if err == nil && (m.Status < 200 || m.Status > 599) {
		err = fmt.Errorf("status %d is not from 200 to 599", m.Status)
	}
	if err != nil {
		return violation(&engine.Fault{
			Kind: engine.FaultRejected, Text: "the response's " + err.Error(),
			Hint: "A response needs a status from 200 to 599, and headers without line breaks or control characters.",
		}, &s.masker)
	}
	r.result.Status, r.result.Header, r.streamed = m.Status, header, m.Streamed
	// A Wasm guest's output is its answer only if it then exits well, so it is always gathered.
	if !m.Streamed || s.inv.Stream == nil || s.inv.Program.engine == EngineWasm {
		return s.gather(size)
	}
	return s.waitForCaller(func() (err error) {
		r.stream, err = s.inv.Stream(m.Status, header, s.budget.deadline())
		return err
	})
}

func (s *session) relay(size int64) (err error) {
	r := &s.response
	if !r.streamed || size > engine.ChunkBytes {
		return fmt.Errorf("%w: a chunk that is unasked or oversized", errUnasked)
	}
	if r.stream == nil {
		return s.gather(size)
	}
	r.chunk, err = s.worker.In.AppendBody(r.chunk[:0])
	if err != nil {
		return err
	}
	return s.waitForCaller(func() error {
		_, err := r.stream.Write(r.chunk)
		return err
	})
}

// waitForCaller runs a write to the caller, and counts its time as the caller's.
func (s *session) waitForCaller(write func() error) error {
	s.worker.BeginWait()
	defer s.worker.EndWait()
	before := time.Now()
	err := write()
	s.response.lastBlocked = time.Since(before)
	s.response.blocked += s.response.lastBlocked
	if err != nil {
		return fmt.Errorf("%w: %w", errCallerStopped, err)
	}
	return nil
}

// gather adds the current frame's body to the response's.
func (s *session) gather(size int64) (err error) {
	if size == 0 {
		return nil
	}
	result := &s.response.result
	if total := int64(len(result.Body)) + size; total > s.inv.Limits.BodyBytes {
		return s.bodyExceeded("the response's body", total)
	}
	hold := s.inv.Hold
	if hold == nil {
		if s.ownHold == nil {
			s.ownHold = s.sandbox.NewHold(s.inv.Program.tenant)
		}
		hold = s.ownHold
	}
	if err := hold.Grow(size); err != nil {
		return err
	}
	result.Body, err = s.worker.In.AppendBody(result.Body)
	return err
}

func (s *session) release() {
	if s.ownHold != nil {
		s.ownHold.Release()
	}
}
