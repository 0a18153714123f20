package breaker

import (
	"maps"
	"slices"
	"sync"
	"time"
)

// MostOpen is how many open breakers of its mounts open a tenant's.
const MostOpen = 8

// Shared is what nodes tell each other of one tenant's breakers.
type Shared struct {
	State
	// Mounts has the openings of its mounts' own.
	Mounts map[string]State `json:"mounts,omitempty"`
}

// With adds an opening of a mount's breaker, or for an empty name an opening or a reset of the tenant's.
// It leaves out the openings that are over by then.
func (s Shared) With(mount string, state State) Shared {
	mounts := maps.Collect(maps.All(s.Mounts))
	switch {
	case mount == "" && state.Time.After(s.Time):
		s.State = state
	case mount != "" && state.Time.After(mounts[mount].Time):
		mounts[mount] = state
	}
	maps.DeleteFunc(mounts, func(_ string, opening State) bool {
		wasReset := s.Cooldown == 0 && opening.Time.Before(s.Time)
		return wasReset || opening.CloseTime().Before(state.Time)
	})
	s.Mounts = mounts
	return s
}

// Panel is the breakers of one tenant's mounts. It is safe for concurrent use.
type Panel struct {
	config Config

	mu       sync.Mutex
	breakers map[string]*Breaker
}

// NewPanel returns a panel whose breakers are all closed.
func NewPanel(config Config) *Panel { return &Panel{config: config, breakers: map[string]*Breaker{}} }

// Of gives a mount's breaker, which has taken over what other nodes have shared.
func (p *Panel) Of(mount string, shared Shared) *Breaker {
	p.mu.Lock()
	defer p.mu.Unlock()
	b := p.breakers[mount]
	if b == nil {
		b = New(p.config)
		p.breakers[mount] = b
	}
	b.Adopt(shared.Mounts[mount])
	if shared.Cooldown == 0 {
		b.Adopt(shared.State) // a reset of the tenant's is one of all
	}
	return b
}

// Open names the mounts whose breakers are open.
func (p *Panel) Open(shared Shared) []string {
	p.mu.Lock()
	known := slices.AppendSeq(slices.Collect(maps.Keys(p.breakers)), maps.Keys(shared.Mounts))
	p.mu.Unlock()
	slices.Sort(known)
	return slices.DeleteFunc(slices.Compact(known), func(mount string) bool {
		_, open := p.Of(mount, shared).Open()
		return !open
	})
}

// Keep drops the breakers of the mounts that no longer exist, once they have closed.
func (p *Panel) Keep(exists func(mount string) bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	maps.DeleteFunc(p.breakers, func(mount string, b *Breaker) bool {
		state, _ := b.Open()
		return !exists(mount) && state.CloseTime().Before(time.Now())
	})
}
