package dispatch

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/paddock-sandbox/paddock/sandbox"
	"github.com/paddock-sandbox/paddock/server/internal/breaker"
	"github.com/paddock-sandbox/paddock/server/internal/catalog"
	"github.com/paddock-sandbox/paddock/server/internal/egress"
	"github.com/paddock-sandbox/paddock/server/internal/limits"
	"github.com/paddock-sandbox/paddock/server/internal/problem"
)

const (
	// Refusals cost a caller nothing, so only this many of a tenant's are logged.
	refusalsPerSecond = 5
	refusalBurst      = 100

	maxDeploys    = 2
	maxDeployWait = 30 * time.Second

	busyRetryAfter = 250 * time.Millisecond
)

// tenantState is what one node keeps for a tenant across its revisions.
type tenantState struct {
	breaker  *breaker.Breaker
	refusals *rate.Limiter
	deploys  chan struct{}

	mu      sync.Mutex
	running int
	byMount map[string]int
	egress  *egress.Client
}

func (d *Dispatcher) stateOf(t *catalog.Tenant) *tenantState {
	found, ok := d.tenants.Load(t.ID)
	if !ok {
		found, _ = d.tenants.LoadOrStore(t.ID, &tenantState{
			breaker:  breaker.New(d.config.Breaker),
			refusals: rate.NewLimiter(refusalsPerSecond, refusalBurst),
			deploys:  make(chan struct{}, maxDeploys),
			byMount:  map[string]int{},
		})
	}
	state := found.(*tenantState)
	state.breaker.Adopt(t.Breaker)
	return state
}

// enter counts an invocation against the concurrency of its tenant and its mount.
func (s *tenantState) enter(t *catalog.Tenant, mount *catalog.Mount) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if most := int(t.Limits.GetConcurrency()); s.running >= most {
		return busy("the tenant", s.running, most, "ask the operator to raise the tenant's limit")
	}
	name := mount.Settings.Name
	if most := int(mount.Limits.GetConcurrency()); s.byMount[name] >= most {
		return busy(fmt.Sprintf("mount %q", name), s.byMount[name], most, "raise the mount's limits.concurrency")
	}
	s.running++
	s.byMount[name]++
	return nil
}

func (s *tenantState) leave(mount *catalog.Mount) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.running--
	name := mount.Settings.Name
	if s.byMount[name]--; s.byMount[name] == 0 {
		delete(s.byMount, name)
	}
}

func busy(who string, running, most int, fix string) error {
	f := sandbox.Exceeded(limits.Concurrency, int64(running+1), int64(most), fmt.Sprintf("%s has %d invocations in flight", who, running))
	f.RetryAfter = busyRetryAfter
	return problem.WithHint(f, "Try again, send fewer at once, or %s.", fix)
}

// deploying runs work as one of the tenant's few deploys and trial runs.
func (s *tenantState) deploying(ctx context.Context, work func() error) error {
	select {
	case s.deploys <- struct{}{}:
		defer func() { <-s.deploys }()
		return work()
	case <-ctx.Done():
		return problem.CallerGone(ctx)
	case <-time.After(maxDeployWait):
		f := sandbox.Exceeded(limits.Concurrency, maxDeploys+1, maxDeploys, fmt.Sprintf("waited %s for the tenant's other deploys", maxDeployWait))
		f.RetryAfter = time.Second
		return problem.WithHint(f, "Deploy one bundle after another.")
	}
}

// client returns the tenant's pool of connections, which lasts as long as its guard.
func (s *tenantState) client(guard egress.Guard) *egress.Client {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.egress != nil && !slices.Equal(s.egress.Guard, guard) {
		s.egress.Close()
		s.egress = nil
	}
	if s.egress == nil {
		s.egress = egress.NewClient(guard)
	}
	return s.egress
}

func (s *tenantState) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.egress != nil {
		s.egress.Close()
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
