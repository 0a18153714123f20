package worker

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/paddock-sandbox/paddock/sandbox/internal/engine"
	"github.com/paddock-sandbox/paddock/sandbox/internal/wire"
)

// calls matches the server's answers to a run's questions.
type calls struct {
	open       map[uint32]bool
	unanswered int
	ready      []*engine.Event
	// state is the result of the latest state operation.
	state *engine.StateResult
}

func (r *run) newCall() uint32 {
	if r.calls.open == nil {
		r.calls.open = map[uint32]bool{}
	}
	r.lastID++
	r.calls.open[r.lastID] = true
	return r.lastID
}

// ask sends a question, first making room by taking in answers that the guest has not waited for.
func (r *run) ask(question wire.Message, body []byte) {
	for r.calls.unanswered >= wire.MaxPending {
		if _, err := r.receive(time.Time{}); err != nil {
			return
		}
	}
	r.calls.unanswered++
	r.send(question, body)
}

// Start implements engine.World.
func (r *run) Start(c *engine.Outgoing) uint32 {
	id := r.newCall()
	switch size := len(c.Grant) + len(c.Method) + len(c.URL) + engine.HeaderBytes(c.Header); {
	case size > engine.MaxHeaderBytes:
		delete(r.calls.open, id)
		err := fmt.Errorf("the request's URL and headers are %d bytes (at most %d)", size, engine.MaxHeaderBytes)
		r.calls.ready = append(r.calls.ready, &engine.Event{ID: id, Err: err})
	case int64(len(c.Body)) > r.job.BodyBytes:
		r.ask(&wire.Start{ID: id, Call: *c, Oversize: int64(len(c.Body))}, nil)
	default:
		r.ask(&wire.Start{ID: id, Call: *c}, c.Body)
	}
	return id
}

// Read implements engine.World.
func (r *run) Read(id uint32) { r.read(&wire.Read{ID: id}) }

// ReadAll implements engine.World.
func (r *run) ReadAll(id uint32) { r.read(&wire.Read{ID: id, All: true}) }

func (r *run) read(question *wire.Read) {
	if !r.calls.open[question.ID] {
		r.calls.ready = append(r.calls.ready, &engine.Event{ID: question.ID, Err: errors.New("the reply's body is closed")})
		return
	}
	r.ask(question, nil)
}

// Cancel implements engine.World.
func (r *run) Cancel(id uint32) {
	r.calls.ready = slices.DeleteFunc(r.calls.ready, func(e *engine.Event) bool { return e.ID == id })
	if r.calls.open[id] {
		delete(r.calls.open, id)
		r.send(&wire.Cancel{ID: id}, nil)
	}
}

// State implements engine.World.
func (r *run) State(op *engine.StateOp) (*engine.StateResult, error) {
	id := r.newCall()
	size := len(op.Key) + len(op.Cursor)
	for _, value := range []*string{op.Value, op.Expected} {
		if value != nil {
			size += len(*value)
		}
	}
	if size > wire.MaxStateBytes {
		r.ask(&wire.State{ID: id, Oversize: int64(size)}, nil)
	} else {
		r.ask(&wire.State{ID: id, Op: *op}, nil)
	}
	event, err := r.Await(id)
	if err != nil {
		return nil, err
	}
	return r.calls.state, event.Err
}

// Next implements engine.World.
func (r *run) Next(until time.Time) (*engine.Event, error) {
	for len(r.calls.ready) == 0 {
		if arrived, err := r.receive(until); !arrived {
			return nil, err
		}
	}
	event := r.calls.ready[0]
	r.calls.ready[0], r.calls.ready = nil, r.calls.ready[1:]
	return event, nil
}

// Await implements engine.World.
func (r *run) Await(id uint32) (*engine.Event, error) {
	for i := 0; ; i++ {
		for i == len(r.calls.ready) {
			if _, err := r.receive(time.Time{}); err != nil {
				return nil, err
			}
		}
		if event := r.calls.ready[i]; event.ID == id {
			r.calls.ready = slices.Delete(r.calls.ready, i, i+1)
			return event, nil
		}
	}
}

// receive takes in one answer, unless until comes first.
func (r *run) receive(until time.Time) (arrived bool, err error) {
	_ = r.jobs.SetReadDeadline(until)
	r.waiting.Store(true)
	if err = r.stopped(); err == nil {
		err = r.in.Wait()
	}
	// Under the lock, so that stop cannot break into the frame that is read next.
	r.mu.Lock()
	stopped := r.stopped()
	r.waiting.Store(stopped != nil)
	_ = r.jobs.SetReadDeadline(time.Time{})
	r.mu.Unlock()
	if stopped != nil || errors.Is(err, os.ErrDeadlineExceeded) {
		return false, stopped
	}
	message, _, err := r.in.Next()
	exitOn(err)
	r.take(message.(*wire.Answer))
	return true, nil
}

func (r *run) take(answer *wire.Answer) {
	r.calls.unanswered--
	if !r.calls.open[answer.ID] { // cancelled
		exitOn(r.in.Skip())
		return
	}
	event := &engine.Event{ID: answer.ID, Reply: answer.Reply, Data: r.body(), End: answer.End}
	switch {
	case answer.Refusal != nil:
		event.Err = answer.Refusal
	case answer.Failed != "":
		event.Err = errors.New(answer.Failed)
	case answer.State != nil:
		r.calls.state, event.End = answer.State, true
	}
	if event.End || event.Err != nil {
		delete(r.calls.open, answer.ID)
	}
	r.calls.ready = append(r.calls.ready, event)
}
