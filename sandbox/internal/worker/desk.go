package worker

import (
	"cmp"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/paddock-sandbox/paddock/sandbox/internal/engine"
	"github.com/paddock-sandbox/paddock/sandbox/internal/wire"
)

// desk serves one instance for as long as it has runs, and is its engine.Desk.
type desk struct {
	worker   *worker
	first    *run
	shared   bool
	watchdog watchdog

	// ready has the events that the engine has not asked for yet.
	ready     []*engine.Event
	admitting bool
	turn      wire.Turn
	// latest is the run that was last given the turn in a shared instance.
	latest *run
}

func newDesk(w *worker, first *run) *desk {
	d := &desk{worker: w, first: first, shared: first.job.Shared}
	d.watchdog.instance, d.watchdog.holder = w.next.instance, first
	return d
}

// serve runs the instance until it has no run left, or has failed. It returns the run that has yet to be
// reported as done, if there is one.
func (d *desk) serve() (last *run, done *wire.Done) {
	w, first := d.worker, d.first
	w.heap.begin(first.job.MemoryBytes, !w.next.isBlank(), func(bytes int64) {
		d.stop(nil, &engine.Fault{Kind: engine.FaultMemory, Observed: bytes})
	})
	first.readBody()
	d.begin(first, w.next.keptFor != "")
	if d.shared {
		d.Turn(first)
	}
	instance := w.next.instance
	stopProfile := first.profile(instance)
	err := guard(func() error { return instance.Run(d, first) })
	stopProfile()
	peak, bloated := w.heap.end()
	last, verdict := d.standDown()

	if last == nil || last.ended {
		return nil, &wire.Done{Fault: faultOf(err), Spent: verdict != nil || err != nil}
	}
	done = last.conclude(err, cmp.Or(verdict, last.verdict.Load()), peak)
	done.Waiting = d.watchdog.stoppedWaiting
	// An interrupted instance is of no further use, but its worker is, unless a limit was passed.
	passedLimit := verdict != nil && verdict.Kind != engine.FaultAbandoned
	done.Spent = passedLimit || bloated && !d.shared || d.admitting
	return last, done
}

// begin starts to hold a run to its limits. reused says that it is not the instance's first.
func (d *desk) begin(r *run, reused bool) {
	r.desk = d
	r.beginTaping(reused)
	d.watch(r)
	if r.stream.hungUp {
		d.hangUp(r)
	}
}

// Admit implements engine.Desk.
func (d *desk) Admit() {
	d.admitting = true
	for _, r := range d.worker.unadmitted {
		d.ready = append(d.ready, &engine.Event{Kind: engine.Begun, World: r})
		d.worker.heap.exemptMore(r.bodySize)
		d.begin(r, true)
	}
	d.worker.unadmitted = nil
}

// Turn implements engine.Desk.
func (d *desk) Turn(whose engine.World) {
	r, now := whose.(*run), wire.Now()
	d.latest = r
	if d.turn.Holder == r.id {
		return
	}
	if d.turn.Holder == 0 {
		d.turn.BusySince = now
	}
	d.turn.Holder, d.turn.HeldSince, d.turn.LastBegun = r.id, now, d.worker.lastRun
	d.worker.board.Post(d.turn)
	d.passThread(r)
}

// rest posts that the thread of a shared instance has nothing to do.
func (d *desk) rest() {
	d.turn = wire.Turn{LastBegun: d.worker.lastRun}
	d.worker.board.Post(d.turn)
	d.passThread(nil)
}

func (d *desk) next(until time.Time) (*engine.Event, error) {
	for len(d.ready) == 0 {
		arrived, err := d.receive(until)
		if !arrived {
			return nil, err
		}
	}
	event := d.ready[0]
	d.ready[0], d.ready = nil, d.ready[1:]
	return event, nil
}

// await waits for the answer to one of a run's questions.
func (d *desk) await(r *run, id uint32) (*engine.Event, error) {
	for i := 0; ; i++ {
		for i == len(d.ready) {
			if _, err := d.receive(time.Time{}); err != nil {
				return nil, err
			}
		}
		if event := d.ready[i]; event.Kind == engine.Answered && event.World == r && event.ID == id {
			d.ready = slices.Delete(d.ready, i, i+1)
			return event, nil
		}
	}
}

// receive takes in one frame, or the watchdog's notices, unless until comes first.
func (d *desk) receive(until time.Time) (arrived bool, err error) {
	w := d.worker
	if notices := d.takeNotices(); len(notices) > 0 {
		// A run that has passed a limit must not get another turn first.
		d.ready = append(notices, d.ready...)
		return true, d.stopped()
	}
	isDue := !until.IsZero() && !time.Now().Before(until)
	switch {
	case w.in.Buffered() || (isDue || d.shared) && w.jobs.Readable():
	case isDue:
		return false, d.stopped()
	default:
		err = d.wait(until)
	}
	switch stopped := d.stopped(); {
	case stopped != nil:
		return false, stopped
	case errors.Is(err, os.ErrDeadlineExceeded):
		return d.hasNotices(), nil
	}
	header, err := w.in.Next()
	exitOn(err)
	d.sort(header)
	return true, nil
}

// wait blocks until a frame begins to arrive, until has come, or the watchdog breaks in.
func (d *desk) wait(until time.Time) error {
	if d.shared {
		d.rest()
	} else if !until.IsZero() {
		d.first.announceSleep()
	}
	_ = d.worker.jobs.SetReadDeadline(until)
	defer d.endWait()
	if !d.beginWait() {
		return os.ErrDeadlineExceeded
	}
	return d.worker.in.Wait()
}

// sort hands a frame to its run.
func (d *desk) sort(header wire.Header) {
	w := d.worker
	if job, isNew := header.Message.(*wire.Run); isNew {
		r := newRun(w, header.Run, job, header.BodySize)
		r.job.Request.Body = w.body()
		w.unadmitted = append(w.unadmitted, r)
		if d.admitting {
			d.Admit()
		}
		return
	}
	r := w.runs[header.Run]
	if r == nil {
		exitOn(w.in.Skip())
		return
	}
	switch m := header.Message.(type) {
	case *wire.Answer:
		r.take(m)
	case *wire.Credit:
		r.addCredit(m.Bytes)
	case *wire.HangUp:
		r.stream.hangUp()
		if r.desk == nil {
			return // It is told when it begins.
		}
		if m.EndNow {
			d.expire(r, engine.FaultAbandoned)
		} else {
			d.hangUp(r)
		}
	}
}

func (d *desk) hangUp(r *run) {
	d.ready = append(d.ready, &engine.Event{Kind: engine.HungUp, World: r})
	d.abandonLater(r)
}
