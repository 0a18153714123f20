// Package share is the one rule for all that tenants share: workers, memory, buffered bytes, the
// log's queue and tails. It knows nothing of what is being shared, and never waits.
//
// A tenant may hold at most three times what stays free. Alone it gets three quarters, and any
// number of greedy tenants leave a remainder. Network switches share their buffers this way
// (Choudhury and Hahne's dynamic threshold).
package share

// multiple is how many times the free remainder one tenant may hold.
const multiple = 3

// Supply is the state of one resource.
type Supply struct {
	Capacity, Used int64
	// Assured is so little that a tenant may hold it for as long as there is any room at all.
	Assured int64
}

// Most is the most that a tenant which has held now may come to hold, if no other tenant changes.
func (s Supply) Most(held int64) int64 {
	withinReach := max(s.Capacity-s.Used+held, 0)
	byRule := withinReach * multiple / (multiple + 1)
	return max(byRule, min(s.Assured, withinReach))
}

// Allows says whether a tenant that has held may take more.
func (s Supply) Allows(held, more int64) bool { return held+more <= s.Most(held) }

// Yields says whether a tenant that has held must give some back to one that needs needed in all.
// The rule alone cannot help a late tenant when the early ones took their fill of an empty node, and
// keep it. The margin keeps two tenants from taking the same room from each other in turns.
func Yields(held, needed int64) bool { return held >= 2*needed }
