package logs

import (
	"context"
	"errors"
	"math"
	"sync"
	"time"

	"github.com/paddock-sandbox/paddock/internal/share"
)

const (
	// assuredDiskBytes of a tenant's logs are never deleted for want of disk.
	assuredDiskBytes = 1 << 20
	// keptShare of its allowance is what a tenant is trimmed to, so that not every batch deletes.
	keptShare = 0.95
)

// sweeper deletes records: those that are too old, those of deleted tenants, and the oldest of a
// tenant that is past its quota or its share of the disk.
type sweeper struct {
	config Config
	wake   chan struct{}

	mu sync.Mutex
	// diskShares has the tenants that wrote past their share of the disk, and what that share was.
	diskShares map[int64]int64
}

func newSweeper(config Config) *sweeper {
	return &sweeper{config: config, wake: make(chan struct{}, 1), diskShares: map[int64]int64{}}
}

// check is told that a tenant has just written, and now has so many bytes of logs. Only a tenant that
// writes is held to its share of the disk, so that filling the disk with other things deletes nothing.
func (s *sweeper) check(tenant, bytes int64) {
	if t := s.config.Catalog.ByID(tenant); t == nil || bytes > int64(t.Quotas.GetStoredLogBytes()) {
		signal(s.wake)
	}
	room, known := s.config.Store.LogRoom()
	if !known {
		return
	}
	disk := share.Supply{Capacity: bytes + max(room, 0), Used: bytes, Assured: assuredDiskBytes}
	if most := disk.Most(bytes); bytes > most {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.diskShares[tenant] = most
		signal(s.wake)
	}
}

func (s *sweeper) run(ctx context.Context) {
	tick := time.Tick(min(max(s.config.Retention/10, time.Second), 10*time.Minute))
	byAge, failing := true, false
	for {
		var retry <-chan time.Time
		err := s.sweep(ctx, byAge)
		if err != nil {
			retry = time.After(retryInterval)
		}
		if err != nil && !failing && ctx.Err() == nil && s.config.Catalog.Up() {
			s.config.Logger.Warn("cannot expire logs", "error", errors.Unwrap(err))
		}
		failing = err != nil
		select {
		case <-ctx.Done():
			return
		case <-retry:
		case <-tick:
			byAge = true
		case <-s.wake:
			byAge = false
		}
	}
}

func (s *sweeper) sweep(ctx context.Context, byAge bool) error {
	s.mu.Lock()
	diskShares := s.diskShares
	s.diskShares = map[int64]int64{}
	s.mu.Unlock()

	usage, err := s.config.Store.LogUsage(ctx)
	if err != nil {
		return err
	}
	// In this order, a tenant that has logs and is not in the catalog is deleted, and not merely new.
	if err := s.config.Catalog.Sync(ctx); err != nil {
		return err
	}
	for id, bytes := range usage {
		before, most := int64(math.MaxInt64), int64(0)
		if t := s.config.Catalog.ByID(id); t != nil {
			before, most = s.config.horizon(), int64(t.Quotas.GetStoredLogBytes())
		}
		if diskShare, short := diskShares[id]; short {
			most = min(most, diskShare)
		}
		keep := int64(math.MaxInt64)
		if bytes > most || most == 0 {
			keep = int64(keptShare * float64(most))
		} else if !byAge {
			continue
		}
		if err := s.config.Store.TrimLogs(ctx, id, before, keep); err != nil {
			return err
		}
	}
	return s.config.Store.ShrinkLogs(ctx)
}
