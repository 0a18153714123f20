// Package jobs keeps requests that run later, and runs them: at least once, with retries, and with
// tenants in turns. It is one more front door of dispatch, and knows no protocol and no tokens. The
// database is the only coordinator between nodes.
package jobs

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/paddock-sandbox/paddock/gen/paddock/v1"
	"github.com/paddock-sandbox/paddock/sandbox"
	"github.com/paddock-sandbox/paddock/server/internal/catalog"
	"github.com/paddock-sandbox/paddock/server/internal/dispatch"
	"github.com/paddock-sandbox/paddock/server/internal/problem"
	"github.com/paddock-sandbox/paddock/server/internal/store"
)

// MaxBodyBytes bounds the body of a job's request, and LimitBody names that limit.
const (
	MaxBodyBytes = 32 << 20
	LimitBody    = "job_body_bytes"
)

const (
	maxHeadBytes = 64 << 10
	maxKeyBytes  = 256
	maxDelay     = 10 * 365 * 24 * time.Hour

	// A larger body has a commit to itself, so that no transaction keeps other tenants waiting for long.
	maxSharedBytes = 256 << 10

	defaultPageSize = 100
	// maxPageBytes keeps a page under the 4 MiB that gRPC clients take by default.
	maxPageBytes = 3 << 20
)

// Config is what [Jobs] is made from.
type Config struct {
	Store      *store.Store
	Catalog    *catalog.Catalog
	Dispatcher *dispatch.Dispatcher
	// Origin is where a tenant's mounts are.
	Origin func(tenant string) string
	// Retention is how long a finished job is kept.
	Retention time.Duration
	Logger    *slog.Logger
}

// Jobs is the jobs of all tenants. It is safe for concurrent use.
type Jobs struct {
	config Config
	runner *runner
	ticker *ticker
}

// New returns the jobs. None runs on this node unless [Jobs.Run] is running.
func New(config Config) *Jobs {
	runner := newRunner(config)
	return &Jobs{config: config, runner: runner, ticker: newTicker(config, runner.wake)}
}

// Add stores a request for its target's mount, due at a time. If the mount has a job with the key, it
// returns that one instead.
func (j *Jobs) Add(ctx context.Context, in *dispatch.Inbound, due time.Time, key string) (*pb.Job, error) {
	t, mount, now := in.Target.Tenant, in.Target.Mount, time.Now()
	request, err := storedRequest(in)
	if err != nil {
		return nil, err
	}
	if len(key) > maxKeyBytes {
		return nil, problem.WithHint(problem.Invalid("key", "must be at most %d bytes", maxKeyBytes), "Use a hash of it as the key.")
	}
	if due.After(now.Add(maxDelay)) {
		return nil, problem.Invalid("runTime", "must be within ten years")
	}
	if due.Before(now) {
		due = now // or it would pass those that wait already
	}
	var job *store.Job
	change := j.config.Store.ChangeJobsTogether
	if len(in.Body) > maxSharedBytes {
		change = j.config.Store.ChangeJobs
	}
	err = change(ctx, t.ID, func(c *store.JobChange) error {
		if err := c.CheckMount(mount.Settings.Name); err != nil {
			return err
		}
		if key != "" {
			first, err := c.Keyed(mount.Settings.Name, key)
			if first != nil || err != nil {
				job = first
				return err
			}
		}
		job = newJob(mount, due)
		job.Description.Key, job.Description.TraceId, job.Description.SpanId = key, in.Trace.ID, in.Trace.Parent
		return insert(c, t, job, request)
	})
	if err != nil {
		return nil, err
	}
	j.runner.wake()
	return job.Description, nil
}

// insert stores a new job, if the tenant's quotas allow it.
func insert(c *store.JobChange, t *catalog.Tenant, job *store.Job, request *pb.InvokeRequest) error {
	if err := checkCount(c, t); err != nil {
		return err
	}
	if err := c.SaveWith(job, store.Parts{store.JobRequest: request}); err != nil {
		return err
	}
	return checkBytes(c, t)
}

func newJob(mount *catalog.Mount, due time.Time) *store.Job {
	now := time.Now()
	job := &store.Job{Description: &pb.Job{Id: newID(now), Mount: mount.Settings.Name, CreateTime: timestamppb.New(now)}}
	postpone(job, due)
	return job
}

// IDLength tells a job's id from a trace's, which is longer.
const IDLength = 28

// newID starts with the time, so that ids sort by age.
func newID(now time.Time) string {
	var random [6]byte
	_, _ = rand.Read(random[:]) // it never fails
	return fmt.Sprintf("%016x%x", now.UnixNano(), random)
}

// Get finds a job without its result, or fails as not found.
func (j *Jobs) Get(ctx context.Context, t *catalog.Tenant, id string) (*pb.Job, error) {
	job, err := j.config.Store.Job(ctx, t.ID, id)
	if err != nil {
		return nil, err
	}
	return job.Description, nil
}

// Result is the answer to a job's last attempt, with its body as bytes, or nil if that had none.
func (j *Jobs) Result(ctx context.Context, t *catalog.Tenant, id string) (*pb.InvokeResponse, error) {
	result := &pb.InvokeResponse{}
	found, err := j.config.Store.JobPart(ctx, t.ID, id, store.JobResult, result)
	if !found {
		return nil, err
	}
	return result, err
}

// List gives a page of jobs, newest first.
func (j *Jobs) List(ctx context.Context, t *catalog.Tenant, request *pb.ListJobsRequest) (*pb.ListJobsResponse, error) {
	jobs, more, err := j.config.Store.Jobs(ctx, store.JobQuery{
		Tenant: t.ID, State: request.State, Mount: request.Mount, Before: request.PageToken,
		Limit: int(cmp.Or(request.PageSize, defaultPageSize)), Bytes: maxPageBytes,
	})
	page := &pb.ListJobsResponse{Jobs: jobs}
	if more {
		page.NextPageToken = jobs[len(jobs)-1].Id
	}
	return page, err
}

// Retry gives a failed or cancelled job a new round of attempts, and makes a waiting one due now.
func (j *Jobs) Retry(ctx context.Context, t *catalog.Tenant, id string) (*pb.Job, error) {
	defer j.runner.wake()
	return j.update(ctx, t, id, func(c *store.JobChange, job *store.Job) error {
		if state := job.Description.State; state == store.JobRunning || state == store.JobSucceeded {
			return sandbox.Failf(sandbox.CodeConflict, "job %q cannot be retried, because its state is %s", id, state)
		}
		if job.Finished() {
			if err := cmp.Or(c.CheckMount(job.Description.Mount), checkCount(c, t)); err != nil {
				return err
			}
			job.Spent = 0
		}
		postpone(job, time.Now())
		return nil
	})
}

// Cancel ends an unfinished job, and stops its attempt on whichever node that runs.
func (j *Jobs) Cancel(ctx context.Context, t *catalog.Tenant, id string) (*pb.Job, error) {
	defer j.runner.review(t.ID)
	return j.update(ctx, t, id, func(_ *store.JobChange, job *store.Job) error {
		switch state := job.Description.State; state {
		case store.JobSucceeded, store.JobFailed:
			return sandbox.Failf(sandbox.CodeConflict, "job %q cannot be cancelled, because it has %s", id, state)
		case store.JobWaiting, store.JobRunning:
			end(job, store.JobCancelled, time.Now())
		}
		return nil
	})
}

func (j *Jobs) update(ctx context.Context, t *catalog.Tenant, id string, edit func(*store.JobChange, *store.Job) error) (*pb.Job, error) {
	var job *store.Job
	err := j.config.Store.ChangeJobs(ctx, t.ID, func(c *store.JobChange) (err error) {
		job, err = c.Job(id)
		if err != nil {
			return err
		}
		if err := edit(c, job); err != nil {
			return err
		}
		if err := c.Audit(id, "state"); err != nil {
			return err
		}
		return c.Save(job)
	})
	if err != nil {
		return nil, err
	}
	return job.Description, nil
}
