package dispatch

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/paddock-sandbox/paddock/sandbox"
	"github.com/paddock-sandbox/paddock/server/internal/breaker"
	"github.com/paddock-sandbox/paddock/server/internal/catalog"
	"github.com/paddock-sandbox/paddock/server/internal/limits"
	"github.com/paddock-sandbox/paddock/server/internal/problem"
)

// judge tells the breaker how a handler ended. One runaway is one breach, however many callers it
// takes with it, and only the answer to the outermost is a success.
func (r *run) judge(err error) {
	f, _ := errors.AsType[*sandbox.Failure](err)
	switch {
	case r.calleeBreached.Load():
	case f != nil && f.Blame == sandbox.BlameCode:
		for caller := r.in.Caller.handler; caller != nil; caller = caller.in.Caller.handler {
			caller.calleeBreached.Store(true)
		}
		breach := breaker.Breach{Service: r.mount.Settings.Name, Limit: f.Limit, TraceID: r.in.Trace.ID}
		state, opened := r.state.breaker.Breach(breach, r.start)
		if opened {
			r.d.announce(r.tenant, state)
		}
	case err == nil && !r.in.Caller.isHandler():
		r.state.breaker.Succeed()
	}
}

func (s *tenantState) checkBreaker() error {
	state, open := s.breaker.Open()
	if !open {
		return nil
	}
	left := max(time.Until(state.CloseTime()), time.Millisecond)
	f := sandbox.Exceeded(limits.Breaker, int64(state.Count), int64(s.breaker.Threshold()),
		fmt.Sprintf("the tenant's handlers keep breaching their limits, and are paused for another %s", left.Round(time.Millisecond)))
	f.RetryAfter = left
	causes := make([]string, len(state.Breaches))
	for i, b := range state.Breaches {
		causes[i] = fmt.Sprintf("%q passed %s in trace %s", b.Service, b.Limit, b.TraceID)
	}
	return problem.WithHint(f, "It opened after: %s. Deploy a fix or roll back: both work while it is open.", strings.Join(causes, "; "))
}

// announce tells the operator and the other nodes that a breaker has opened.
func (d *Dispatcher) announce(t *catalog.Tenant, state breaker.State) {
	d.config.Metrics.BreakerOpened(t.Name)
	d.config.Logger.Warn("breaker opened", "tenant", t.Name, "for", state.Cooldown)
	d.announcing.Go(func() {
		ctx, cancel := context.WithTimeout(context.Background(), min(state.Cooldown, 5*time.Second))
		defer cancel()
		if err := d.config.Catalog.PutBreaker(ctx, t, state); err != nil {
			d.config.Logger.Warn("cannot store an opened breaker", "tenant", t.Name, "error", err)
		}
	})
}

// Breaker says whether a tenant's breaker is open, and why.
func (d *Dispatcher) Breaker(t *catalog.Tenant) (breaker.State, bool) {
	return d.stateOf(t).breaker.Open()
}

// ResetBreaker closes a tenant's breaker on every node.
func (d *Dispatcher) ResetBreaker(ctx context.Context, t *catalog.Tenant) error {
	reset := breaker.State{Time: time.Now()}
	if err := d.config.Catalog.PutBreaker(ctx, t, reset); err != nil {
		return err
	}
	d.stateOf(t).breaker.Adopt(reset)
	return nil
}
