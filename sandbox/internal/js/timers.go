package js

import (
	"container/heap"
	"math"
	"slices"
	"time"

	"github.com/paddock-sandbox/paddock/sandbox/internal/js/vm"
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

func (r *run) schedule(t *timer) {
	t.rank, t.due = r.taskStart.Add(t.delay), r.now().Add(t.delay)
	heap.Push(&r.timers, t)
}

// fire runs a timer, and first moves the clock to it.
func (r *run) fire(t *timer) {
	r.skipped = min(r.skipped+max(t.due.Sub(r.now()), 0), maxSkipped)
	r.taskStart = r.now()
	r.timers.fired++
	heap.Remove(&r.timers, t.index)
	if t.repeats {
		r.schedule(t)
	}
	t.callback()
}

// setTimer takes (callback, delay, ...arguments).
func (r *run) setTimer(a vm.Args, repeats bool) int64 {
	milliseconds := a.Argument(1).ToFloat()
	if math.IsNaN(milliseconds) || milliseconds < 1 || milliseconds > math.MaxInt32 {
		milliseconds = 1
	}
	return r.addTimer(&timer{callback: r.callback(a, 2), delay: time.Duration(milliseconds) * time.Millisecond, repeats: repeats})
}

func (r *run) addTimer(t *timer) int64 {
	// Ids count on through an instance's runs, so that a kept one cannot clear a later timer.
	r.lastTimer++
	t.id = r.lastTimer
	r.lastWait = r.vm.Trace()
	r.schedule(t)
	return t.id
}

func (r *run) clearTimer(a vm.Args) any {
	if t := r.timers.byID[a.Argument(0).ToInteger()]; t != nil {
		heap.Remove(&r.timers, t.index)
	}
	return nil
}

// callback binds the first argument to those from an index on. If it throws, the run fails.
func (r *run) callback(a vm.Args, from int) func() {
	function := a.Argument(0)
	if !vm.IsFunction(function) {
		r.vm.Throw("TypeError", "the callback must be a function")
	}
	args := slices.Clone(a.Arguments[min(from, len(a.Arguments)):])
	return func() { r.guard(func() { r.vm.Call(function, nil, args...) }) }
}
