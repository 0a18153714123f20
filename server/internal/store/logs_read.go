package store

import (
	"context"
	"database/sql"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/paddock-sandbox/paddock/gen/paddock/v1"
	"github.com/paddock-sandbox/paddock/internal/severity"
)

// LogFilter is the filters that GetLogs and TailLogs share. An empty one matches all.
type LogFilter interface {
	GetTraceId() string
	GetSpanId() string
	GetSeverity() string
	GetService() string
	GetSource() string
	GetCode() string
	GetQ() string
}

// Position is a place in the order of a tenant's records.
type Position struct{ Time, Span int64 }

// LogQuery asks for the records strictly between two positions.
type LogQuery struct {
	Tenant        int64
	Filter        LogFilter
	After, Before Position
	// Newest takes the page from the end of the range instead of its start.
	Newest bool
	// A page ends at Limit records, or before the one that would take it past Bytes.
	Limit int
	Bytes int64
}

// LogPage is records in time order.
type LogPage struct {
	Records []*pb.LogRecord
	// More says that the range goes on beyond Edge, the position of the last record taken.
	More bool
	Edge Position
}

// Logs finds a page of records.
func (s *Store) Logs(ctx context.Context, query LogQuery) (LogPage, error) {
	var page LogPage
	text, args := s.logSQL(query)
	bytes := int64(0)
	err := s.searchLogs(ctx, query.Tenant, func(q session) error {
		return q.each(text, args, func(rows *sql.Rows) error {
			var r logRow
			if err := rows.Scan(&r.time, &r.span, &r.trace, &r.size, &r.severity, &r.source, &r.service, &r.body, &r.rest); err != nil {
				return err
			}
			if bytes += r.size; len(page.Records) == query.Limit || bytes > query.Bytes && len(page.Records) > 0 {
				page.More = true
				return errEnough
			}
			record, err := r.record()
			page.Records, page.Edge = append(page.Records, record), Position{r.time, r.span}
			return err
		})
	})
	if query.Newest {
		slices.Reverse(page.Records)
	}
	return page, err
}

func (s *Store) searchLogs(ctx context.Context, tenant int64, work func(session) error) error {
	return s.logSearches.take(ctx, tenant, func() error { return s.logs.read(ctx, work) })
}

func (r *logRow) record() (*pb.LogRecord, error) {
	record := &pb.LogRecord{}
	if err := proto.Unmarshal(r.rest, record); err != nil {
		return nil, fmt.Errorf("%w: %w", errCorrupt, err)
	}
	record.Time = timestamppb.New(time.Unix(0, r.time))
	record.TraceId, record.SpanId = hex.EncodeToString(r.trace), fmt.Sprintf("%016x", uint64(r.span))
	record.Severity, record.Source, record.Service, record.Body = severity.All[r.severity], r.source, r.service, r.body
	return record, nil
}

func (s *Store) logSQL(query LogQuery) (string, []any) {
	args := []any{query.Tenant, query.After.Time, query.After.Span, query.Before.Time, query.Before.Span, query.Limit + 1}
	where := `tenant = $1 AND (time, span) > ($2, $3) AND (time, span) < ($4, $5)`
	and := func(wanted, condition string, value any) {
		if wanted != "" {
			args = append(args, value)
			where += " AND " + fmt.Sprintf(condition, len(args))
		}
	}
	f := query.Filter
	floor := severity.Rank(f.GetSeverity())
	pattern := "%" + strings.NewReplacer(`\`, `\\`, `%`, `\%`, `_`, `\_`).Replace(asText(f.GetQ())) + "%"
	and(f.GetTraceId(), `trace = $%d`, traceKey(f.GetTraceId()))
	and(f.GetSpanId(), `span = $%d`, spanKey(f.GetSpanId()))
	and(f.GetSeverity(), `severity >= $%d`, floor)
	and(f.GetService(), `service = $%d`, f.GetService())
	and(f.GetSource(), `source = $%d`, f.GetSource())
	and(f.GetCode(), `code = $%d`, f.GetCode())
	if s.Shared() {
		and(f.GetQ(), `body ILIKE $%d`, pattern)
	} else {
		and(f.GetQ(), `body LIKE $%d ESCAPE '\'`, pattern)
	}

	index := ""
	if f.GetTraceId() != "" {
		index = "logs_by_trace"
	} else if floor >= severity.Rank(severity.Warn) || f.GetCode() != "" {
		index, where = "logs_of_trouble", where+" AND severity >= 2" // a partial index needs its condition verbatim
	}
	table := "logs"
	if index != "" && !s.Shared() {
		table += " INDEXED BY " + index // SQLite has no statistics to choose by
	}
	order := "time, span"
	if query.Newest {
		order = "time DESC, span DESC"
	}
	return `SELECT time, span, trace, size, severity, source, service, body, rest FROM ` + table +
		` WHERE ` + where + ` ORDER BY ` + order + ` LIMIT $6`, args
}
