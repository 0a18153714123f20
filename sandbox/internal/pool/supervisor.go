package pool

import (
	"context"
	"maps"
	"slices"
	"time"
)

const (
	// tick is how often the workers that are lent are looked at. One loop for all of them costs
	// a short job nothing, where a timer of its own would cost it a wake-up.
	tick = 10 * time.Millisecond
	// hangUpGrace lets a job finish whose caller has gone: that is cheaper than a new worker.
	hangUpGrace = 50 * time.Millisecond
	// sharing is how long after another tenant's request the cores are kept apart.
	sharing = 30 * time.Second
	// A worker may pass a job's memory by this much, in garbage and in the step that takes it past.
	// Go maps its heap 64 MiB at a time, so address space needs the larger margin.
	residentSlack, mappedSlack = 80 << 20, 96 << 20
)

// Job is what the supervisor holds a worker to, by the server's own clock and the kernel's counts.
type Job struct {
	Context  context.Context
	Deadline time.Time
	// Grace is how long past Deadline or CPU the worker has to stop itself and say where it was.
	Grace time.Duration
	// CPU is off at zero.
	CPU time.Duration
	// DemoteAfter is the CPU time after which the job counts as heavy.
	DemoteAfter time.Duration
	// MemoryBytes is what the job may keep alive.
	MemoryBytes int64

	started  time.Time
	cpuStart time.Duration
	report   Report
}

// Report tells how a job went.
type Report struct {
	Killed Reason
	CPU    time.Duration
	// Grown is how far the worker was beyond its Base, if it was killed for that.
	Grown int64
	// Stalled says that a worker which was killed past its deadline was not even trying to run.
	Stalled bool
}

// Reason is why the supervisor killed a worker.
type Reason int

// The reasons.
const (
	NotKilled Reason = iota
	PastDeadline
	PastCPU
	PastMemory
	CallerGone
	PoolClosed
)

// Begin puts the worker under watch until End.
func (w *Worker) Begin(job *Job) error {
	if err := w.LimitAddressSpace(w.Base.Mapped + job.MemoryBytes + mappedSlack); err != nil {
		return err
	}
	job.started, job.cpuStart = time.Now(), w.CPU()
	w.mu.Lock()
	defer w.mu.Unlock()
	w.job = job
	return nil
}

// End takes the worker from under watch.
func (w *Worker) End() Report {
	w.mu.Lock()
	defer w.mu.Unlock()
	job := w.job
	w.job = nil
	job.report.CPU = max(job.report.CPU, w.CPU()-job.cpuStart)
	w.lastCPU = job.report.CPU
	return job.report
}

// watch wakes the supervisor if it is asleep.
func (p *Pool) watch() {
	if !p.watching {
		p.watching = true
		select {
		case p.wake <- struct{}{}:
		default:
		}
	}
}

func (p *Pool) supervise() {
	sweepEvery := min(time.Second, p.IdleTimeout)
	var swept time.Time
	var lent []*Worker
	for {
		now := time.Now()
		p.mu.Lock()
		p.serve(now)
		p.turnAway(now)
		if now.Sub(swept) >= sweepEvery {
			swept = now
			p.sweep(now)
		}
		p.keepSpares()
		lent = slices.AppendSeq(lent[:0], maps.Keys(p.lent))
		state := poolState{closed: p.closed, shared: now.Sub(p.sharedAt) < sharing, crowded: len(lent) > p.cores}
		p.watching = len(lent) > 0 || len(p.waiting) > 0
		watching := p.watching
		p.mu.Unlock()

		for _, w := range lent {
			w.inspect(now, state)
		}
		clear(lent)
		switch {
		case watching:
		case state.closed:
			return
		default:
			select {
			case <-p.wake:
			case <-time.After(sweepEvery):
			}
		}
		time.Sleep(tick)
	}
}

// sweep retires the workers that have been idle too long, and drops the tenants that have nothing.
func (p *Pool) sweep(now time.Time) {
	p.retireIdle(func(w *Worker) bool { return w.tenant != nil && now.Sub(w.idleSince) >= p.IdleTimeout })
	maps.DeleteFunc(p.tenants, func(_ string, t *tenant) bool {
		return t.workers == 0 && len(t.waiters) == 0 && now.Sub(t.breachedAt) >= penalty
	})
}

// poolState is what the supervisor saw of the pool at this tick.
type poolState struct{ closed, shared, crowded bool }

func (w *Worker) inspect(now time.Time, pool poolState) {
	w.mu.Lock()
	defer w.mu.Unlock()
	job := w.job
	if job == nil || job.report.Killed != NotKilled || now.Sub(job.started) < tick && !pool.closed {
		return
	}
	used := w.CPU() - job.cpuStart
	// A worker that has not run has not grown.
	if used != job.report.CPU {
		job.report.CPU, job.report.Grown = used, w.Footprint().Resident-w.Base.Resident
	}
	switch {
	case pool.closed:
		job.report.Killed = PoolClosed
	case job.report.Grown > job.MemoryBytes+residentSlack:
		job.report.Killed = PastMemory
	case now.After(job.Deadline.Add(job.Grace)):
		job.report.Killed, job.report.Stalled = PastDeadline, w.Stalled()
	case job.CPU > 0 && used > job.CPU+job.Grace:
		job.report.Killed = PastCPU
	// Near the deadline the job is left to say where it was: a nested one's caller goes first.
	case job.Context.Err() != nil && now.Sub(job.started) > hangUpGrace && now.Before(job.Deadline):
		job.report.Killed = CallerGone
	// Where CPU time cannot be read, time passed stands in for it.
	case used >= job.DemoteAfter || used == 0 && job.cpuStart == 0 && now.Sub(job.started) >= 10*job.DemoteAfter:
		// With nobody to yield to, a demotion would only starve the job beside other programs.
		if pool.shared || w.demoted || pool.crowded && used >= 5*job.DemoteAfter {
			w.demote(pool.shared || w.penalized)
		}
		w.Blocked()
	}
	if job.report.Killed != NotKilled {
		w.Kill()
	}
}
