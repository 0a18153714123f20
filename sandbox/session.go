package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/paddock-sandbox/paddock/sandbox/internal/engine"
	"github.com/paddock-sandbox/paddock/sandbox/internal/pool"
	"github.com/paddock-sandbox/paddock/sandbox/internal/wire"
)

// A session is the server's side of one run. It takes every frame of the worker's as hostile:
// each is checked against the protocol and the limits before anything is allocated or done.
type session struct {
	ctx     context.Context
	sandbox *Sandbox
	worker  *pool.Worker
	inv     *Invocation
	budget  *Budget
	order   *wire.Run

	logs     logBudget
	masker   masker
	response response
	ownHold  *Hold
	// calls is nil until the handler asks its first question.
	calls *calls
	ended time.Time
}

type response struct {
	Result
	// stream takes the chunks, if they are not gathered in Body.
	stream   io.Writer
	streamed bool
	chunk    []byte
	// blocked is the time spent waiting for the caller to take chunks.
	blocked time.Duration
}

// errCallerStopped is a caller who no longer takes a streamed response.
var errCallerStopped = errors.New("the caller stopped reading")

func newSession(ctx context.Context, sandbox *Sandbox, w *pool.Worker, inv *Invocation, budget *Budget, order *wire.Run) *session {
	s := &session{ctx: ctx, sandbox: sandbox, worker: w, inv: inv, budget: budget, order: order}
	s.masker = masker{secrets: inv.Secrets, others: inv.Masked}
	s.logs = logBudget{host: inv.Host, masker: &s.masker, most: inv.Limits.LogBytes}
	return s
}

// converse sends the order and serves the worker until it is done. An error that is a *Failure
// is the invocation's.
func (s *session) converse() (done *wire.Done, err error) {
	defer func() {
		s.ended = time.Now()
		if s.calls != nil {
			s.calls.close(err != nil)
		}
	}()
	var body []byte
	if s.order.Request != nil {
		body = s.order.Request.Body
	}
	if err := s.worker.Out.Send(s.order, body); err != nil {
		return nil, err
	}
	for {
		message, size, err := s.worker.In.Next()
		if err != nil {
			return nil, err
		}
		if done, ok := message.(*wire.Done); ok {
			answered := s.response.Status != 0 || s.order.Request == nil
			if size > 0 || done.Fault == nil && !answered || s.worker.In.Buffered() {
				return nil, fmt.Errorf("%w: done, but with no answer or with more to say", errUnasked)
			}
			return done, nil
		}
		if err := s.handle(message, size); err != nil {
			return nil, err
		}
	}
}

func (s *session) handle(message wire.Message, size int64) error {
	switch m := message.(type) {
	case *wire.Log:
		return s.logs.write(m)
	case *wire.Respond:
		return s.respond(m, size)
	case *wire.Chunk:
		return s.relay(size)
	case *wire.Start:
		return s.openCalls().start(m, size)
	case *wire.Read:
		return s.openCalls().read(m)
	case *wire.State:
		return s.openCalls().state(m)
	case *wire.Cancel:
		s.openCalls().abandon(m.ID)
		return nil
	}
	return fmt.Errorf("%w: %T during a run", errUnasked, message)
}

func (s *session) respond(m *wire.Respond, size int64) (err error) {
	r := &s.response
	if r.Status != 0 || s.order.Request == nil || m.Streamed && size > 0 || engine.HeaderBytes(m.Header) > engine.MaxHeaderBytes {
		return fmt.Errorf("%w: an answer that is unasked or oversized", errUnasked)
	}
	if r.Header, err = headerOf(m.Header); err == nil && (m.Status < 200 || m.Status > 599) {
		err = fmt.Errorf("status %d is not from 200 to 599", m.Status)
	}
	if err != nil {
		return violation(&engine.Fault{
			Kind: engine.FaultRejected, Text: "the response's " + err.Error(),
			Hint: "A response needs a status from 200 to 599, and headers without line breaks or control characters.",
		}, &s.masker)
	}
	r.Status, r.streamed = m.Status, m.Streamed
	// A Wasm guest's output is its answer only if it then exits well, so it is always gathered.
	if m.Streamed && s.inv.Stream != nil && s.inv.Program.engine != EngineWasm {
		s.worker.Blocked()
		if r.stream, err = s.inv.Stream(r.Status, r.Header, s.budget.deadline()); err != nil {
			return fmt.Errorf("%w: %w", errCallerStopped, err)
		}
	}
	return s.gather(size)
}

func (s *session) relay(size int64) (err error) {
	r := &s.response
	if !r.streamed || size > engine.ChunkBytes {
		return fmt.Errorf("%w: a chunk that is unasked or oversized", errUnasked)
	}
	if r.stream == nil {
		return s.gather(size)
	}
	if r.chunk, err = s.worker.In.AppendBody(r.chunk[:0]); err != nil {
		return err
	}
	before := time.Now()
	_, err = r.stream.Write(r.chunk)
	if r.blocked += time.Since(before); err != nil {
		return fmt.Errorf("%w: %w", errCallerStopped, err)
	}
	return nil
}

// gather adds the current frame's body to the response's.
func (s *session) gather(size int64) (err error) {
	if size == 0 {
		return nil
	}
	if total := int64(len(s.response.Body)) + size; total > s.inv.Limits.BodyBytes {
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
	s.response.Body, err = s.worker.In.AppendBody(s.response.Body)
	return err
}

func (s *session) release() {
	if s.ownHold != nil {
		s.ownHold.Release()
	}
}

func headerOf(fields []engine.Field) (http.Header, error) {
	header := make(http.Header, len(fields))
	for _, f := range fields {
		if !httpguts.ValidHeaderFieldName(f.Name) || !httpguts.ValidHeaderFieldValue(f.Value) {
			return nil, fmt.Errorf("header %.100q has a character that HTTP does not allow", f.Name)
		}
		header.Add(f.Name, f.Value)
	}
	return header, nil
}
