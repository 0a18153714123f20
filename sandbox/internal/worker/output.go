package worker

import (
	"fmt"
	"slices"
	"time"

	"github.com/paddock-sandbox/paddock/sandbox/internal/engine"
	"github.com/paddock-sandbox/paddock/sandbox/internal/wire"
)

// logBudget mirrors the server's, so that a flood of lines costs the server nothing.
type logBudget struct {
	left       int64
	full       bool
	dropped    uint32
	reportedAt time.Time
}

// Log implements engine.World.
func (r *run) Log(severity, line string) {
	if !r.logs.full {
		message := &wire.Log{Severity: severity, Line: cut(line, engine.MaxLineBytes)}
		if r.logs.left -= message.Cost(); r.logs.left >= 0 {
			r.send(message, nil)
			return
		}
		r.logs.full = true
	}
	// The count is sent as it grows, since the worker may be killed before it can send the total.
	if r.logs.dropped++; time.Since(r.logs.reportedAt) > 50*time.Millisecond {
		r.reportDropped()
	}
}

func (r *run) reportDropped() {
	if r.logs.dropped > 0 {
		r.send(&wire.Log{Dropped: r.logs.dropped}, nil)
		r.logs.dropped, r.logs.reportedAt = 0, time.Now()
	}
}

// LogsFull implements engine.World.
func (r *run) LogsFull() bool { return r.logs.full }

// Respond implements engine.World.
func (r *run) Respond(status int, header []engine.Field, body []byte) error {
	if size := int64(len(body)); size > r.job.BodyBytes {
		return &engine.Fault{Kind: engine.FaultBody, Observed: size}
	}
	if err := r.mayAnswer(header); err != nil {
		return err
	}
	r.queue(&wire.Respond{Status: status, Header: header}, body)
	return nil
}

// Stream implements engine.World.
func (r *run) Stream(status int, header []engine.Field) error {
	if err := r.mayAnswer(header); err != nil {
		return err
	}
	r.send(&wire.Respond{Status: status, Header: header, Streamed: true}, nil)
	return nil
}

func (r *run) mayAnswer(header []engine.Field) error {
	if size := engine.HeaderBytes(header); size > engine.MaxHeaderBytes {
		return &engine.Fault{
			Kind: engine.FaultRejected,
			Text: fmt.Sprintf("the response's headers are %d bytes (at most %d)", size, engine.MaxHeaderBytes),
			Hint: "Put large values in the body.",
		}
	}
	return r.stopped()
}

// Write implements engine.World.
func (r *run) Write(chunk []byte) error {
	for part := range slices.Chunk(chunk, engine.ChunkBytes) {
		if err := r.stopped(); err != nil {
			return err
		}
		r.send(&wire.Chunk{}, part)
	}
	return r.stopped()
}
