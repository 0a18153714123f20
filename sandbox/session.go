package sandbox

import (
	"context"
	"fmt"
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
			answered := s.response.result.Status != 0 || s.order.Request == nil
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
