package placement

import (
	"cmp"
	"slices"
	"time"
)

// Millicores is a part of the processor, in thousandths of one core.
type Millicores int64

const (
	// Core is one whole core.
	Core Millicores = 1000
	// slack is how much of a core must be unused for one more job to be given it. Jobs that crowd
	// the cores each show less demand than they have, and this margin thins them out.
	slack = Core / 4

	// unpausedCPU is the computing that every job does before it may be paused.
	unpausedCPU = 10 * time.Millisecond
)

// Contender is a heavy job that wants cores.
type Contender struct {
	Tenant string
	// TenantCPU is the heavy computing that its tenant has done lately.
	TenantCPU time.Duration
	Program   uint64
	Since     time.Time
	Used      time.Duration
	Demand    Millicores
	// Overdue says that the job has computed far longer than its program has ever needed.
	Overdue bool
	// MustRun says that the job cannot be paused.
	MustRun bool
}

// Schedule says, for each heavy job, whether it runs. The others are paused. Sharing the cores among
// all would make all late, so a few run to their end: tenants in turns, and each program's oldest first.
//
// light is the part of the cores that light jobs have used lately. Three times that is kept free, up
// to half the cores, since a task that wakes on a busy core waits for the end of a time slice.
func Schedule(jobs []Contender, cores int64, light Millicores) (runs []bool) {
	left := Millicores(cores) * Core
	left -= min(3*light, Millicores(cores/2)*Core)

	runs = make([]bool, len(jobs))
	for _, i := range inTurns(jobs) {
		runs[i] = left > slack || jobs[i].MustRun || jobs[i].Demand == 0
		if runs[i] {
			left -= jobs[i].Demand
		}
	}
	return runs
}

// inTurns gives the indexes of the jobs in the order in which they get cores.
func inTurns(jobs []Contender) []int {
	order := make([]int, len(jobs))
	for i := range order {
		order[i] = i
	}
	// Within a program the oldest job goes first, unless it looks like a runaway.
	slices.SortStableFunc(order, func(a, b int) int {
		return cmp.Or(compareBool(jobs[a].Overdue, jobs[b].Overdue), jobs[a].Since.Compare(jobs[b].Since))
	})

	// A tenant's programs take turns, so that a runaway in one does not hold up the others.
	ahead := demandAhead(jobs, order, func(job Contender) group { return group{job.Tenant, job.Program} })
	slices.SortStableFunc(order, func(a, b int) int {
		return cmp.Or(cmp.Compare(ahead[a], ahead[b]), cmp.Compare(jobs[a].Used, jobs[b].Used))
	})

	// Tenants take turns, the one that has computed least first.
	ahead = demandAhead(jobs, order, func(job Contender) group { return group{tenant: job.Tenant} })
	slices.SortStableFunc(order, func(a, b int) int {
		return cmp.Or(cmp.Compare(ahead[a], ahead[b]), cmp.Compare(jobs[a].TenantCPU, jobs[b].TenantCPU))
	})
	return order
}

// A group is the jobs of one tenant, or of one of its programs.
type group struct {
	tenant  string
	program uint64
}

// demandAhead gives, for each job, the demand of those in its group that come before it in order.
func demandAhead(jobs []Contender, order []int, groupOf func(Contender) group) []Millicores {
	ahead := make([]Millicores, len(jobs))
	sums := map[group]Millicores{}
	for _, i := range order {
		key := groupOf(jobs[i])
		ahead[i] = sums[key]
		sums[key] += jobs[i].Demand
	}
	return ahead
}

// compareBool sorts false first.
func compareBool(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return 1
}
