package sandbox

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
)

// LimitOpenSockets is the limit of a [Failure] for one socket too many.
const LimitOpenSockets = "open_sockets"

const (
	maxInvocationSockets = 32
	// maxInstanceSockets keeps a read and a write of each within what one run may have pending.
	maxInstanceSockets = 100
	maxTenantSockets   = 256
	// socketBytes is what a socket may hold: a read, a write and the records of TLS. It is charged to the tenant's
	// share of the node's buffers, which so bounds the sockets of all tenants together.
	socketBytes = 192 << 10
)

var errSocketClosed = errors.New("the socket is closed")

// socketTable has the open sockets of an invocation or of a shared instance, by the numbers that the worker has chosen.
type socketTable struct {
	sandbox *Sandbox
	tenant  string
	// instance is the zero value for an invocation's own.
	instance instanceKey

	mu       sync.Mutex
	sockets  map[uint32]*socket
	isClosed bool
}

// keepSockets gives a session those of its shared instance, and needs the lease's lock. They stay with the worker
// between leases, as the instance does, until the worker is given another to share.
func (l *lease) keepSockets(s *session) {
	if !l.shared {
		return
	}
	instance := instanceKey{program: s.inv.Program.id, version: s.inv.ReuseKey}
	table, _ := l.worker.Kept.(*socketTable)
	if table == nil || table.instance != instance {
		table.Close()
		table = &socketTable{sandbox: s.sandbox, tenant: s.inv.Program.tenant, instance: instance}
		l.worker.Kept = table
	}
	s.sharedSockets = table
}

func (t *socketTable) isShared() bool { return t.instance != instanceKey{} }

// reserve makes room for a socket that is about to be dialled, in place of any with the same number.
func (t *socketTable) reserve(number uint32, peer string) (*socket, error) {
	k := &socket{table: t, number: number, peer: peer, hold: t.sandbox.NewHold(t.tenant)}
	t.close(number)
	if err := t.sandbox.sockets.take(t.tenant); err != nil {
		return nil, err
	}
	err := k.hold.Grow(socketBytes)
	if err == nil {
		err = t.add(k)
	}
	if err != nil {
		k.close()
		return nil, err
	}
	return k, nil
}

func (t *socketTable) add(k *socket) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	most, whose := maxInvocationSockets, "the invocation"
	if t.isShared() {
		most, whose = maxInstanceSockets, "the shared instance"
	}
	switch {
	case t.isClosed || t.sockets[k.number] != nil:
		return errSocketClosed
	case len(t.sockets) >= most:
		return tooManySockets(whose, most, "Close each socket that is done with, or share a few through a pool.")
	case t.sockets == nil:
		t.sockets = map[uint32]*socket{}
	}
	t.sockets[k.number] = k
	return nil
}

func tooManySockets(whose string, most int, hint string) *Failure {
	f := Exceeded(LimitOpenSockets, int64(most+1), int64(most), fmt.Sprintf("%s has %d sockets open", whose, most))
	f.Hint = hint
	return f
}

func (t *socketTable) find(number uint32) *socket {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.sockets[number]
}

func (t *socketTable) close(number uint32) {
	if k := t.find(number); k != nil {
		k.close()
	}
}

// release gives back the room of a socket that has closed.
func (t *socketTable) release(k *socket) {
	t.mu.Lock()
	if t.sockets[k.number] == k {
		delete(t.sockets, k.number)
	}
	t.mu.Unlock()
	k.hold.Release()
	t.sandbox.sockets.give(t.tenant)
}

// Close closes every socket, and refuses new ones. t may be nil.
func (t *socketTable) Close() {
	if t == nil {
		return
	}
	t.mu.Lock()
	t.isClosed = true
	open := slices.Collect(maps.Values(t.sockets))
	t.mu.Unlock()
	for _, k := range open {
		k.close()
	}
}

// socketCounts has the number of each tenant's open sockets.
type socketCounts struct {
	mu       sync.Mutex
	byTenant map[string]int
}

func (c *socketCounts) take(tenant string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byTenant[tenant] >= maxTenantSockets {
		return tooManySockets("on this node, the tenant", maxTenantSockets,
			"Send fewer requests at once, or set instanceConcurrency on the mount and keep a pool of connections in its module.")
	}
	if c.byTenant == nil {
		c.byTenant = map[string]int{}
	}
	c.byTenant[tenant]++
	return nil
}

func (c *socketCounts) give(tenant string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.byTenant[tenant]--
	if c.byTenant[tenant] == 0 {
		delete(c.byTenant, tenant)
	}
}
