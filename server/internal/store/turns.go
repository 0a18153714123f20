package store

import (
	"context"
	"sync"
)

// turns bounds the connections of a pool that one tenant may use or wait for, so that another's
// query never queues behind a flood.
type turns struct {
	each int

	mu     sync.Mutex
	queues map[int64]*queue
}

type queue struct {
	taken chan struct{}
	users int
}

func newTurns(each int) *turns { return &turns{each: each, queues: map[int64]*queue{}} }

// take runs work in one of the tenant's turns.
func (t *turns) take(ctx context.Context, tenant int64, work func() error) error {
	q := t.count(tenant, 1)
	defer t.count(tenant, -1)
	waiting, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	select {
	case q.taken <- struct{}{}:
		defer func() { <-q.taken }()
		return work()
	case <-waiting.Done():
		return explain(ctx, waiting.Err())
	}
}

func (t *turns) count(tenant int64, change int) *queue {
	t.mu.Lock()
	defer t.mu.Unlock()
	q := t.queues[tenant]
	if q == nil {
		q = &queue{taken: make(chan struct{}, t.each)}
		t.queues[tenant] = q
	}
	q.users += change
	if q.users == 0 {
		delete(t.queues, tenant)
	}
	return q
}
