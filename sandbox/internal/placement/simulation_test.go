package placement

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const simTick = 10 * ms

// A habit is what each request of a simulated tenant does: it waits, grows, calls, and then computes.
type habit struct {
	callers   int
	wait, cpu time.Duration
	bytes     int64
	depth     int
}

var (
	greedyHabits = []habit{
		{callers: 60, wait: 8 * time.Second},
		{callers: 60, cpu: 200 * ms},
		{callers: 60, cpu: 30 * ms},
		{callers: 20, cpu: time.Hour},
		{callers: 40, wait: 2 * time.Second, bytes: 100 * miB},
		{callers: 40, wait: 300 * ms, depth: 2},
	}
	calmHabit = habit{callers: 1, cpu: ms}
)

type simTenant struct {
	name                             string
	habit                            habit
	joins                            time.Duration
	history                          History
	inFlight                         int
	finished, refused, evicted, late int
	mostPlaces                       int64
}

type simJob struct {
	tenant *simTenant
	ticket *Ticket
	caller *simJob
	depth  int

	began           time.Time
	used            time.Duration
	called, calling bool
	failed          bool
}

// simulation drives the books as the pool does, with made-up processes and a made-up clock.
type simulation struct {
	t       *testing.T
	random  *rand.Rand
	books   *Books
	now     time.Time
	tenants []*simTenant
	jobs    []*simJob
	byEntry map[*Ticket]*simJob
}

const simWallClock = 10 * time.Second

func simulate(t *testing.T, seed uint64, capacity Capacity, tenants []*simTenant) {
	s := &simulation{
		t: t, random: rand.New(rand.NewPCG(seed, 0)), books: NewBooks(capacity), tenants: tenants, byEntry: map[*Ticket]*simJob{},
	}
	const duration = 20 * time.Second
	for elapsed := time.Duration(0); elapsed < duration || len(s.jobs) > 0; elapsed += simTick {
		s.now = time.Unix(0, 0).Add(elapsed)
		for _, tenant := range tenants {
			for elapsed >= tenant.joins && elapsed < duration && tenant.inFlight < tenant.habit.callers && s.random.IntN(4) > 0 {
				tenant.inFlight++
				s.arrive(&simJob{tenant: tenant, depth: tenant.habit.depth})
			}
		}
		s.advance()
		s.supervise(elapsed)
		s.check()
	}
	assert.Zero(t, s.books.held, "all is given back")
	assert.Zero(t, s.books.heavyTenants)
	assert.Zero(t, s.books.leavingBytes)
}

func (s *simulation) arrive(job *simJob) {
	job.ticket = &Ticket{Tenant: job.tenant.name, WallClock: simWallClock, History: &job.tenant.history, MayCall: job.depth > 0}
	if job.caller != nil {
		job.ticket.Caller = job.caller.ticket
	}
	s.byEntry[job.ticket] = job
	s.jobs = append(s.jobs, job)
	if s.books.Arrive(job.ticket, s.now) {
		s.begin(job.ticket)
	}
}

func (s *simulation) begin(tickets ...*Ticket) {
	for _, ticket := range tickets {
		job := s.byEntry[ticket]
		job.began = s.now
		if job.tenant.habit.wait > 0 {
			s.books.Blocked(ticket, s.now)
		}
	}
}

func (s *simulation) computes(job *simJob) bool {
	waits := s.now.Sub(job.began) < job.tenant.habit.wait || job.depth > 0 && (!job.called || job.calling)
	return job.ticket.isRunning() && !waits
}

// advance lets one tick pass. The kernel shares the cores evenly among the jobs that are not paused.
func (s *simulation) advance() {
	runnable := 0
	for _, job := range s.jobs {
		if s.computes(job) && !job.ticket.Paused {
			runnable++
		}
	}
	slice := min(simTick, simTick*time.Duration(s.books.capacity.Cores)/time.Duration(max(runnable, 1)))
	for _, job := range slices.Clone(s.jobs) {
		if job.ticket.isRunning() {
			s.step(job, slice)
		}
	}
}

func (s *simulation) step(job *simJob, slice time.Duration) {
	habit, ticket := job.tenant.habit, job.ticket
	s.books.Started(ticket)
	var demand Millicores
	if s.computes(job) {
		demand = Core
		if !ticket.Paused {
			job.used += slice
		}
	}
	if ticket.Slot.Bytes < habit.bytes {
		s.books.Resize(ticket.Slot, ticket.Slot.Bytes+miB)
	}
	ticket.Running(job.used)
	s.books.Observe(ticket, Progress{Used: job.used, Demand: demand, Heavy: job.used >= HeavyCPU})
	s.books.Charge(ticket, job.used)

	switch {
	case job.failed:
		s.end(job, Stopped, nil)
	case s.computes(job) && job.used >= habit.cpu:
		s.end(job, Finished, &job.tenant.finished)
	case s.now.Sub(job.began) >= simWallClock:
		s.end(job, Stopped, &job.tenant.late)
	case job.depth > 0 && !job.called && s.now.Sub(job.began) >= habit.wait:
		job.called, job.calling = true, true
		s.arrive(&simJob{tenant: job.tenant, caller: job, depth: job.depth - 1})
	}
}

// end ends a job that ran or waited, and counts it if there is a counter.
func (s *simulation) end(job *simJob, how Ending, counter *int) {
	if job.ticket.isRunning() && !s.books.Finish(job.ticket, how, job.used, how == Finished, s.now) {
		s.books.Gone(job.ticket.Slot)
	}
	s.jobs = slices.DeleteFunc(s.jobs, func(other *simJob) bool { return other == job })
	delete(s.byEntry, job.ticket)
	if counter != nil && (job.caller == nil || how != Finished) {
		*counter++
	}
	if job.caller == nil {
		job.tenant.inFlight--
		return
	}
	job.caller.calling, job.caller.failed = false, how != Finished
}

func (s *simulation) supervise(elapsed time.Duration) {
	retired, evicted := s.books.Relieve(s.now)
	for _, slot := range retired {
		s.books.Gone(slot)
	}
	for _, ticket := range evicted {
		s.end(s.byEntry[ticket], Stopped, &s.byEntry[ticket].tenant.evicted)
	}
	s.books.Reschedule(s.now)
	s.begin(s.books.Serve(s.now)...)
	orphaned := func(ticket *Ticket) bool { return ticket.Caller != nil && !ticket.Caller.isRunning() }
	for _, ticket := range s.books.TurnAway(s.now, orphaned) {
		job := s.byEntry[ticket]
		if job.caller == nil {
			s.end(job, Unrun, &job.tenant.refused)
		} else {
			s.end(job, Unrun, &job.tenant.late)
		}
	}
	if elapsed%time.Second == 0 {
		s.books.Age()
	}
}

// check holds the totals to the jobs, and the node to its capacity.
func (s *simulation) check() {
	b := s.books
	var places, bytes int64
	for ticket := range b.running {
		places += ticket.holdings().Places
		bytes += ticket.holdings().Bytes
	}
	if places != b.held.Places || bytes != b.held.Bytes || b.processes > b.capacity.Workers || b.processBytes > b.capacity.Bytes {
		require.Failf(s.t, "the books are wrong", "%d places and %d bytes in %+v", places, bytes, b)
	}
	for _, tenant := range s.tenants {
		tenant.mostPlaces = max(tenant.mostPlaces, b.Snapshot(tenant.name).Tenant.Places)
	}
}

func TestACalmTenantGetsInBesideAnyGreedyOnes(t *testing.T) {
	for seed := range uint64(24) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 1))
			capacity := Capacity{Workers: 32 << random.IntN(3), Bytes: 1024 * miB << random.IntN(2), Cores: 2 << random.IntN(2)}
			calm := &simTenant{name: "calm", habit: calmHabit, joins: 3 * time.Second}
			tenants := []*simTenant{calm}
			for i := range 1 + random.IntN(12) {
				// Those who come one after the other each take their fill of what is left.
				joins := time.Duration(random.IntN(2)*i) * 200 * ms
				habit := greedyHabits[random.IntN(len(greedyHabits))]
				tenants = append(tenants, &simTenant{name: fmt.Sprint(i), habit: habit, joins: joins})
			}
			simulate(t, seed, capacity, tenants)
			assert.Positive(t, calm.finished)
			assert.Zero(t, calm.refused+calm.evicted+calm.late, "%+v", calm)
		})
	}
}

func TestATenantAloneGetsMostOfTheNode(t *testing.T) {
	capacity := Capacity{Workers: 32, Bytes: 1024 * miB, Cores: 2}
	run := func(h habit) *simTenant {
		tenant := &simTenant{name: "alone", habit: h}
		simulate(t, 1, capacity, []*simTenant{tenant})
		return tenant
	}
	assert.EqualValues(t, 24, run(habit{callers: 60, wait: time.Second}).mostPlaces)

	few, many := run(habit{callers: 2, cpu: 200 * ms}), run(habit{callers: 60, cpu: 200 * ms})
	assert.GreaterOrEqual(t, many.finished, few.finished)
	assert.Zero(t, many.late+many.evicted, "all that starts finishes")

	chains := run(habit{callers: 60, wait: 300 * ms, depth: 3})
	assert.Positive(t, chains.finished)
	assert.Zero(t, chains.late+chains.evicted, "every chain that starts finishes")

	growers := run(habit{callers: 40, wait: 2 * time.Second, bytes: 100 * miB})
	assert.GreaterOrEqual(t, growers.finished, 50, "those that fit finish")
}
