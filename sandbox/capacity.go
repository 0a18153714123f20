package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"golang.org/x/sys/unix"

	"github.com/paddock-sandbox/paddock/sandbox/internal/placement"
	"github.com/paddock-sandbox/paddock/sandbox/internal/pool"
	"github.com/paddock-sandbox/paddock/sandbox/internal/process"
)

// fullRetryAfter is when a caller who met a full node may try again.
const fullRetryAfter = time.Second

// AvailableMemory is the default of [Config.MemoryBytes]: what the machine has available now, or the
// container's limit if that is less.
func AvailableMemory() int64 {
	total, _ := memlimit.FromSystem()
	bytes := cmp.Or(process.AvailableMemory(), int64(total))
	container, err := memlimit.FromCgroup()
	if err == nil {
		bytes = min(bytes, int64(container))
	}
	return bytes
}

// defaultMaxWorkers leaves it to memory to bound the workers, short of running out of descriptors or threads.
func defaultMaxWorkers(memory int64) int {
	// A worker takes five descriptors, and its job a few connections.
	const descriptorsPerWorker, most = 8, 4096
	var files unix.Rlimit
	_ = unix.Getrlimit(unix.RLIMIT_NOFILE, &files) // It fails only for an unknown resource.
	return int(max(2, min(uint64(memory/placement.NewWorkerBytes), files.Cur/descriptorsPerWorker, most)))
}

// defaultBufferedBytes has room for a few bodies of the default size, unless the node is too small for that.
func defaultBufferedBytes(memory int64) int64 { return min(max(memory/8, 384<<20), memory*3/8) }

// acquire borrows a worker, unless one is lent already, and has its process started.
func (s *Sandbox) acquire(ctx context.Context, ticket *placement.Ticket, lent *pool.Worker) (w *pool.Worker, failure *Failure) {
	var err error
	if lent != nil {
		w, err = s.pool.Ready(lent)
	} else {
		w, err = s.pool.Acquire(ctx, ticket)
	}
	if err == nil {
		return w, nil
	}
	full, isFull := errors.AsType[*pool.FullError](err)
	switch {
	case isFull:
		return nil, refusedFor(full)
	case errors.Is(err, pool.ErrClosed):
		f := shuttingDown()
		f.RetryAfter = fullRetryAfter
		return nil, f
	case ctx.Err() != nil:
		return nil, callerGone(ctx.Err())
	}
	return nil, AsFailure(err)
}

// refusedFor is the failure of a job that waited in vain.
func refusedFor(full *pool.FullError) *Failure {
	node := &full.Snapshot
	var f *Failure
	switch full.Short {
	case placement.Workers:
		f = nodeCapacity(node.Capacity.Workers+1, node.Capacity.Workers, "no worker was free within %s", placement.MaxWait)
		f.Hint = fmt.Sprintf("This tenant holds %d of the node's %d workers, and others hold %d. "+
			"Try again, or ask the operator to raise --max-workers.", node.Tenant.Places, f.Cap, node.Node.Places-node.Tenant.Places)
	case placement.Memory:
		most := max(node.Supply(placement.Memory).Most(node.Tenant.Bytes), 0)
		wanted := max(node.Tenant.Bytes+placement.NewWorkerBytes, most+1)
		f = nodeCapacity(wanted, most, "no memory for a worker was free within %s", placement.MaxWait)
		f.Hint = memoryHeld(node) + "Try again, or ask the operator to raise --node-memory."
	case placement.Cores:
		computing := node.Node.Hot + node.Node.Heavy
		f = nodeCapacity(max(computing, node.Capacity.Cores)+1, node.Capacity.Cores, "no core was free within %s", placement.MaxWait)
		f.Hint = fmt.Sprintf("The node's cores have all the work that they can finish in time: %d invocations of this tenant, "+
			"and %d of others. Try again, or send fewer at once.",
			node.Tenant.Hot+node.Tenant.Heavy, computing-node.Tenant.Hot-node.Tenant.Heavy)
	}
	f.RetryAfter, f.Cause = fullRetryAfter, full
	return f
}

// evictedFor is the failure of a job that was ended to make room.
func evictedFor(full *pool.FullError) *Failure {
	node := &full.Snapshot
	const advice = "The code is not at fault. Run fewer invocations at once, or ask the operator to raise "
	if full.Short == placement.Workers {
		f := nodeCapacity(node.Capacity.Workers+1, node.Capacity.Workers, "ended, to give its worker to a tenant that had none")
		f.Hint = fmt.Sprintf("This tenant held %d of the node's %d workers. %s--max-workers.", node.Tenant.Places, f.Cap, advice)
		f.Cause = full
		return f
	}
	most := max(node.Capacity.Bytes, 0)
	f := nodeCapacity(max(node.ProcessBytes, most+1), most, "ended, because the node ran out of memory and this tenant held the most")
	f.Hint = memoryHeld(node) + advice + "--node-memory."
	f.Cause = full
	return f
}

// capacityWarnings suggests sharing an instance to a mount that has filled the node with waiting.
func capacityWarnings(inv *Invocation, failure *Failure) []Warning {
	full, isFull := errors.AsType[*pool.FullError](failure)
	if !isFull || !full.MostlyWaits || inv.Program.engine != EngineJS || inv.InstanceConcurrency > 1 || inv.Program.once != nil {
		return nil
	}
	return []Warning{{Kind: "waiting_workers", Text: "The node has no room for this mount, whose invocations each hold a worker " +
		"and mostly wait. Set `instanceConcurrency` on it, so that many of them share one."}}
}

func memoryHeld(node *placement.Snapshot) string {
	return fmt.Sprintf("The node has %d MiB for workers. This tenant's invocations hold %d MiB, and others' hold %d MiB. ",
		max(node.Capacity.Bytes, 0)>>20, node.Tenant.Bytes>>20, (node.Node.Bytes-node.Tenant.Bytes)>>20)
}

func nodeCapacity(observed, most int64, format string, args ...any) *Failure {
	f := Exceeded(LimitNodeCapacity, observed, most, fmt.Sprintf(format, args...))
	f.Blame = BlameNode
	return f
}
