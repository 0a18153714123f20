package worker

import (
	"slices"
	"time"
	"unsafe"

	"github.com/paddock-sandbox/paddock/sandbox/internal/wire"
)

// pastTheTape is how far the clock moves at each reading that was not recorded.
const pastTheTape = time.Microsecond

// reel is a position in a recorded run's marks, and the clock that goes with it. A step is any mark but a
// reading of the clock. Code that reads the clock more or less often than the recorded code did falls back
// into line at the next step.
type reel struct {
	marks    []wire.Mark
	outcomes []wire.Mark
	// stepOf finds the step of an answer by its serial.
	stepOf map[uint32]int

	// next is the first mark that has not been used, and repeats counts the readings left of the one before.
	next    int
	repeats uint32
	now     time.Duration
}

func newReel(data []byte) *reel {
	r := &reel{stepOf: map[uint32]int{}}
	for _, m := range wire.ParseMarks(data) {
		if m.Kind == wire.MarkOutcome {
			r.outcomes = append(r.outcomes, m)
			continue
		}
		if m.Kind == wire.MarkAnswer && m.N != 0 {
			r.stepOf[m.N] = len(r.marks)
		}
		r.marks = append(r.marks, m)
	}
	return r
}

// size is about the memory that the reel holds.
func (r *reel) size() int64 {
	return int64(cap(r.marks)+len(r.stepOf)) * int64(unsafe.Sizeof(wire.Mark{}))
}

func (r *reel) readClock() time.Duration {
	if r.repeats == 0 && r.next < len(r.marks) && r.marks[r.next].Kind == wire.MarkClock {
		reading := r.marks[r.next]
		r.next, r.repeats, r.now = r.next+1, reading.N, max(r.now, reading.At)
	}
	if r.repeats == 0 {
		r.now += pastTheTape
	} else {
		r.repeats--
	}
	return r.now
}

// upcoming gives the next step and its index. Past the last one its kind is 0.
func (r *reel) upcoming() (step wire.Mark, index int) {
	for i := r.next; i < len(r.marks); i++ {
		if r.marks[i].Kind != wire.MarkClock {
			return r.marks[i], i
		}
	}
	return wire.Mark{}, len(r.marks)
}

// pass moves beyond a step, unless that lies behind.
func (r *reel) pass(index int) {
	if index >= r.next && index < len(r.marks) {
		r.next, r.repeats, r.now = index+1, 0, max(r.now, r.marks[index].At)
	}
}

// passEvaluation moves to where the handler was called, even if the clock has to go back for that.
func (r *reel) passEvaluation() {
	index := slices.IndexFunc(r.marks, func(m wire.Mark) bool { return m.Kind == wire.MarkHandler })
	if index >= 0 {
		r.next, r.repeats, r.now = index+1, 0, r.marks[index].At
	}
}

func (r *reel) takeOutcome(purpose string) (result []byte, found bool) {
	checksum := checksumOf(purpose)
	index := slices.IndexFunc(r.outcomes, func(m wire.Mark) bool { return m.N == checksum })
	if index < 0 {
		return nil, false
	}
	result = r.outcomes[index].Data
	r.outcomes = slices.Delete(r.outcomes, index, index+1)
	return result, true
}
