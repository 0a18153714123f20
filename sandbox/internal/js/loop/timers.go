package loop

import (
	"container/heap"
	"time"
)

// clock is the guest's time: the real time, plus all the sleep that has been skipped.
type clock struct {
	started time.Time
	skipped time.Duration
	// taskStart is when the running task began.
	taskStart time.Time
}

func (c *clock) now() time.Time { return time.Now().Add(c.skipped) }

// maxSkipped keeps an endless chain of long sleeps from overflowing a time.Duration.
const maxSkipped = 200 * 365 * 24 * time.Hour

type timer struct {
	id int64
	// rank orders timers as if a task took no time, so that a pause cannot swap two that one task
	// set. due is the earliest time at which this one may fire.
	rank, due time.Time
	sequence  int64
	delay     time.Duration
	repeats   bool
	callback  func()
	index     int
}

// timers is a heap, next to fire first.
type timers struct {
	queue    []*timer
	byID     map[int64]*timer
	sequence int64
	fired    int
}

func (t *timers) Len() int { return len(t.queue) }

func (t *timers) Less(i, j int) bool {
	a, b := t.queue[i], t.queue[j]
	return a.rank.Before(b.rank) || a.rank.Equal(b.rank) && a.sequence < b.sequence
}

func (t *timers) Swap(i, j int) {
	t.queue[i], t.queue[j] = t.queue[j], t.queue[i]
	t.queue[i].index, t.queue[j].index = i, j
}

func (t *timers) Push(item any) {
	added := item.(*timer)
	t.sequence++
	added.index, added.sequence = len(t.queue), t.sequence
	t.queue = append(t.queue, added)
	if t.byID == nil {
		t.byID = map[int64]*timer{}
	}
	t.byID[added.id] = added
}

func (t *timers) Pop() any {
	last := len(t.queue) - 1
	removed := t.queue[last]
	t.queue[last], t.queue = nil, t.queue[:last]
	delete(t.byID, removed.id)
	return removed
}

func (t *timers) next() *timer {
	if len(t.queue) == 0 {
		return nil
	}
	return t.queue[0]
}

// Started gives the time at which the invocation began.
func (l *Loop) Started() time.Time { return l.clock.started }

// Elapsed gives the time since then, on the guest's clock.
func (l *Loop) Elapsed() time.Duration { return l.clock.now().Sub(l.clock.started) }

// TimersFired counts the timers that have fired.
func (l *Loop) TimersFired() int { return l.timers.fired }

// SetTimer returns an id for ClearTimer.
func (l *Loop) SetTimer(callback func(), delay time.Duration, repeats bool) int64 {
	l.turns.lastTimer++
	t := &timer{id: l.turns.lastTimer, callback: callback, delay: delay, repeats: repeats}
	l.lastWait = l.vm.Trace()
	l.schedule(t)
	return t.id
}

// ClearTimer ignores an id that it does not know.
func (l *Loop) ClearTimer(id int64) {
	if t := l.timers.byID[id]; t != nil {
		heap.Remove(&l.timers, t.index)
	}
}

func (l *Loop) schedule(t *timer) {
	t.rank, t.due = l.clock.taskStart.Add(t.delay), l.clock.now().Add(t.delay)
	heap.Push(&l.timers, t)
}

// fire runs a timer, and first moves the clock to it.
func (l *Loop) fire(t *timer) {
	early := max(t.due.Sub(l.clock.now()), 0)
	l.clock.skipped = min(l.clock.skipped+early, maxSkipped)
	l.clock.taskStart = l.clock.now()
	l.timers.fired++
	heap.Remove(&l.timers, t.index)
	if t.repeats {
		l.schedule(t)
	}
	t.callback()
}
