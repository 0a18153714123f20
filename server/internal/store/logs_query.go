package store

import (
	"fmt"
	"slices"
	"strings"

	"github.com/paddock-sandbox/paddock/internal/severity"
)

// selection is the part of a query on the logs from FROM to ORDER BY.
type selection struct {
	table, where, order string
	args                []any
}

func (s *selection) String() string { return s.table + " WHERE " + s.where + " ORDER BY " + s.order }

// and adds a condition on one value, unless the filter that it stands for is empty.
func (s *selection) and(filter, condition string, value any) {
	if filter != "" {
		s.args = append(s.args, value)
		s.where += " AND " + fmt.Sprintf(condition, len(s.args))
	}
}

// candidates selects the rows of the range that the best index leads to.
func (q LogQuery) candidates(postgres bool) *selection {
	s := &selection{
		table: "logs", where: `tenant = $1 AND (time, span) > ($2, $3) AND (time, span) < ($4, $5)`, order: "time, span",
		args: []any{q.Tenant, q.After.Time, q.After.Span, q.Before.Time, q.Before.Span},
	}
	if q.Newest {
		s.order = "time DESC, span DESC"
	}
	index := ""
	if f := q.Filter; f.GetTraceId() != "" && q.traceEnd() == "" {
		index = "logs_by_trace"
		s.and(f.GetTraceId(), `trace = $%d`, traceKey(f.GetTraceId()))
	} else if severity.Rank(f.GetSeverity()) >= severity.Rank(severity.Warn) || f.GetCode() != "" {
		index = "logs_of_trouble"
		s.where += " AND severity >= 2" // a partial index needs its condition verbatim
	}
	if index != "" && !postgres {
		s.table += " INDEXED BY " + index // SQLite has no statistics to choose by
	}
	return s
}

// traceEnd is the filter's trace id if that is only its last 8 digits, to which no index leads.
func (q LogQuery) traceEnd() string {
	if id := q.Filter.GetTraceId(); len(id) == 8 {
		return id
	}
	return ""
}

// sifts says whether the filter may turn down some of the candidates.
func (q LogQuery) sifts() bool {
	f := q.Filter
	return q.traceEnd()+f.GetSpanId()+f.GetSeverity()+f.GetService()+f.GetSource()+f.GetCode()+f.GetQ() != ""
}

// matching is the query for a page of matches, and one more.
func (q LogQuery) matching(postgres bool) (text string, args []any) {
	s, f := q.candidates(postgres), q.Filter
	s.and(q.traceEnd(), `substr(trace, 13) = $%d`, traceKey(q.traceEnd()))
	s.and(f.GetSpanId(), `span = $%d`, spanKey(f.GetSpanId()))
	s.and(f.GetSeverity(), `severity >= $%d`, severity.Rank(f.GetSeverity()))
	s.and(f.GetService(), `service = $%d`, f.GetService())
	s.and(f.GetSource(), `source = $%d`, f.GetSource())
	s.and(f.GetCode(), `code = $%d`, f.GetCode())
	contains := `body LIKE $%d ESCAPE '\'`
	if postgres {
		contains = `body ILIKE $%d`
	}
	s.and(f.GetQ(), contains, "%"+strings.NewReplacer(`\`, `\\`, `%`, `\%`, `_`, `\_`).Replace(asText(f.GetQ()))+"%")
	args = slices.Concat(s.args, []any{q.Limit + 1})
	return fmt.Sprintf(`SELECT time, span, trace, size, severity, source, service, body, rest FROM %s LIMIT $%d`, s, len(args)), args
}
