package telemetry

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/paddock-sandbox/paddock/server/internal/store"
)

// backlogCollector shows each tenant's unfinished jobs. They are the whole cluster's, so every node shows the same.
type backlogCollector struct {
	read        func(context.Context) ([]store.JobBacklog, error)
	count, late *prometheus.Desc
}

func newBacklogCollector(read func(context.Context) ([]store.JobBacklog, error)) *backlogCollector {
	tenant := []string{"tenant"}
	return &backlogCollector{
		read:  read,
		count: prometheus.NewDesc("paddock_jobs_unfinished", "Jobs that wait or run.", tenant, nil),
		late:  prometheus.NewDesc("paddock_jobs_late_seconds", "How long the oldest job has been due without starting.", tenant, nil),
	}
}

// Describe implements [prometheus.Collector].
func (c *backlogCollector) Describe(out chan<- *prometheus.Desc) {
	out <- c.count
	out <- c.late
}

// Collect implements [prometheus.Collector]. While the database is down it gives nothing.
func (c *backlogCollector) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	backlogs, err := c.read(ctx)
	if err != nil {
		return
	}
	for _, b := range backlogs {
		out <- prometheus.MustNewConstMetric(c.count, prometheus.GaugeValue, float64(b.Count), b.Tenant)
		out <- prometheus.MustNewConstMetric(c.late, prometheus.GaugeValue, max(time.Since(b.Due).Seconds(), 0), b.Tenant)
	}
}
