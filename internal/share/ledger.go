package share

import "maps"

// Ledger keeps the account of one resource under the rule. It is not safe for concurrent use.
type Ledger[Tenant comparable] struct {
	supply Supply
	held   map[Tenant]int64
}

// NewLedger returns an empty ledger. The arguments are as in [Supply].
func NewLedger[Tenant comparable](capacity, assured int64) *Ledger[Tenant] {
	return &Ledger[Tenant]{supply: Supply{Capacity: capacity, Assured: assured}, held: map[Tenant]int64{}}
}

// Take adds to what a tenant holds if the rule allows it, and says whether it did.
func (l *Ledger[Tenant]) Take(tenant Tenant, amount int64) bool {
	if !l.supply.Allows(l.held[tenant], amount) {
		return false
	}
	l.add(tenant, amount)
	return true
}

// Give returns what was taken.
func (l *Ledger[Tenant]) Give(tenant Tenant, amount int64) { l.add(tenant, -amount) }

func (l *Ledger[Tenant]) add(tenant Tenant, amount int64) {
	l.supply.Used += amount
	l.held[tenant] += amount
	if l.held[tenant] == 0 {
		delete(l.held, tenant)
	}
}

// Supply is the resource's state.
func (l *Ledger[Tenant]) Supply() Supply { return l.supply }

// Held is what a tenant holds.
func (l *Ledger[Tenant]) Held(tenant Tenant) int64 { return l.held[tenant] }

// Holders is a copy of what each tenant holds.
func (l *Ledger[Tenant]) Holders() map[Tenant]int64 { return maps.Clone(l.held) }

// Yielder finds the tenant that must give way so that needy may take more: the one that holds the
// most, if that is clearly more than needy would. There is none for a tenant that is greedy itself.
func (l *Ledger[Tenant]) Yielder(needy Tenant, more int64) (greediest Tenant, found bool) {
	var most int64
	for tenant, held := range l.held {
		if held > most {
			greediest, most = tenant, held
		}
	}
	return greediest, Yields(most, l.held[needy]+more)
}
