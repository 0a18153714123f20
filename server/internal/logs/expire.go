package logs

import (
	"context"
	"errors"
	"math"
	"time"
)

// Forget has a deleted tenant's records removed soon.
func (l *Log) Forget() { signal(l.sweep) }

// expire deletes old records now and then, and those over a quota as soon as it is told of them.
func (l *Log) expire(ctx context.Context) {
	tick := time.Tick(min(max(l.config.Retention/10, time.Second), 10*time.Minute))
	for byAge := true; ; {
		if err := l.sweepOnce(ctx, byAge); err != nil && ctx.Err() == nil && l.config.Catalog.Up() {
			l.config.Logger.Warn("cannot expire logs", "error", errors.Unwrap(err))
		}
		select {
		case <-ctx.Done():
			return
		case <-tick:
			byAge = true
		case <-l.sweep:
			byAge = false
		}
	}
}

func (l *Log) sweepOnce(ctx context.Context, byAge bool) error {
	usage, err := l.config.Store.LogUsage(ctx)
	if err != nil {
		return err
	}
	// In this order, a tenant that has logs and is not in the catalog is deleted, and not merely new.
	if err := l.config.Catalog.Sync(ctx); err != nil {
		return err
	}
	for id, bytes := range usage {
		before, keep := l.horizon(), int64(math.MaxInt64)
		switch t := l.config.Catalog.ByID(id); {
		case t == nil:
			before = math.MaxInt64
		case bytes > int64(t.Quotas.GetStoredLogBytes()):
			keep = int64(t.Quotas.GetStoredLogBytes() * 0.95) // leaves room, so that not every batch deletes
		case !byAge:
			continue
		}
		if err := l.config.Store.TrimLogs(ctx, id, before, keep); err != nil {
			return err
		}
	}
	return nil
}

// horizon is the time, in Unix nanoseconds, before which records have expired.
func (l *Log) horizon() int64 { return time.Now().Add(-l.config.Retention).UnixNano() }
