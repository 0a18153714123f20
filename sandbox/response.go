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
	result     Result
	isStreamed bool
	// pending has the chunks that have arrived and have not been passed on. unpaid is all that the
	// worker has sent since its last credit.
	pending []byte
	unpaid  int64
	// isDetached says that the answer is complete, though the run goes on.
	isDetached bool
	// largestBody is the size of the body, if it was held whole.
	largestBody int64
	ownHold     *Hold

	// The rest belongs to the invocation's goroutine. stream takes the chunks, unless they are gathered.
	stream io.Writer
	spare  []byte
	// passed is what was passed on since the last credit.
	passed int64
	// broken is the error with which the stream ended.
	broken error
	// isHandedOver says that the caller has been given the outcome early.
	isHandedOver bool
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

func (s *session) respond(m *wire.Respond, size int64) (err error) {
	r := &s.response
	unasked := r.result.Status != 0 || s.isTrial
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
	r.result.Status, r.result.Header, r.isStreamed = m.Status, header, m.Streamed
	if s.goesToStream() {
		s.lease.worker.BeginWait() // From here on it may be waiting for its caller.
		s.wake()
	}
	if s.hungUpBy != nil {
		return s.lease.worker.In.Skip()
	}
	if err := s.makeRoom(size); err != nil {
		return err
	}
	r.result.Body, err = s.lease.worker.In.Body()
	return err
}

// goesToStream is false for a Wasm guest, whose output is its answer only if it then exits well.
func (s *session) goesToStream() bool {
	return s.response.isStreamed && s.inv.Stream != nil && s.inv.Program.engine != EngineWasm
}

func (s *session) takeChunk(size int64) (err error) {
	r, in := &s.response, s.lease.worker.In
	r.unpaid += size
	if !r.isStreamed || r.isDetached || r.unpaid > wire.WindowBytes {
		return fmt.Errorf("%w: a chunk that is unasked or has no credit", errUnasked)
	}
	if s.hungUpBy != nil {
		return in.Skip()
	}
	r.pending, err = in.AppendBody(r.pending)
	s.wake()
	return err
}

func (s *session) detach() error {
	if !s.order.RealTime || s.response.result.Status == 0 && s.hungUpBy == nil {
		return fmt.Errorf("%w: an answer is detached that is not there", errUnasked)
	}
	s.response.isDetached = s.hungUpBy == nil
	s.wake()
	return nil
}

// makeRoom lets the body that is held whole grow.
func (s *session) makeRoom(size int64) error {
	r := &s.response
	if size == 0 {
		return nil
	}
	if total := r.largestBody + size; total > s.inv.Limits.BodyBytes {
		return s.bodyExceeded("the response's body", total)
	}
	r.largestBody += size
	if s.inv.Hold != nil {
		return s.inv.Hold.Grow(size)
	}
	if r.ownHold == nil {
		r.ownHold = s.sandbox.NewHold(s.inv.Program.tenant)
	}
	return r.ownHold.Grow(size)
}

func (r *response) release() {
	if r.ownHold != nil {
		r.ownHold.Release()
	}
}

// deliver passes on what has arrived of the answer. It returns the ending, once there is one.
func (s *session) deliver() *ending {
	r := &s.response
	s.mu.Lock()
	chunk, end, isDetached, hungUpBy := r.pending, s.ending, r.isDetached, s.hungUpBy
	r.pending, r.spare = r.spare[:0], chunk
	toStream := s.goesToStream()
	s.mu.Unlock()

	switch {
	case hungUpBy != nil || r.broken != nil || r.isHandedOver:
	case toStream:
		s.relay(chunk)
	case len(chunk) > 0:
		s.gather(chunk)
	}
	s.credit(int64(len(chunk)))
	if isDetached || end == nil && hungUpBy != nil {
		s.handOver(hungUpBy)
	}
	return end
}

// relay writes to the caller, and counts the time as the caller's.
func (s *session) relay(chunk []byte) {
	r := &s.response
	if r.stream != nil && len(chunk) == 0 {
		return
	}
	before := time.Now()
	var err error
	if r.stream == nil {
		r.stream, err = s.inv.Stream(r.result.Status, r.result.Header, s.budget.deadline())
	}
	if err == nil && len(chunk) > 0 {
		_, err = r.stream.Write(chunk)
	}
	r.lastBlocked = time.Since(before)
	r.blocked += r.lastBlocked
	if err != nil {
		r.broken = fmt.Errorf("%w: %w", errCallerStopped, err)
		s.hangUp(r.broken)
	}
}

func (s *session) gather(chunk []byte) {
	r := &s.response
	r.broken = s.makeRoom(int64(len(chunk)))
	if r.broken != nil {
		s.lease.drop(s, ending{err: r.broken})
		return
	}
	r.result.Body = append(r.result.Body, chunk...)
}

// credit lets the worker send more, once enough has been passed on to be worth a frame.
func (s *session) credit(passed int64) {
	r := &s.response
	r.passed += passed
	if r.passed < engine.ChunkBytes || r.broken != nil {
		return
	}
	s.mu.Lock()
	r.unpaid -= r.passed
	s.mu.Unlock()
	s.lease.sendAside(s.id, &wire.Credit{Bytes: r.passed})
	r.passed = 0
}

// handOver gives the caller its outcome while the run goes on.
func (s *session) handOver(hungUpBy error) {
	r := &s.response
	if r.isHandedOver || s.inv.Answered == nil || !s.order.RealTime {
		return
	}
	r.isHandedOver = true
	s.mu.Lock()
	result := r.result
	result.Started, result.Usage = true, s.usageSoFar(time.Now())
	// The caller's hold no longer pays for these.
	r.result.Body, s.order.Request = nil, nil
	s.mu.Unlock()
	if !s.lease.shared {
		result.Usage.CPU = s.lease.worker.Gauge().CPU
	}
	switch f, failed := errors.AsType[*Failure](r.broken); {
	case failed:
		f.RetryAfter = 0
		s.inv.Answered(Result{Started: true, Usage: result.Usage}, f)
	case r.broken != nil || hungUpBy != nil:
		s.inv.Answered(Result{Started: true, Usage: result.Usage}, s.callerWent(hungUpBy))
	default:
		s.inv.Answered(result, nil)
	}
}
