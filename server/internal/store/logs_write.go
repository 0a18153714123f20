package store

import (
	"context"
	"database/sql"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/protobuf/proto"

	pb "github.com/paddock-sandbox/paddock/gen/paddock/v1"
	"github.com/paddock-sandbox/paddock/internal/severity"
)

// Log is a record on its way into the store.
type Log struct {
	Tenant int64
	// Time is in Unix nanoseconds, and stands for the record's own.
	Time   int64
	Record *pb.LogRecord
}

// rowOverhead is what a row and its index entries take beside their text, roughly.
const rowOverhead = 100

// logRow is a record as the table has it.
type logRow struct {
	tenant, time, span, size, severity int64
	source, service, code, body        string
	trace, rest                        []byte
}

func newLogRow(l Log) (logRow, error) {
	r := l.Record
	rest, err := proto.MarshalOptions{}.MarshalAppend([]byte{}, &pb.LogRecord{
		Ref: r.Ref, Status: r.Status, Usage: r.Usage, Limits: r.Limits, Problem: r.Problem, ParentSpanId: r.ParentSpanId, Outbound: r.Outbound,
	})
	if err != nil {
		return logRow{}, fmt.Errorf("%w: %w", errCorrupt, err)
	}
	return logRow{
		tenant: l.Tenant, time: l.Time, span: spanKey(r.SpanId), trace: traceKey(r.TraceId),
		size:     int64(rowOverhead + len(r.Service) + len(r.Body) + len(rest)),
		severity: int64(severity.Rank(r.Severity)),
		source:   r.Source, service: r.Service, code: r.Problem.GetCode(), body: asText(r.Body), rest: rest,
	}, nil
}

// asText replaces what PostgreSQL's text cannot hold.
func asText(s string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(s, "\uFFFD"), "\x00", "␀")
}

// spanKey and traceKey take ids that the server has made or validated.
func spanKey(id string) int64 {
	n, _ := strconv.ParseUint(id, 16, 64)
	return int64(n)
}

func traceKey(id string) []byte {
	key, _ := hex.DecodeString(id)
	return key
}

// AppendLogs stores records and adds to the stats, all or nothing. It returns how many bytes of
// logs each of their tenants then has.
func (s *Store) AppendLogs(ctx context.Context, logs []Log, stats map[StatsKey]*Stats) (map[int64]int64, error) {
	rows, usage := make([]logRow, len(logs)), map[int64]int64{}
	for i, l := range logs {
		var err error
		if rows[i], err = newLogRow(l); err != nil {
			return nil, explain(ctx, err)
		}
		usage[l.Tenant] += rows[i].size
	}
	for key := range stats {
		usage[key.Tenant] += 0
	}
	return usage, s.logs.write(ctx, func(q session) error {
		// Each tenant's row of log_usage is its lock. Nodes take them in one order, and so cannot deadlock.
		for _, tenant := range slices.Sorted(maps.Keys(usage)) {
			var total int64
			err := q.row(`INSERT INTO log_usage VALUES ($1, $2)
				ON CONFLICT (tenant) DO UPDATE SET bytes = log_usage.bytes + excluded.bytes RETURNING bytes`, tenant, usage[tenant]).Scan(&total)
			if err != nil {
				return err
			}
			usage[tenant] = total
		}
		insert := insertValues
		if s.Shared() {
			insert = insertArrays
		}
		if err := insert(q, rows); err != nil {
			return err
		}
		return addStats(q, stats)
	})
}

// Both inserts skip a row that is there already, as after a commit whose answer was lost.
func insertValues(q session, rows []logRow) error {
	// Within one statement SQLite keeps its place at the end of each tree. Longer ones gain no more.
	const perStatement = 16
	const row = `, (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`
	var statement *sql.Stmt // closed by the end of the transaction
	var args []any
	for chunk := range slices.Chunk(rows, perStatement) {
		var err error
		if statement == nil || len(chunk) < perStatement {
			if statement, err = q.db.PrepareContext(q.ctx, `INSERT OR IGNORE INTO logs VALUES`+strings.Repeat(row, len(chunk))[1:]); err != nil {
				return err
			}
		}
		args = args[:0]
		for _, r := range chunk {
			args = append(args, r.tenant, r.time, r.span, r.trace, r.size, r.severity, r.source, r.service, r.code, r.body, r.rest)
		}
		// No context: the driver would start a goroutine for each statement to watch it.
		if _, err := statement.Exec(args...); err != nil {
			return err
		}
	}
	return nil
}

func insertArrays(q session, rows []logRow) error {
	var tenant, time, span, size, severity []int64
	var source, service, code, body []string
	var trace, rest [][]byte
	for _, r := range rows {
		tenant, time, span = append(tenant, r.tenant), append(time, r.time), append(span, r.span)
		size, severity = append(size, r.size), append(severity, r.severity)
		source, service, code, body = append(source, r.source), append(service, r.service), append(code, r.code), append(body, r.body)
		trace, rest = append(trace, r.trace), append(rest, r.rest)
	}
	return q.exec(`INSERT INTO logs SELECT * FROM unnest($1::bigint[], $2::bigint[], $3::bigint[], $4::bytea[], $5::bigint[],
		$6::bigint[], $7::text[], $8::text[], $9::text[], $10::text[], $11::bytea[]) ON CONFLICT DO NOTHING`,
		tenant, time, span, trace, size, severity, source, service, code, body, rest)
}

// LogUsage returns the bytes of logs of each tenant that has any logs or stats, deleted tenants included.
func (s *Store) LogUsage(ctx context.Context) (map[int64]int64, error) {
	usage := map[int64]int64{}
	return usage, s.logs.read(ctx, func(q session) error {
		return q.each(`SELECT tenant, bytes FROM log_usage`, nil, func(rows *sql.Rows) error {
			var tenant, bytes int64
			err := rows.Scan(&tenant, &bytes)
			usage[tenant] = bytes
			return err
		})
	})
}

// LogBytes is how much of its quota a tenant's logs take.
func (s *Store) LogBytes(ctx context.Context, tenant int64) (bytes int64, err error) {
	err = s.logs.read(ctx, func(q session) error {
		return optional(q.row(`SELECT bytes FROM log_usage WHERE tenant = $1`, tenant).Scan(&bytes))
	})
	return bytes, err
}

// TrimLogs deletes a tenant's records and stats from before a time in Unix nanoseconds, and then
// its oldest records until they take at most keep bytes. It works in short transactions, so that
// new records need not wait.
func (s *Store) TrimLogs(ctx context.Context, tenant, before, keep int64) error {
	for more := true; more; {
		err := s.logs.write(ctx, func(q session) (err error) {
			more, err = trimOnce(q, tenant, before, keep)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func trimOnce(q session, tenant, before, keep int64) (more bool, err error) {
	const step = 2000
	var bytes, lastTime, lastSpan int64
	err = q.row(`UPDATE log_usage SET bytes = bytes WHERE tenant = $1 RETURNING bytes`, tenant).Scan(&bytes)
	if err != nil {
		return false, optional(err)
	}
	doomed, emptied := 0, true
	err = q.each(`SELECT time, span, size FROM logs WHERE tenant = $1 ORDER BY time, span LIMIT $2`, []any{tenant, step + 1},
		func(rows *sql.Rows) error {
			var time, span, size int64
			if err := rows.Scan(&time, &span, &size); err != nil {
				return err
			}
			if doomed == step || time >= before && bytes <= keep {
				emptied = false
				return errEnough
			}
			doomed, bytes, lastTime, lastSpan = doomed+1, bytes-size, time, span
			return nil
		})
	if err != nil {
		return false, err
	}
	if emptied {
		bytes = 0
	}
	if err := q.exec(`DELETE FROM logs WHERE tenant = $1 AND (time, span) <= ($2, $3)`, tenant, lastTime, lastSpan); err != nil {
		return false, err
	}
	if err := q.exec(`DELETE FROM stats WHERE tenant = $1 AND time < $2`, tenant, before/1e9-StatsSeconds); err != nil {
		return false, err
	}
	if err := q.exec(`UPDATE log_usage SET bytes = $1 WHERE tenant = $2`, bytes, tenant); err != nil {
		return false, err
	}
	return doomed == step, q.exec(`DELETE FROM log_usage WHERE tenant = $1 AND bytes = 0 AND NOT EXISTS (SELECT 1 FROM stats WHERE tenant = $1)`, tenant)
}
