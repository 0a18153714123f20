package logs

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/paddock-sandbox/paddock/gen/paddock/v1"
	"github.com/paddock-sandbox/paddock/sandbox"
	"github.com/paddock-sandbox/paddock/server/internal/problem"
	"github.com/paddock-sandbox/paddock/server/internal/store"
)

const (
	defaultPageSize = 100
	maxPageBytes    = 32 << 20

	maxTails     = 32
	tailPageSize = 1000
	// tailPageBytes keeps a message under the 4 MiB that gRPC clients take by default.
	tailPageBytes = 3 << 20
	tailInterval  = 100 * time.Millisecond
	tailHeartbeat = 15 * time.Second
	// sharedTailLag is how long other nodes get to store a record before a tail moves past its time.
	sharedTailLag = 700 * time.Millisecond

	defaultBuckets = 60
	maxBuckets     = 1000
)

// at is the position between the records before a time and those from it on.
func at(nanos int64) store.Position { return store.Position{Time: nanos, Span: math.MinInt64} }

// nanos is a timestamp in Unix nanoseconds, clamped to what they can hold.
func nanos(t *timestamppb.Timestamp) int64 { return int64(t.AsTime().Sub(time.Unix(0, 0))) }

// catchUp stores this node's records before a read. If the store refuses them, as on a full disk,
// what it has is still worth reading.
func (l *Log) catchUp(ctx context.Context) { _, _ = l.Flush(ctx) }

// Page gives the newest records that match.
func (l *Log) Page(ctx context.Context, tenant int64, request *pb.GetLogsRequest) (*pb.GetLogsResponse, error) {
	query := store.LogQuery{
		Tenant: tenant, Filter: request, Newest: true, Limit: int(cmp.Or(request.PageSize, defaultPageSize)), Bytes: maxPageBytes,
		After: at(max(l.horizon(), nanos(request.Since))), Before: at(math.MaxInt64),
	}
	if request.Until != nil {
		query.Before = at(nanos(request.Until))
	}
	if request.PageToken != "" {
		var edge store.Position
		if _, err := fmt.Sscanf(request.PageToken+"\n", "%x.%x\n", &edge.Time, &edge.Span); err != nil {
			return nil, sandbox.Failf(sandbox.CodeBadRequest, "pageToken is not a nextPageToken of GetLogs")
		}
		if edge.Time < query.Before.Time {
			query.Before = edge
		}
	}
	l.catchUp(ctx)
	page, err := l.config.Store.Logs(ctx, query)
	response := &pb.GetLogsResponse{Records: page.Records}
	if page.More {
		response.NextPageToken = fmt.Sprintf("%x.%x", page.Edge.Time, page.Edge.Span)
	}
	return response, err
}

// Tail follows the log until ctx ends, or send or allowed fails. It sends an empty batch at the start
// and in long silences, and asks allowed before each look at the store.
func (l *Log) Tail(ctx context.Context, tenant int64, request *pb.TailLogsRequest, allowed func() error, send func([]*pb.LogRecord) error) error {
	defer l.countTail(tenant, -1)
	if open := l.countTail(tenant, 1); open > maxTails {
		return problem.WithHint(sandbox.Exceeded("log_tails", int64(open), maxTails, "the tenant has too many tails open on this node"), "Close one.")
	}
	cursor, backlog, err := l.startTail(ctx, tenant, request)
	if err == nil {
		err = send(backlog)
	}
	for sent := time.Now(); err == nil; {
		if err := allowed(); err != nil {
			return err
		}
		var page store.LogPage
		if page, cursor, err = l.after(ctx, tenant, request, cursor); err != nil {
			return err
		}
		if len(page.Records) > 0 || time.Since(sent) > tailHeartbeat {
			sent, err = time.Now(), send(page.Records)
		}
		if !page.More && !sleep(ctx, tailInterval) {
			return nil
		}
	}
	return err
}

func (l *Log) countTail(tenant int64, change int) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.tails[tenant] += change; l.tails[tenant] == 0 {
		delete(l.tails, tenant)
	}
	return l.tails[tenant]
}

// settled is the position up to which every node's records are stored.
func (l *Log) settled(ctx context.Context) (store.Position, error) {
	mark, err := l.Flush(ctx)
	if l.config.Store.Shared() {
		mark -= sharedTailLag.Nanoseconds()
	}
	return at(mark), err
}

func (l *Log) startTail(ctx context.Context, tenant int64, request *pb.TailLogsRequest) (store.Position, []*pb.LogRecord, error) {
	if request.Since != nil {
		return at(max(l.horizon(), nanos(request.Since))), nil, nil
	}
	if request.Backlog == 0 {
		mark, err := l.Flush(ctx)
		return at(mark), nil, err
	}
	end, err := l.settled(ctx)
	if err != nil {
		return end, nil, err
	}
	page, err := l.config.Store.Logs(ctx, store.LogQuery{
		Tenant: tenant, Filter: request, After: at(l.horizon()), Before: end, Newest: true, Limit: int(request.Backlog), Bytes: tailPageBytes,
	})
	return end, page.Records, err
}

// after gives the records that follow a cursor, and the next cursor.
func (l *Log) after(ctx context.Context, tenant int64, filter store.LogFilter, cursor store.Position) (store.LogPage, store.Position, error) {
	end, err := l.settled(ctx)
	if err != nil || end.Time <= cursor.Time {
		return store.LogPage{}, cursor, err
	}
	page, err := l.config.Store.Logs(ctx, store.LogQuery{
		Tenant: tenant, Filter: filter, After: cursor, Before: end, Limit: tailPageSize, Bytes: tailPageBytes,
	})
	if page.More {
		end = page.Edge
	}
	return page, end, err
}

// Stats counts a tenant's invocations over time.
func (l *Log) Stats(ctx context.Context, tenant int64, request *pb.GetStatsRequest) (*pb.GetStatsResponse, error) {
	until := time.Now().Unix() + 1
	if request.Until != nil {
		until = nanos(request.Until) / 1e9
	}
	since := until - 3600
	if request.Since != nil {
		since = max(0, nanos(request.Since)/1e9)
	}
	if since >= until {
		return nil, problem.Invalid("since", "must be before until")
	}
	ceil := func(a, b int64) int64 { return (a + b - 1) / b }
	seconds := ceil(cmp.Or(int64(request.BucketSeconds), ceil(until-since, defaultBuckets)), store.StatsSeconds) * store.StatsSeconds
	if ceil(until-since, seconds) > maxBuckets {
		return nil, problem.Invalid("bucketSeconds", "gives more than %d buckets: make it at least %d", maxBuckets, ceil(until-since, maxBuckets))
	}
	start := since - since%seconds
	l.catchUp(ctx)
	buckets, err := l.config.Store.Stats(ctx, store.StatsQuery{
		Tenant: tenant, Service: request.Service, Start: start, Seconds: seconds, Count: ceil(until-start, seconds),
	})
	return &pb.GetStatsResponse{Buckets: buckets, BucketSeconds: uint32(seconds)}, err
}
