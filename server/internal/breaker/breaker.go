// Package breaker decides when a tenant's breaches have earned it a pause. It does not know what
// a breach is, nor how nodes tell each other.
package breaker

import (
	"slices"
	"sync"
	"time"
)

// Config is the operator's policy.
type Config struct {
	// Threshold breaches within Window, or in a row, open the breaker. Zero turns it off.
	Threshold int
	Window    time.Duration
	// Cooldown is how long it first stays open.
	Cooldown time.Duration
}

const (
	maxCooldown = time.Minute
	// keptBreaches bounds the breaches that an open breaker names.
	keptBreaches = 3
)

// Breach is an invocation that ended on a limit.
type Breach struct {
	Service string `json:"service"`
	Limit   string `json:"limit"`
	TraceID string `json:"traceId"`
}

// State is the last opening or reset. Nodes share it through the store.
type State struct {
	Time time.Time `json:"time"`
	// Cooldown is zero for a reset.
	Cooldown time.Duration `json:"cooldown"`
	// Count is the breaches that opened it, and Breaches the latest of them.
	Count    int      `json:"count"`
	Breaches []Breach `json:"breaches"`
}

// CloseTime is when the breaker lets invocations through again.
func (s State) CloseTime() time.Time { return s.Time.Add(s.Cooldown) }

// Breaker is one tenant's. It is safe for concurrent use.
type Breaker struct {
	config Config

	mu    sync.Mutex
	state State
	// probation is set from an opening until the next success. One breach in that time opens the breaker again.
	probation bool
	inARow    int
	times     []time.Time
	latest    []Breach
}

// New returns a closed breaker.
func New(config Config) *Breaker { return &Breaker{config: config} }

// Threshold is how many breaches open the breaker.
func (b *Breaker) Threshold() int { return b.config.Threshold }

// Open says whether invocations are refused, and why.
func (b *Breaker) Open() (State, bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.state, b.open()
}

func (b *Breaker) open() bool { return b.probation && time.Now().Before(b.state.CloseTime()) }

// Succeed counts an answer from a handler.
func (b *Breaker) Succeed() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.open() {
		b.probation, b.inARow = false, 0
	}
}

// Breach counts a breach of an invocation that began at start, and says whether it opened the breaker.
func (b *Breaker) Breach(breach Breach, start time.Time) (State, bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	// A breach does not count if its invocation began before the last opening or reset.
	if b.config.Threshold == 0 || start.Before(b.state.Time) {
		return State{}, false
	}
	now := time.Now()
	b.inARow++
	b.times = last(append(b.times, now), b.config.Threshold)
	b.latest = last(append(b.latest, breach), keptBreaches)

	cooldown, count := b.config.Cooldown, b.config.Threshold
	switch {
	case b.probation:
		cooldown, count = max(cooldown, min(2*b.state.Cooldown, maxCooldown)), b.state.Count+1
	case b.inARow >= b.config.Threshold:
	case len(b.times) == b.config.Threshold && now.Sub(b.times[0]) <= b.config.Window:
	default:
		return State{}, false
	}
	b.enter(State{Time: now, Cooldown: cooldown, Count: count, Breaches: slices.Clone(b.latest)})
	return b.state, true
}

// Adopt takes over a state from the store, unless the breaker has a later one.
func (b *Breaker) Adopt(state State) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.config.Threshold > 0 && state.Time.After(b.state.Time) {
		b.enter(state)
		// An opening that is over, as after a restart, may since have been followed by successes.
		b.probation = b.open()
	}
}

func (b *Breaker) enter(state State) {
	b.state, b.probation = state, state.Cooldown > 0
	b.inARow, b.times, b.latest = 0, nil, nil
}

func last[T any](all []T, n int) []T { return all[max(0, len(all)-n):] }
