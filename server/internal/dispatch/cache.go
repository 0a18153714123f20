package dispatch

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/paddock-sandbox/paddock/sandbox"
	"github.com/paddock-sandbox/paddock/server/internal/problem"
)

type sized interface{ Size() int64 }

type cacheKey struct {
	tenant int64
	// name is a ref, or stands for a library.
	name string
}

type cached[V sized] struct {
	value V
	size  int64
	used  atomic.Int64
}

// cache keeps compiled code up to a size. When it is full, the tenant that has the most in it
// loses what it used least lately, so that no tenant can push another's code out.
type cache[V sized] struct {
	loading singleflight.Group

	mu          sync.RWMutex
	entries     map[cacheKey]*cached[V]
	byTenant    map[int64]int64
	bytes, most int64
}

func newCache[V sized](most int64) *cache[V] {
	return &cache[V]{entries: map[cacheKey]*cached[V]{}, byTenant: map[int64]int64{}, most: most}
}

func (c *cache[V]) get(key cacheKey) (value V, found bool) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	entry := c.entries[key]
	if entry == nil {
		return value, false
	}
	entry.used.Store(time.Now().UnixNano())
	return entry.value, true
}

// obtain makes a value that is not here, once for all who want it. It goes on if this caller goes, for the others.
func (c *cache[V]) obtain(ctx context.Context, key cacheKey, build func(context.Context) (V, error)) (none V, err error) {
	if value, found := c.get(key); found {
		return value, nil
	}
	built := c.loading.DoChan(fmt.Sprint(key), func() (any, error) {
		if value, found := c.get(key); found {
			return value, nil
		}
		value, err := build(context.WithoutCancel(ctx))
		if err == nil {
			c.put(key, value)
		}
		return value, err
	})
	select {
	case <-ctx.Done():
		return none, problem.CallerGone(ctx)
	case result := <-built:
		if result.Err != nil {
			return none, new(*sandbox.AsFailure(result.Err)) // each waiter gets a failure of its own
		}
		return result.Val.(V), nil
	}
}

func (c *cache[V]) put(key cacheKey, value V) {
	const overhead = 1 << 10
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries[key] != nil {
		return // workers have the one that is here loaded
	}
	entry := &cached[V]{value: value, size: overhead + value.Size()}
	entry.used.Store(time.Now().UnixNano())
	// Room is made first, so that even a program larger than the cache is compiled only once.
	for len(c.entries) > 0 && c.bytes+entry.size > c.most {
		c.remove(slices.MinFunc(slices.Collect(maps.Keys(c.entries)), func(a, b cacheKey) int {
			fullestTenant := cmp.Compare(c.byTenant[b.tenant], c.byTenant[a.tenant])
			return cmp.Or(fullestTenant, cmp.Compare(c.entries[a].used.Load(), c.entries[b].used.Load()))
		}))
	}
	c.entries[key] = entry
	c.bytes += entry.size
	c.byTenant[key.tenant] += entry.size
}

func (c *cache[V]) remove(key cacheKey) {
	size := c.entries[key].size
	delete(c.entries, key)
	c.bytes -= size
	c.byTenant[key.tenant] -= size
	if c.byTenant[key.tenant] == 0 {
		delete(c.byTenant, key.tenant)
	}
}

func (c *cache[V]) forget(tenant int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for key := range c.entries {
		if key.tenant == tenant {
			c.remove(key)
		}
	}
}

func (c *cache[V]) size() int64 {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.bytes
}
