package pool

import (
	"time"

	"github.com/paddock-sandbox/paddock/sandbox/internal/wire"
)

// A preparation is an idle worker's evaluation of a module ahead. The worker can be lent at any moment,
// and the job that gets it then waits for the rest, as it would have for the whole.
type preparation struct {
	deadline    time.Time
	memoryBytes int64
	paused      bool
}

// watchPreparations holds them to their limits, and lets them have only the cores that no job wants.
func (p *Pool) watchPreparations(now time.Time) {
	mayRun := p.books.HasFreeCore()
	for w, prep := range p.preparing {
		w.mu.Lock()
		grown := w.measure(w.CPU()).Resident - w.Base.Resident
		w.mu.Unlock()
		p.books.Resize(w.Slot, w.bytes())
		switch {
		case w.Turn().Holder != wire.AheadRun:
			p.endPreparation(w)
		case now.After(prep.deadline) || grown > prep.memoryBytes+residentSlack:
			p.retire(func(idle *Worker) bool { return idle == w })
		case prep.paused == mayRun:
			prep.paused = !mayRun
			w.Pause(prep.paused)
		}
	}
}

func (p *Pool) endPreparation(w *Worker) {
	if prep := p.preparing[w]; prep != nil && prep.paused {
		w.Pause(false)
	}
	delete(p.preparing, w)
}
