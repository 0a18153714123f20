// Package logs takes tenants' log records off the request's path, writes them to the store in
// batches, expires them, and reads them back. It does not know what makes a record.
package logs

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	pb "github.com/paddock-sandbox/paddock/gen/paddock/v1"
	"github.com/paddock-sandbox/paddock/sandbox"
	"github.com/paddock-sandbox/paddock/server/internal/catalog"
	"github.com/paddock-sandbox/paddock/server/internal/problem"
	"github.com/paddock-sandbox/paddock/server/internal/store"
	"github.com/paddock-sandbox/paddock/server/internal/trace"
)

// The sources of records.
const (
	SourceConsole    = "console"
	SourceOutbound   = "outbound"
	SourceLimit      = "limit"
	SourceInvocation = "invocation"
)

const (
	flushInterval = 100 * time.Millisecond
	retryInterval = time.Second

	// What may wait in memory for the store. Past the node's bound a tenant still gets a little, so
	// that the floods of others cannot silence it; and closing records get room beyond lines.
	maxTenantBytes    = 16 << 20
	maxNodeBytes      = 128 << 20
	assuredBytes      = 256 << 10
	closingExtraBytes = 4 << 20
	recordOverhead    = 300
)

// Config is what a [Log] is made from.
type Config struct {
	Store     *store.Store
	Catalog   *catalog.Catalog
	Retention time.Duration
	Logger    *slog.Logger
}

// Log is the log of all tenants. It is safe for concurrent use.
type Log struct {
	config Config
	// wake says that records are waiting, and sweep that a tenant was deleted.
	wake, sweep chan struct{}
	lost        atomic.Int64
	// flushing is held by the one goroutine that writes a batch.
	flushing chan struct{}
	failing  bool

	mu    sync.Mutex
	batch batch
	// clock is the time of the last record, so that no two have the same.
	clock int64
	// waiting counts the bytes of each tenant's records that are not stored yet.
	waiting      map[int64]int
	waitingTotal int
	dropped      map[int64]int
	tails        map[int64]int
}

type batch struct {
	logs  []store.Log
	stats map[store.StatsKey]*store.Stats
}

// New returns a log. [Log.Run] must be running for it to write without being asked.
func New(config Config) *Log {
	return &Log{
		config: config, wake: make(chan struct{}, 1), sweep: make(chan struct{}, 1), flushing: make(chan struct{}, 1),
		waiting: map[int64]int{}, dropped: map[int64]int{}, tails: map[int64]int{},
	}
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

func sizeOf(r *pb.LogRecord) int {
	return recordOverhead + len(r.Body) + len(r.Problem.GetDetail()) + len(r.Problem.GetHint()) + 100*len(r.Problem.GetStack())
}

// Append stamps a record with the time, and queues it. It never blocks: if too much is waiting, the
// record is dropped and counted. The record must not be changed afterwards.
func (l *Log) Append(tenant int64, record *pb.LogRecord) {
	size := sizeOf(record)
	l.mu.Lock()
	defer l.mu.Unlock()
	room := maxTenantBytes
	if l.waitingTotal > maxNodeBytes {
		room = assuredBytes
	} else if record.Source == SourceInvocation {
		room += closingExtraBytes
	}
	if l.waiting[tenant]+size > room {
		l.dropped[tenant]++
		l.lost.Add(1)
		return
	}
	l.queue(tenant, record, size)
}

func (l *Log) queue(tenant int64, record *pb.LogRecord, size int) {
	l.waiting[tenant] += size
	l.waitingTotal += size
	if l.batch.logs = append(l.batch.logs, store.Log{Tenant: tenant, Time: l.tick(), Record: record}); len(l.batch.logs) == 1 {
		signal(l.wake)
	}
}

func (l *Log) tick() int64 {
	l.clock = max(l.clock+1, time.Now().UnixNano())
	return l.clock
}

// Count adds an invocation to the stats by its closing record, whether or not that is kept.
func (l *Log) Count(tenant int64, closing *pb.LogRecord) {
	now, u := time.Now().Unix(), closing.Usage
	key := store.StatsKey{Tenant: tenant, Time: now - now%store.StatsSeconds, Service: closing.Service, Code: closing.Problem.GetCode()}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.addStats(key, store.Stats{
		Requests: 1, TotalWallMs: u.GetWallClockMs(),
		WallMs: u.GetWallClockMs(), CPUMs: u.GetCpuMs(), MemoryBytes: u.GetMemoryBytes(), OutboundCalls: u.GetOutboundCalls(),
	})
}

func (l *Log) addStats(key store.StatsKey, stats store.Stats) {
	if l.batch.stats == nil {
		l.batch.stats = map[store.StatsKey]*store.Stats{}
		signal(l.wake)
	}
	sum := l.batch.stats[key]
	if sum == nil {
		sum = &store.Stats{}
		l.batch.stats[key] = sum
	}
	sum.Add(stats)
}

// Lost counts the records that were dropped since the start.
func (l *Log) Lost() int64 { return l.lost.Load() }

// Run writes and expires records until ctx ends. Call [Log.Close] afterwards for the last ones.
func (l *Log) Run(ctx context.Context) {
	var expiring sync.WaitGroup
	defer expiring.Wait()
	expiring.Go(func() { l.expire(ctx) })
	for pause := flushInterval; ; {
		select {
		case <-ctx.Done():
			return
		case <-l.wake:
		}
		if !sleep(ctx, pause) {
			return
		}
		pause = flushInterval
		if _, err := l.Flush(ctx); err != nil {
			pause = retryInterval
		}
	}
}

// Close stores the last records, and gives up on them when ctx ends.
func (l *Log) Close(ctx context.Context) error {
	if _, err := l.Flush(ctx); err != nil {
		return fmt.Errorf("the last log records are lost: %w", err)
	}
	return nil
}

func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

// Flush stores what is waiting. It returns a time in Unix nanoseconds before which every record
// of this node is stored, and after which all others will be.
func (l *Log) Flush(ctx context.Context) (int64, error) {
	select {
	case l.flushing <- struct{}{}:
		defer func() { <-l.flushing }()
	case <-ctx.Done():
		return 0, problem.CallerGone(ctx)
	}
	b, mark := l.take()
	if len(b.logs) == 0 && len(b.stats) == 0 {
		return mark, nil
	}
	// The batch is everyone's, so one reader who hangs up must not cancel it.
	ctx = context.WithoutCancel(ctx)
	usage, err := l.config.Store.AppendLogs(ctx, b.logs, b.stats)
	l.settle(b, err)
	if err != nil {
		return 0, err
	}
	for id, bytes := range usage {
		if t := l.config.Catalog.ByID(id); t == nil || bytes > int64(t.Quotas.GetStoredLogBytes()) {
			signal(l.sweep)
		}
	}
	return mark, nil
}

func (l *Log) take() (batch, int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.failing {
		for tenant, count := range l.dropped {
			notice := &pb.LogRecord{
				Severity: string(sandbox.SeverityWarn), Source: SourceLimit, TraceId: trace.Continue("").ID, SpanId: trace.NewSpanID(),
				Body: fmt.Sprintf("%d log records were lost: they came faster than the database took them", count),
			}
			l.queue(tenant, notice, sizeOf(notice))
		}
		clear(l.dropped)
	}
	b := l.batch
	l.batch = batch{logs: make([]store.Log, 0, min(len(b.logs), 1024))}
	return b, l.tick()
}

// settle puts a batch back if the store may take it later, and else frees its room.
func (l *Log) settle(b batch, err error) {
	if err != nil && !l.failing {
		l.config.Logger.Error("cannot store logs", "error", errors.Unwrap(err))
	}
	l.failing = err != nil
	l.mu.Lock()
	defer l.mu.Unlock()
	if err != nil && sandbox.AsFailure(err).Code == sandbox.CodeUnavailable {
		l.batch.logs = append(b.logs, l.batch.logs...)
		for key, stats := range b.stats {
			l.addStats(key, *stats)
		}
		signal(l.wake)
		return
	}
	if err != nil {
		l.lost.Add(int64(len(b.logs)))
	}
	for _, entry := range b.logs {
		size := sizeOf(entry.Record)
		l.waitingTotal -= size
		if l.waiting[entry.Tenant] -= size; l.waiting[entry.Tenant] == 0 {
			delete(l.waiting, entry.Tenant)
		}
	}
	if len(l.dropped) > 0 {
		signal(l.wake)
	}
}
