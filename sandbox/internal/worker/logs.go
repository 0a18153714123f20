package worker

import (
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
func (r *run) Log(level, line string) {
	if !r.logs.full {
		message := &wire.Log{Severity: level, Line: cut(line, engine.MaxLineBytes)}
		r.logs.left -= message.Cost()
		if r.logs.left >= 0 {
			r.send(message, nil)
			return
		}
		r.logs.full = true
	}
	// The count is sent as it grows, since the worker may be killed before it can send the total.
	r.logs.dropped++
	if time.Since(r.logs.reportedAt) > 50*time.Millisecond {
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

// Warn implements engine.World.
func (r *run) Warn(kind, text string) {
	if !slices.Contains(r.warned, kind) {
		r.warned = append(r.warned, kind)
		r.send(&wire.Warn{Kind: kind, Text: cut(text, engine.MaxLineBytes)}, nil)
	}
}

// Refused implements engine.World.
func (r *run) Refused(refusal *engine.Refusal, where []engine.Place) {
	if !r.wasRefused {
		r.wasRefused = true
		r.send(&wire.Refused{Refusal: refusal.ID, Stack: forWire(where)}, nil)
	}
}
