package store

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/paddock-sandbox/paddock/gen/paddock/v1"
	"github.com/paddock-sandbox/paddock/sandbox"
	"github.com/paddock-sandbox/paddock/server/internal/pgtest"
	"github.com/paddock-sandbox/paddock/server/internal/trace"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

// onEach runs a test on both databases. open opens the same one each time.
func onEach(t *testing.T, test func(t *testing.T, open func() (*Store, error))) {
	t.Run("sqlite", func(t *testing.T) {
		dir := filepath.Join(t.TempDir(), "a folder?#%")
		require.NoError(t, os.Mkdir(dir, 0o700))
		test(t, func() (*Store, error) { return OpenSQLite(t.Context(), dir) })
	})
	t.Run("postgres", func(t *testing.T) {
		address := pgtest.Database(t)
		test(t, func() (*Store, error) { return OpenPostgres(t.Context(), address) })
	})
}

// withTenant runs a test on both databases, each with one tenant that has the mounts a and b.
func withTenant(t *testing.T, test func(t *testing.T, s *Store, tenant int64)) {
	onEach(t, func(t *testing.T, open func() (*Store, error)) {
		s, err := open()
		require.NoError(t, err)
		t.Cleanup(func() { require.NoError(t, s.Close()) })
		var id int64
		change(t, s, func(c *Change) {
			require.NoError(t, c.PutTenant(&pb.Tenant{Name: "acme"}))
			require.NoError(t, c.PutMount(&pb.Mount{Name: "a"}))
			require.NoError(t, c.PutMount(&pb.Mount{Name: "b"}))
			id = c.ID
		})
		test(t, s, id)
	})
}

func change(t *testing.T, s *Store, work func(*Change)) {
	require.NoError(t, s.Change(t.Context(), "acme", func(c *Change) error { work(c); return nil }))
}

func nothingKnown(int64) Decoded { return nil }

func TestOnlyWhatChangedIsDecodedAgain(t *testing.T) {
	withTenant(t, func(t *testing.T, s *Store, _ int64) {
		change(t, s, func(c *Change) {
			before, err := c.Load(nil)
			require.NoError(t, err)
			require.NoError(t, c.PutMount(&pb.Mount{Name: "b", Path: "/new"}))
			after, err := c.Load(before.Decoded)
			require.NoError(t, err)
			require.Len(t, after.Decoded, 2)
			for _, mount := range after.Mounts {
				assert.Equal(t, mount.Name == "a", slices.Contains(before.Mounts, mount))
				assert.Equal(t, mount.Name == "b", mount.Path == "/new")
			}
		})
	})
}

func TestChangesAreAllOrNothing(t *testing.T) {
	withTenant(t, func(t *testing.T, s *Store, tenant int64) {
		before, err := s.Changes(t.Context(), 0, nothingKnown)
		require.NoError(t, err)
		require.Len(t, before.Changed[0].Mounts, 2)

		refusal := sandbox.Failf(sandbox.CodeConflict, "no")
		require.Same(t, refusal, s.Change(t.Context(), "acme", func(c *Change) error {
			require.NoError(t, c.DeleteMount("a"))
			return refusal
		}))
		none, err := s.Changes(t.Context(), before.Revision, nothingKnown)
		require.NoError(t, err)
		assert.Nil(t, none)

		change(t, s, func(c *Change) { require.NoError(t, c.AddCode(&pb.Code{Ref: "code:h@1"}, []byte{0, 255})) })
		after, err := s.Changes(t.Context(), before.Revision, nothingKnown)
		require.NoError(t, err)
		assert.Len(t, after.Changed[0].Mounts, 2)
		bundle, err := s.Bundle(t.Context(), tenant, after.Changed[0].Code[0].Ref)
		require.NoError(t, err)
		assert.Equal(t, []byte{0, 255}, bundle)
	})
}

func TestDeletingATenantLeavesNoRow(t *testing.T) {
	withTenant(t, func(t *testing.T, s *Store, tenant int64) {
		change(t, s, func(c *Change) {
			require.NoError(t, c.AddCode(&pb.Code{Ref: "code:h@1"}, []byte("x")))
			require.NoError(t, c.AddToken(Token{Settings: &pb.Token{Id: "t"}, Hash: []byte("h")}))
			require.NoError(t, c.PutSecret(Secret{Name: "s", Sealed: []byte("x"), UpdateTime: time.Now()}))
		})
		require.NoError(t, s.State(tenant, "a", 1000).Put(t.Context(), "k", "v"))
		_, err := s.AppendLogs(t.Context(), lines(tenant, 4500), map[StatsKey]*Stats{{Tenant: tenant, Time: 10}: {Requests: 1}})
		require.NoError(t, err)

		change(t, s, func(c *Change) { require.NoError(t, c.DeleteTenant()) })
		require.NoError(t, s.TrimLogs(t.Context(), tenant, math.MaxInt64, math.MaxInt64))
		for tables, db := range map[string]database{"tenants code mounts tokens secrets state state_usage": s.main, "logs log_usage stats": s.logs} {
			for table := range strings.FieldsSeq(tables) {
				var rows int
				require.NoError(t, db.reader.QueryRow("SELECT count(*) FROM "+table).Scan(&rows))
				assert.Zero(t, rows, table)
			}
		}
	})
}

func TestStateKeepsAnyString(t *testing.T) {
	withTenant(t, func(t *testing.T, s *Store, tenant int64) {
		state, ctx := s.State(tenant, "a", 1<<20), t.Context()
		for _, text := range []string{"", "007", "a\x00b", "é", "a", "ab", "B"} {
			require.NoError(t, state.Put(ctx, text, text))
			value, err := state.Get(ctx, text)
			require.NoError(t, err)
			assert.Equal(t, &text, value)
		}
		other, err := s.State(tenant, "b", 1<<20).Get(ctx, "a")
		require.NoError(t, err)
		assert.Nil(t, other)

		all, _, err := state.List(ctx, "", "", 0)
		require.NoError(t, err)
		assert.Equal(t, []string{"", "007", "B", "a", "a\x00b", "ab", "é"}, all)
		first, cursor, err := state.List(ctx, "a", "", 2)
		require.NoError(t, err)
		rest, end, err := state.List(ctx, "a", cursor, 2)
		require.NoError(t, err)
		assert.Equal(t, []any{[]string{"a", "a\x00b"}, []string{"ab"}, ""}, []any{first, rest, end})
	})
}

func TestSwapLosesNoUpdate(t *testing.T) {
	withTenant(t, func(t *testing.T, s *Store, tenant int64) {
		state := s.State(tenant, "a", 1000)
		var writers sync.WaitGroup
		for range 10 {
			writers.Go(func() {
				for swapped := false; !swapped; {
					old, err := state.Get(t.Context(), "n")
					next := "x"
					if old != nil {
						next += *old
					}
					if err == nil {
						swapped, err = state.Swap(t.Context(), "n", old, &next)
					}
					if !assert.NoError(t, err) {
						return
					}
				}
			})
		}
		writers.Wait()
		value, err := state.Get(t.Context(), "n")
		require.NoError(t, err)
		assert.Len(t, *value, 10)
	})
}

func TestStateQuotaSpansMountsAndIsGivenBack(t *testing.T) {
	withTenant(t, func(t *testing.T, s *Store, tenant int64) {
		a, b, big := s.State(tenant, "a", 1000), s.State(tenant, "b", 1000), strings.Repeat("x", 600)
		require.NoError(t, a.Put(t.Context(), "k", big))
		require.NoError(t, a.Put(t.Context(), "k", big), "a replaced value is not counted twice")
		assert.Equal(t, "stored_state_bytes", sandbox.AsFailure(b.Put(t.Context(), "k", big)).Limit)
		assert.Equal(t, "state_key_bytes", sandbox.AsFailure(b.Put(t.Context(), big+big, "")).Limit)

		change(t, s, func(c *Change) { require.NoError(t, c.DeleteMount("a")) })
		require.NoError(t, b.Put(t.Context(), "k", big))
		assert.Equal(t, sandbox.CodeNotFound, sandbox.AsFailure(a.Put(t.Context(), "k", "")).Code)
		require.NoError(t, b.Delete(t.Context(), "k"))
		used, err := s.StateBytes(t.Context(), tenant)
		require.NoError(t, err)
		assert.Zero(t, used)
	})
}

func lines(tenant int64, count int) []Log {
	logs := make([]Log, count)
	for i := range logs {
		logs[i] = Log{Tenant: tenant, Time: int64(i + 1), Record: &pb.LogRecord{
			Severity: "info", Source: "console", Body: strconv.Itoa(i), TraceId: fmt.Sprintf("%032x", i), SpanId: fmt.Sprintf("f%015x", i),
		}}
	}
	return logs
}

func everything(tenant int64, filter *pb.GetLogsRequest) LogQuery {
	return LogQuery{Tenant: tenant, Filter: filter, Before: Position{Time: math.MaxInt64}, Limit: 10000, Bytes: 1 << 20, Newest: true}
}

func bodies(t *testing.T, s *Store, query LogQuery) (found []string) {
	page, err := s.Logs(t.Context(), query)
	require.NoError(t, err)
	for _, record := range page.Records {
		found = append(found, record.Body)
	}
	return found
}

func TestLogFilters(t *testing.T) {
	withTenant(t, func(t *testing.T, s *Store, tenant int64) {
		logs := lines(tenant, 5)
		logs[0].Record.Body, logs[0].Record.Severity = "100% Sure", "debug"
		logs[1].Record.Body, logs[1].Record.Service = "nul\x00", "orders"
		logs[2].Record.Severity, logs[2].Record.Source = "warn", "outbound"
		logs[3].Record.Severity, logs[3].Record.Problem = "error", &pb.Problem{Code: "not_found"}
		logs[4].Tenant++
		_, err := s.AppendLogs(t.Context(), logs, nil)
		require.NoError(t, err)
		for filter, want := range map[*pb.GetLogsRequest][]string{
			{}:                                {"100% Sure", "nul␀", "2", "3"},
			{Q: "% sURE"}:                     {"100% Sure"},
			{Q: "_"}:                          nil,
			{Service: "orders"}:               {"nul␀"},
			{Severity: "info"}:                {"nul␀", "2", "3"},
			{Severity: "warn"}:                {"2", "3"},
			{Source: "outbound"}:              {"2"},
			{Code: "not_found"}:               {"3"},
			{TraceId: logs[2].Record.TraceId}: {"2"},
			{SpanId: logs[3].Record.SpanId}:   {"3"},
			{TraceId: logs[4].Record.TraceId}: nil,
		} {
			assert.Equal(t, want, bodies(t, s, everything(tenant, filter)), "%v", filter)
		}
	})
}

func TestTrimTakesTheOldestOfOneTenant(t *testing.T) {
	withTenant(t, func(t *testing.T, s *Store, tenant int64) {
		usage, err := s.AppendLogs(t.Context(), append(lines(tenant, 10), lines(tenant+1, 10)...), nil)
		require.NoError(t, err)
		require.NoError(t, s.TrimLogs(t.Context(), tenant, 3, math.MaxInt64))
		assert.Len(t, bodies(t, s, everything(tenant, nil)), 8)
		require.NoError(t, s.TrimLogs(t.Context(), tenant, 0, usage[tenant]*3/10))
		assert.Equal(t, []string{"7", "8", "9"}, bodies(t, s, everything(tenant, nil)))
		assert.Len(t, bodies(t, s, everything(tenant+1, nil)), 10)
		left, err := s.LogBytes(t.Context(), tenant)
		require.NoError(t, err)
		assert.Equal(t, usage[tenant]*3/10, left)
	})
}

func TestStatsAddUpAcrossBatches(t *testing.T) {
	withTenant(t, func(t *testing.T, s *Store, tenant int64) {
		for _, peak := range []float64{7, 5} {
			_, err := s.AppendLogs(t.Context(), nil, map[StatsKey]*Stats{
				{Tenant: tenant, Time: 100, Service: "a"}:                    {Requests: 2, WallMs: peak},
				{Tenant: tenant, Time: 110, Service: "b", Code: "not_found"}: {Requests: 1},
			})
			require.NoError(t, err)
		}
		buckets, err := s.Stats(t.Context(), StatsQuery{Tenant: tenant, Start: 80, Seconds: 20, Count: 2})
		require.NoError(t, err)
		assert.Equal(t, []float64{0, 6, 2, 7}, []float64{buckets[0].Requests, buckets[1].Requests, buckets[1].Failures["not_found"], buckets[1].Peak.WallClockMs})
		buckets, err = s.Stats(t.Context(), StatsQuery{Tenant: tenant, Service: "a", Start: 100, Seconds: 20, Count: 1})
		require.NoError(t, err)
		assert.EqualValues(t, 4, buckets[0].Requests)
	})
}

func TestANewerFormatIsRefusedByName(t *testing.T) {
	onEach(t, func(t *testing.T, open func() (*Store, error)) {
		s, err := open()
		require.NoError(t, err)
		_, err = s.main.writer.Exec(`INSERT INTO format (version_id, is_applied) VALUES (99, true)`)
		require.NoError(t, err)
		require.NoError(t, s.Close())
		_, err = open()
		assert.ErrorContains(t, err, "a newer release of Paddock wrote it: it has format 99")
	})
}

func TestNodesThatStartTogetherMigrateSafely(t *testing.T) {
	address := pgtest.Database(t)
	var nodes sync.WaitGroup
	for range 6 {
		nodes.Go(func() {
			if s, err := OpenPostgres(t.Context(), address); assert.NoError(t, err) {
				assert.NoError(t, s.Close())
			}
		})
	}
	nodes.Wait()
}

// BenchmarkLogsByTrace shows that a lookup does not slow as the log grows.
func BenchmarkLogsByTrace(b *testing.B) {
	s, err := OpenSQLite(b.Context(), b.TempDir())
	require.NoError(b, err)
	b.Cleanup(func() { require.NoError(b, s.Close()) })
	stored, batch := 0, lines(1, 10000)
	for _, size := range []int{500_000, 5_000_000} {
		for stored < size {
			for i := range batch {
				stored++
				batch[i].Time, batch[i].Record.TraceId = int64(stored), fmt.Sprintf("%032x", stored)
			}
			_, err := s.AppendLogs(b.Context(), batch, nil)
			require.NoError(b, err)
		}
		b.Run(strconv.Itoa(size), func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				page, err := s.Logs(b.Context(), everything(1, &pb.GetLogsRequest{TraceId: fmt.Sprintf("%032x", 1+i*7919%size)}))
				require.NoError(b, err)
				require.Len(b, page.Records, 1)
			}
		})
	}
}

// BenchmarkAppendLogs gives the cost of one closing record, in a batch.
func BenchmarkAppendLogs(b *testing.B) {
	s, err := OpenSQLite(b.Context(), b.TempDir())
	require.NoError(b, err)
	b.Cleanup(func() { require.NoError(b, s.Close()) })
	batch := lines(1<<46, 600)
	for i := range batch {
		r := batch[i].Record
		r.Source, r.Ref, r.Usage = "invocation", "code:h@"+r.TraceId, &pb.Usage{WallClockMs: 0.1, CpuMs: 0.1, MemoryBytes: 1e5}
	}
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		l := &batch[i%len(batch)]
		if l.Time, l.Record.TraceId = time.Now().UnixNano(), trace.Continue("").ID; i%len(batch) == 0 {
			_, err := s.AppendLogs(b.Context(), batch, nil)
			require.NoError(b, err)
		}
	}
}
