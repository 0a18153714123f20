package worker

import (
	"cmp"
	"time"

	"github.com/paddock-sandbox/paddock/sandbox/internal/engine"
	"github.com/paddock-sandbox/paddock/sandbox/internal/wire"
)

// This file is where time, randomness and events enter an engine: as they come, through a recorder, or from a player.

// beginTaping is called once the run has its desk. reused says that its instance has served another.
func (r *run) beginTaping(reused bool) {
	w := r.worker
	switch {
	case r.job.Taping == nil:
	case r.job.Taping.Replay:
		r.player = newPlayer(r, w.marks)
		w.heap.exemptMore(int64(len(w.marks)) + r.player.reel.size())
		w.marks = nil
	default:
		r.recorder = newRecorder(r)
		r.recorder.reused = reused
	}
}

// current is the run whose code is executing, or was last.
func (d *desk) current() *run { return cmp.Or(d.latest, d.first) }

// Now implements engine.Desk.
func (d *desk) Now() time.Time {
	switch r := d.current(); {
	case r.recorder != nil:
		return r.recorder.now()
	case r.player != nil:
		return r.player.now()
	}
	return time.Now()
}

// Chance implements engine.Desk.
func (d *desk) Chance() engine.Chance {
	switch r := d.current(); {
	case r.recorder != nil:
		return r.recorder
	case r.player != nil:
		return r.player
	}
	return freshChance{}
}

// CallingHandler implements engine.Desk.
func (d *desk) CallingHandler() {
	switch r := d.current(); {
	case r.recorder != nil:
		r.recorder.beginHandler()
		r.recorder.mark(wire.Mark{Kind: wire.MarkHandler})
	case r.player != nil:
		r.player.beginHandler()
		r.player.reel.passEvaluation()
	}
}

// Next implements engine.Desk.
func (d *desk) Next(until time.Time) (*engine.Event, error) {
	if p := d.first.player; p != nil {
		return p.next(until)
	}
	event, err := d.next(until)
	switch {
	case event != nil:
		event.World.(*run).noteEvent(event)
	case err == nil && !d.shared && d.first.recorder != nil:
		// In a shared instance it is not known whose timer this is. A replay then goes by the clock.
		d.first.recorder.mark(wire.Mark{Kind: wire.MarkTimeout})
	}
	return event, err
}

// Await implements engine.World.
func (r *run) Await(id uint32) (*engine.Event, error) {
	if r.player != nil {
		return r.player.await(id)
	}
	event, err := r.desk.await(r, id)
	if err == nil {
		r.noteEvent(event)
	}
	return event, err
}

func (r *run) noteEvent(event *engine.Event) {
	if r.recorder != nil {
		r.recorder.markEvent(event)
	}
}

// endTaping adds to done what the tape knows.
func (r *run) endTaping(done *wire.Done) {
	if r.recorder != nil {
		r.recorder.queue()
	}
	if r.player != nil {
		done.Skipped = time.Duration(r.player.skipped.Load())
	}
}

// mayEvaluateAhead is false if a replay could not repeat what the top level drew.
func (r *run) mayEvaluateAhead() bool {
	return r.player == nil && (r.recorder == nil || !r.recorder.drewAtTopLevel)
}
