package sandbox

import (
	"fmt"
	"sync"
	"time"
)

// buffers is the node's account of the bodies that it holds whole.
type buffers struct {
	mu          sync.Mutex
	most, total int64
	byTenant    map[string]int64
}

func (b *buffers) inUse() int64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.total
}

// Hold is a share of [Config.MaxBufferedBytes], for bodies that are held whole in this process.
// One tenant's holds together get three quarters of it at most.
type Hold struct {
	buffers *buffers
	tenant  string
	bytes   int64
}

// NewHold returns an empty hold on a tenant's account.
func (s *Sandbox) NewHold(tenant string) *Hold { return &Hold{buffers: &s.buffers, tenant: tenant} }

// Grow adds n bytes to the hold, or fails with LimitNodeCapacity.
func (h *Hold) Grow(n int64) error {
	if n <= 0 {
		return nil
	}
	b := h.buffers
	b.mu.Lock()
	defer b.mu.Unlock()
	whose, wanted, most := "this tenant", b.byTenant[h.tenant]+n, b.most-b.most/4
	if wanted <= most {
		whose, wanted, most = "all tenants", b.total+n, b.most
	}
	if wanted > most {
		f := Exceeded(LimitNodeCapacity, wanted, most, fmt.Sprintf("this node would hold %d bytes of bodies for %s", wanted, whose))
		f.Hint, f.RetryAfter = "Send fewer large bodies at once.", time.Second
		return f
	}
	h.bytes += n
	b.total += n
	b.byTenant[h.tenant] += n
	return nil
}

// Release gives back all that the hold has.
func (h *Hold) Release() {
	b := h.buffers
	b.mu.Lock()
	defer b.mu.Unlock()
	if h.bytes == 0 {
		return
	}
	b.total -= h.bytes
	if b.byTenant[h.tenant] -= h.bytes; b.byTenant[h.tenant] == 0 {
		delete(b.byTenant, h.tenant)
	}
	h.bytes = 0
}
