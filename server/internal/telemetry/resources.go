package telemetry

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/paddock-sandbox/paddock/sandbox"
)

// resourceCollector shows which of the things that tenants share is short, and who holds it.
type resourceCollector struct {
	read                                 func() []sandbox.Resource
	capacity, used, held, refused, ended *prometheus.Desc
}

func newResourceCollector(read func() []sandbox.Resource) *resourceCollector {
	describe := func(name, help string, labels ...string) *prometheus.Desc {
		return prometheus.NewDesc("paddock_resource_"+name, help, append([]string{"resource"}, labels...), nil)
	}
	return &resourceCollector{
		read:     read,
		capacity: describe("capacity", "What the node has of a resource for its tenants."),
		used:     describe("used", "What all tenants hold of a resource."),
		held:     describe("held", "What a tenant holds of a resource.", "tenant"),
		refused:  describe("refusals_total", "Requests that were turned away for want of a resource."),
		ended:    describe("evictions_total", "Requests that were cut short to free a resource."),
	}
}

// Describe implements [prometheus.Collector].
func (c *resourceCollector) Describe(out chan<- *prometheus.Desc) {
	prometheus.DescribeByCollect(c, out)
	out <- c.held // It has no series while nothing is held.
}

// Collect implements [prometheus.Collector].
func (c *resourceCollector) Collect(out chan<- prometheus.Metric) {
	for _, r := range c.read() {
		out <- prometheus.MustNewConstMetric(c.capacity, prometheus.GaugeValue, r.Capacity, r.Name)
		out <- prometheus.MustNewConstMetric(c.used, prometheus.GaugeValue, r.Used, r.Name)
		out <- prometheus.MustNewConstMetric(c.refused, prometheus.CounterValue, float64(r.Refused), r.Name)
		out <- prometheus.MustNewConstMetric(c.ended, prometheus.CounterValue, float64(r.Ended), r.Name)
		for tenant, amount := range r.Held {
			// An operator's request holds buffers under whatever name it gives, which may be no label.
			held, err := prometheus.NewConstMetric(c.held, prometheus.GaugeValue, amount, r.Name, tenant)
			if err == nil {
				out <- held
			}
		}
	}
}
