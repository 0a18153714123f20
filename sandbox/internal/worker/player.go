package worker

import (
	"cmp"
	"math"
	"slices"
	"sync/atomic"
	"time"

	"github.com/paddock-sandbox/paddock/sandbox/internal/engine"
	"github.com/paddock-sandbox/paddock/sandbox/internal/wire"
)

const never = time.Duration(math.MaxInt64)

// player gives the engine its events in the recorded order. The server answers each question at once, so
// the player never waits for time to pass: it skips that time, and the deadline comes as much sooner.
type player struct {
	seededChance
	run   *run
	reel  *reel
	start time.Time
	// began is when the replay did, on the clock of [wire.Now].
	began   time.Duration
	skipped atomic.Int64
	// deadline stands in for the watchdog's once time has been skipped.
	deadline *time.Timer
	// unanswered has the ids of the questions to which the recorded run got no answer.
	unanswered []uint32
}

func newPlayer(r *run, marks []byte) *player {
	taping := r.job.Taping
	return &player{
		seededChance: newSeededChance(taping.Seed), run: r, reel: newReel(marks),
		start: time.Unix(0, int64(taping.Start)), began: wire.Now(),
	}
}

func (p *player) now() time.Time { return p.start.Add(p.reel.readClock()) }

// Outcome implements engine.Chance.
func (p *player) Outcome(purpose string, work func() ([]byte, error)) ([]byte, error) {
	if result, found := p.reel.takeOutcome(purpose); found {
		return result, nil
	}
	return work()
}

// admits says whether an answer is one for the engine.
func (p *player) admits(answer *wire.Answer) bool {
	_, wasGiven := p.reel.stepOf[answer.Cue.Serial]
	switch {
	case answer.Cue.Stray:
		p.stopFor(answer.ID)
	case answer.Cue.Late && !wasGiven:
		p.unanswered = append(p.unanswered, answer.ID)
	default:
		return true
	}
	return false
}

// gather takes in all that the server has to say.
func (p *player) gather() error {
	r, d := p.run, p.run.desk
	for r.calls.unanswered > 0 || len(r.stream.unsent) > 0 || d.hasNotices() {
		if _, err := d.receive(time.Time{}); err != nil {
			return err
		}
	}
	p.unanswered = slices.DeleteFunc(p.unanswered, func(id uint32) bool { return !r.calls.open[id] })
	return d.stopped()
}

// next is [engine.Desk.Next].
func (p *player) next(until time.Time) (*engine.Event, error) {
	due := never
	if !until.IsZero() {
		due = until.Sub(p.start)
	}
	for {
		if err := p.gather(); err != nil {
			return nil, err
		}
		event, found := p.follow(due)
		if !found {
			event, found = p.improvise(due)
		}
		if found {
			p.skipTo(p.reel.now)
			return event, nil
		}
		p.stall()
	}
}

// await is [engine.World.Await].
func (p *player) await(id uint32) (*engine.Event, error) {
	for {
		if err := p.gather(); err != nil {
			return nil, err
		}
		event := p.take(func(e *engine.Event) bool { return e.Kind == engine.Answered && e.ID == id })
		if event != nil {
			p.reel.pass(p.stepOf(event))
			p.skipTo(p.reel.now)
			return event, nil
		}
		p.stall()
	}
}

// follow takes the recorded run's next step, if this run can.
func (p *player) follow(due time.Duration) (event *engine.Event, found bool) {
	event = p.take(func(e *engine.Event) bool { return e.Kind != engine.Answered })
	if event != nil {
		return event, true
	}
	step, index := p.reel.upcoming()
	switch step.Kind {
	case wire.MarkTimeout:
		found = due <= step.At+clockStep
	case wire.MarkAnswer:
		event = p.take(func(e *engine.Event) bool { return e.Serial == step.N })
	case wire.MarkHungUp:
		p.run.stream.hangUp()
		p.run.send(&wire.HangUp{}, nil)
		event = &engine.Event{Kind: engine.HungUp, World: p.run}
	case wire.MarkAbandoned:
		event = &engine.Event{Kind: engine.Abandoned, World: p.run}
	}
	found = found || event != nil
	if found {
		p.reel.pass(index)
	}
	return event, found
}

// improvise is for other code than was recorded, and for the end of the tape. Of the answers at hand and
// the timer, it takes the one that would have come first.
func (p *player) improvise(due time.Duration) (event *engine.Event, found bool) {
	if ready := p.run.desk.ready; len(ready) > 0 {
		first := slices.MinFunc(ready, func(a, b *engine.Event) int {
			return cmp.Or(cmp.Compare(p.stepOf(a), p.stepOf(b)), cmp.Compare(a.Serial, b.Serial), cmp.Compare(a.ID, b.ID))
		})
		index := p.stepOf(first)
		if index == len(p.reel.marks) || p.reel.marks[index].At <= due {
			p.reel.pass(index)
			return p.take(func(e *engine.Event) bool { return e == first }), true
		}
	}
	// Past the recorded end, nobody knows whether a missing answer would have come before the timer.
	isUnknown := len(p.unanswered) > 0 && due > p.run.job.Taping.Length
	if isUnknown || due >= p.run.job.Deadline-p.began {
		return nil, false
	}
	p.reel.now = max(p.reel.now, due)
	return nil, true
}

// stepOf gives the end of the tape for an answer that has no step.
func (p *player) stepOf(event *engine.Event) int {
	if index, found := p.reel.stepOf[event.Serial]; found {
		return index
	}
	return len(p.reel.marks)
}

func (p *player) take(matches func(*engine.Event) bool) *engine.Event {
	d := p.run.desk
	index := slices.IndexFunc(d.ready, matches)
	if index < 0 {
		return nil
	}
	event := d.ready[index]
	d.ready = slices.Delete(d.ready, index, index+1)
	return event
}

// stall ends a run that waits for what will never come.
func (p *player) stall() {
	r, d := p.run, p.run.desk
	if len(p.unanswered) > 0 && !r.job.Taping.Overran {
		p.stopFor(p.unanswered[0])
		return
	}
	p.skipped.Store(int64(max(r.job.Deadline-wire.Now(), 0)))
	d.beginWait()
	d.expire(r, engine.FaultWallClock)
	d.endWait()
}

func (p *player) stopFor(question uint32) {
	p.run.desk.stop(p.run, &engine.Fault{Kind: engine.FaultUnrecorded, Observed: int64(question)})
}

// skipTo makes up for the time by which the replay is ahead of the recorded run.
func (p *player) skipTo(at time.Duration) {
	r, now := p.run, wire.Now()
	ahead := at - (now - p.began)
	if int64(ahead) <= p.skipped.Load() {
		return
	}
	p.skipped.Store(int64(ahead))
	p.stop()
	p.deadline = time.AfterFunc(r.job.Deadline-ahead-now, func() { r.desk.expire(r, engine.FaultWallClock) })
}

func (p *player) stop() {
	if p.deadline != nil {
		p.deadline.Stop()
	}
}
