package jobs

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	pb "github.com/paddock-sandbox/paddock/gen/paddock/v1"
	"github.com/paddock-sandbox/paddock/sandbox"
	"github.com/paddock-sandbox/paddock/server/internal/catalog"
	"github.com/paddock-sandbox/paddock/server/internal/dispatch"
	"github.com/paddock-sandbox/paddock/server/internal/store"
	"github.com/paddock-sandbox/paddock/server/internal/trace"
)

// settleTime is the end of a lease that is kept for storing the outcome, and all that a stopping node spends on it.
const settleTime = 5 * time.Second

// attempt is one run of a job on this node.
type attempt struct {
	config Config
	tenant *catalog.Tenant
	mount  *catalog.Mount
	// job is as it was claimed.
	job   *store.Job
	trace trace.Context
	stop  context.CancelFunc
}

// run executes the job and stores the outcome. If the attempt was refused, it returns how long the next would be too.
func (a *attempt) run(ctx context.Context) (pause time.Duration) {
	hold := a.config.Dispatcher.NewHold(a.tenant.Name)
	defer hold.Release()
	leased, cancel := context.WithDeadline(ctx, a.job.Due.Add(-settleTime))
	defer cancel()
	outcome := a.execute(leased, hold)

	pause = waitAfter(outcome)
	switch {
	case outcome.Failure != nil && leased.Err() != nil:
		a.settle(ctx, func(c *store.JobChange, job *store.Job) error {
			abandon(job, "the node stopped this attempt before it had ended")
			postpone(job, time.Now())
			return c.Save(job)
		})
	case pause > 0:
		a.settle(ctx, func(c *store.JobChange, job *store.Job) error {
			withdraw(job, time.Now().Add(pause))
			return c.Save(job)
		})
		return pause
	default:
		a.settle(ctx, func(c *store.JobChange, job *store.Job) error { return a.storeOutcome(c, job, outcome) })
	}
	return 0
}

// waitAfter is how long a job waits that was refused before its handler started, and zero for any other.
func waitAfter(outcome dispatch.Outcome) time.Duration {
	// A high rate has room again within microseconds, and a budget may be raised long before it renews.
	const leastWait, budgetWait = 100 * time.Millisecond, time.Minute
	switch f := outcome.Failure; {
	case f == nil:
		return 0
	case f.RetryAfter > 0:
		return max(f.RetryAfter, leastWait)
	case f.Code == sandbox.CodeRateLimited && outcome.Usage == nil:
		return budgetWait
	}
	return 0
}

func (a *attempt) execute(ctx context.Context, hold *sandbox.Hold) dispatch.Outcome {
	request := &pb.InvokeRequest{}
	err := hold.Grow(a.job.RequestBytes)
	if err == nil {
		err = a.load(ctx, request)
	}
	in := inbound(request)
	in.Caller = dispatch.JobCaller(a.job.Description)
	in.Target = a.config.Dispatcher.ByMount(ctx, a.tenant, a.mount)
	in.Trace, in.Hold, in.Origin = a.trace, hold, a.config.Origin(a.tenant.Name)
	if err != nil {
		return a.config.Dispatcher.Refuse(in, err)
	}
	return a.config.Dispatcher.Invoke(ctx, in)
}

func (a *attempt) load(ctx context.Context, request *pb.InvokeRequest) error {
	found, err := a.config.Store.JobPart(ctx, a.tenant.ID, a.job.Description.Id, store.JobRequest, request)
	if err == nil && !found {
		return sandbox.Failf(sandbox.CodeNotFound, "the job was deleted")
	}
	return err
}

func (a *attempt) storeOutcome(c *store.JobChange, job *store.Job, outcome dispatch.Outcome) error {
	conclude(job, outcome, a.mount.Settings.Retry, time.Now(), rand.Float64())
	parts := store.Parts{store.JobResult: storedResult(outcome, a.trace.ID)}
	if job.Description.State == store.JobSucceeded {
		parts[store.JobRequest] = nil
	}
	if err := c.SaveWith(job, parts); err != nil {
		return err
	}
	return makeRoom(c, a.tenant)
}

// settle changes the job, if this attempt still holds its lease. That check also makes a second try
// harmless, so it goes on trying through an outage until the lease or ctx ends. If it gives up, the job runs again.
func (a *attempt) settle(ctx context.Context, change func(*store.JobChange, *store.Job) error) {
	for {
		bounded, cancel := context.WithTimeout(context.WithoutCancel(ctx), settleTime)
		err := a.config.Store.ChangeJobsTogether(bounded, a.tenant.ID, func(c *store.JobChange) error {
			job, err := c.Job(a.job.Description.Id)
			if err != nil || !holdsLease(job, a.trace.ID) {
				return err
			}
			return change(c, job)
		})
		cancel()
		if err == nil || sandbox.AsFailure(err).Code == sandbox.CodeNotFound {
			return
		}
		if ctx.Err() != nil || time.Now().After(a.job.Due) {
			a.config.Logger.Warn("cannot store how a job's attempt ended, so it will run again",
				"tenant", a.tenant.Name, "job", a.job.Description.Id, "error", errors.Unwrap(err))
			return
		}
		select {
		case <-ctx.Done():
		case <-time.After(retryInterval):
		}
	}
}
