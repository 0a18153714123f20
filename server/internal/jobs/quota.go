package jobs

import (
	"context"
	"time"

	"github.com/paddock-sandbox/paddock/sandbox"
	"github.com/paddock-sandbox/paddock/server/internal/catalog"
	"github.com/paddock-sandbox/paddock/server/internal/problem"
	"github.com/paddock-sandbox/paddock/server/internal/store"
)

// checkCount fails unless the tenant may have one more unfinished job.
func checkCount(c *store.JobChange, t *catalog.Tenant) error {
	if most := int64(t.Quotas.GetJobs()); c.Usage.Unfinished >= most {
		return problem.WithHint(sandbox.Exceeded("jobs", c.Usage.Unfinished+1, most, "the tenant has too many unfinished jobs"),
			"Let them finish, cancel some, or ask the operator to raise quotas.jobs.")
	}
	return nil
}

// checkBytes fails if the tenant's unfinished jobs alone are past its quota.
func checkBytes(c *store.JobChange, t *catalog.Tenant) error {
	if err := makeRoom(c, t); err != nil {
		return err
	}
	if most := int64(t.Quotas.GetStoredJobBytes()); c.Usage.Bytes > most {
		return problem.WithHint(sandbox.Exceeded("stored_job_bytes", c.Usage.Bytes, most, "the tenant's unfinished jobs fill its quota"),
			"Let them finish, cancel some, or ask the operator to raise quotas.storedJobBytes.")
	}
	return nil
}

// makeRoom deletes the oldest finished jobs while the tenant is past its quota.
func makeRoom(c *store.JobChange, t *catalog.Tenant) error {
	const step = 8
	over := func(*store.Job) bool { return c.Usage.Bytes > int64(t.Quotas.GetStoredJobBytes()) }
	for more := over(nil); more; {
		var err error
		more, err = deleteOldest(c, step, over)
		if err != nil {
			return err
		}
	}
	return nil
}

// deleteOldest deletes up to most finished jobs for as long as they are unwanted, and says whether more may be.
func deleteOldest(c *store.JobChange, most int, unwanted func(*store.Job) bool) (more bool, err error) {
	oldest, err := c.Oldest(most)
	if err != nil {
		return false, err
	}
	for _, job := range oldest {
		if !unwanted(job) {
			return false, nil
		}
		if err := c.Delete(job); err != nil {
			return false, err
		}
	}
	return len(oldest) == most, nil
}

// expire deletes the jobs that finished longer ago than the retention, in short transactions.
func (j *Jobs) expire(ctx context.Context) error {
	const step = 200
	horizon := time.Now().Add(-j.config.Retention)
	tenants, err := j.config.Store.TenantsWithOldJobs(ctx, horizon)
	if err != nil {
		return err
	}
	for _, tenant := range tenants {
		for more := true; more; {
			err := j.config.Store.ChangeJobs(ctx, tenant, func(c *store.JobChange) (err error) {
				more, err = deleteOldest(c, step, func(job *store.Job) bool { return job.Due.Before(horizon) })
				return err
			})
			if err != nil {
				return err
			}
		}
	}
	return nil
}
