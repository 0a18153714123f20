package sandbox

import "github.com/paddock-sandbox/paddock/sandbox/internal/placement"

// Stats is the pool's state, for metrics.
type Stats struct {
	Workers, BusyWorkers, MaxWorkers, Waiting int
	BufferedBytes                             int64
}

// Stats returns the pool's state.
func (s *Sandbox) Stats() Stats {
	stats := Stats{BufferedBytes: int64(s.buffers.resource().Used)}
	s.pool.Inspect(func(books *placement.Books) {
		node := books.Snapshot("")
		stats.Workers, stats.MaxWorkers = int(node.Processes), int(node.Capacity.Workers)
		stats.BusyWorkers, stats.Waiting = books.Jobs()
	})
	return stats
}

// Resource is something that tenants share, and who holds it.
type Resource struct {
	// Name is, for the sandbox's own, "workers", "cores", or "memory" or "buffers", which are in bytes.
	Name           string
	Capacity, Used float64
	// Held has each tenant's part of Used.
	Held map[string]float64
	// Refused and Ended count the requests that were turned away and cut short for want of it.
	Refused, Ended int64
}

// Resources returns the state of all that tenants share.
func (s *Sandbox) Resources() (resources []Resource) {
	s.pool.Inspect(func(books *placement.Books) {
		capacity, holders := books.Snapshot("").Capacity, books.Holders()
		add := func(name placement.Resource, most int64, amount func(placement.Holdings) float64) {
			r := Resource{
				Name: string(name), Capacity: float64(most), Held: map[string]float64{},
				Refused: books.Refusals[name], Ended: books.Evictions[name],
			}
			for tenant, held := range holders {
				r.Held[tenant] = amount(held)
				r.Used += amount(held)
			}
			resources = append(resources, r)
		}
		add(placement.Workers, capacity.Workers, func(h placement.Holdings) float64 { return float64(h.Places) })
		add(placement.Memory, capacity.Bytes, func(h placement.Holdings) float64 { return float64(h.Bytes) })
		add(placement.Cores, capacity.Cores, func(h placement.Holdings) float64 { return float64(h.Demand) / float64(placement.Core) })
	})
	return append(resources, s.buffers.resource())
}
