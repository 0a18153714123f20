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

	pb "github.com/paddock-sandbox/paddock/gen/paddock/v1"
	"github.com/paddock-sandbox/paddock/sandbox"
	"github.com/paddock-sandbox/paddock/server/internal/catalog"
	"github.com/paddock-sandbox/paddock/server/internal/problem"
)

// program returns a target's code, compiled. Only its first use on a node reads the store.
func (d *Dispatcher) program(ctx context.Context, target Target) (*sandbox.Program, error) {
	t, code := target.Tenant, target.code
	if code == nil {
		return nil, t.NoVersion(target.ref)
	}
	key := programKey{t.ID, code.Ref}
	if program := d.programs.get(key); program != nil {
		return program, nil
	}
	// Others may be waiting for the same program, so it is loaded even if this caller goes.
	loaded := d.programs.loading.DoChan(fmt.Sprint(key), func() (any, error) {
		if program := d.programs.get(key); program != nil {
			return program, nil
		}
		return d.load(context.WithoutCancel(ctx), t, code)
	})
	select {
	case <-ctx.Done():
		return nil, problem.CallerGone(ctx)
	case result := <-loaded:
		if result.Err != nil {
			return nil, new(*sandbox.AsFailure(result.Err)) // each waiter gets a failure of its own
		}
		return result.Val.(*sandbox.Program), nil
	}
}

func (d *Dispatcher) load(ctx context.Context, t *catalog.Tenant, code *pb.Code) (*sandbox.Program, error) {
	if err := d.config.Features.check(code.Engine); err != nil {
		return nil, err
	}
	bundle, err := d.config.Store.Bundle(ctx, t.ID, code.Ref)
	if err != nil {
		return nil, err
	}
	if bundle == nil {
		return nil, catalog.NoCode(code.Ref)
	}
	program, err := d.compile(ctx, t, code, bundle)
	if err == nil {
		d.programs.put(programKey{t.ID, code.Ref}, program)
	}
	return program, err
}

func (d *Dispatcher) compile(ctx context.Context, t *catalog.Tenant, code *pb.Code, bundle []byte) (*sandbox.Program, error) {
	return d.config.Sandbox.Compile(ctx, sandbox.Source{
		Tenant: t.Name, TenantID: t.ID, Engine: sandbox.Engine(code.Engine), Filename: code.Filename, Bytes: bundle,
	})
}

type programKey struct {
	tenant int64
	ref    string
}

type cachedProgram struct {
	program *sandbox.Program
	size    int64
	used    atomic.Int64
}

// programCache keeps compiled code up to a size. When it is full, the tenant that has the most in it
// loses what it used least lately, so that no tenant can push another's code out.
type programCache struct {
	loading singleflight.Group

	mu          sync.RWMutex
	programs    map[programKey]*cachedProgram
	byTenant    map[int64]int64
	bytes, most int64
}

func newProgramCache(most int64) *programCache {
	return &programCache{programs: map[programKey]*cachedProgram{}, byTenant: map[int64]int64{}, most: most}
}

func (c *programCache) get(key programKey) *sandbox.Program {
	c.mu.RLock()
	defer c.mu.RUnlock()
	cached := c.programs[key]
	if cached == nil {
		return nil
	}
	cached.used.Store(time.Now().UnixNano())
	return cached.program
}

func (c *programCache) put(key programKey, program *sandbox.Program) {
	const overhead = 1 << 10
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.programs[key] != nil {
		return // workers have the one that is here loaded
	}
	cached := &cachedProgram{program: program, size: overhead + program.Size()}
	cached.used.Store(time.Now().UnixNano())
	// Room is made first, so that even a program larger than the cache is compiled only once.
	for len(c.programs) > 0 && c.bytes+cached.size > c.most {
		c.remove(slices.MinFunc(slices.Collect(maps.Keys(c.programs)), func(a, b programKey) int {
			fullestTenant := cmp.Compare(c.byTenant[b.tenant], c.byTenant[a.tenant])
			return cmp.Or(fullestTenant, cmp.Compare(c.programs[a].used.Load(), c.programs[b].used.Load()))
		}))
	}
	c.programs[key] = cached
	c.bytes += cached.size
	c.byTenant[key.tenant] += cached.size
}

func (c *programCache) remove(key programKey) {
	size := c.programs[key].size
	delete(c.programs, key)
	c.bytes -= size
	c.byTenant[key.tenant] -= size
	if c.byTenant[key.tenant] == 0 {
		delete(c.byTenant, key.tenant)
	}
}

func (c *programCache) forget(tenant int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for key := range c.programs {
		if key.tenant == tenant {
			c.remove(key)
		}
	}
}

func (c *programCache) size() int64 {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.bytes
}
