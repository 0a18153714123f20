package telemetry

import "github.com/prometheus/client_golang/prometheus"

// WatchShares adds two gauges for something that tenants share: NAME, which says how much each
// tenant holds, and NAME_max. read is called at each scrape.
func (m *Metrics) WatchShares(name, what string, read func() (capacity int64, byTenant map[string]int64)) {
	m.registry.MustRegister(shares{
		held:     prometheus.NewDesc("paddock_"+name, what+", by tenant.", []string{"tenant"}, nil),
		capacity: prometheus.NewDesc("paddock_"+name+"_max", what+": the node's capacity.", nil, nil),
		read:     read,
	})
}

// shares is a [prometheus.Collector]. A tenant that holds nothing has no series.
type shares struct {
	held, capacity *prometheus.Desc
	read           func() (int64, map[string]int64)
}

func (s shares) Describe(to chan<- *prometheus.Desc) {
	to <- s.held
	to <- s.capacity
}

func (s shares) Collect(to chan<- prometheus.Metric) {
	capacity, byTenant := s.read()
	to <- prometheus.MustNewConstMetric(s.capacity, prometheus.GaugeValue, float64(capacity))
	for tenant, held := range byTenant {
		to <- prometheus.MustNewConstMetric(s.held, prometheus.GaugeValue, float64(held), tenant)
	}
}

// WatchLogRoom adds a gauge of the disk that is left for logs, if its size is known.
func (m *Metrics) WatchLogRoom(read func() (bytes int64, known bool)) {
	if _, known := read(); !known {
		return
	}
	options := prometheus.GaugeOpts{Name: "log_disk_room_bytes", Help: "Disk that logs may still take. Below 0 they are not stored."}
	m.factory.NewGaugeFunc(options, func() float64 {
		bytes, _ := read()
		return float64(bytes)
	})
}
