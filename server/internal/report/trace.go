package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	paddockv1 "github.com/paddock-sandbox/paddock/gen/paddock/v1"
	"github.com/paddock-sandbox/paddock/internal/severity"
	"github.com/paddock-sandbox/paddock/server/internal/failures"
)

// shownRecords keeps a trace to one screen. `paddock logs` has all of them.
const shownRecords = 16

var severityStyles = map[string]style{severity.Debug: dim, severity.Warn: yellow, severity.Error: red}

// Record prints one line of the log.
func (p *Printer) Record(record *paddockv1.LogRecord) {
	job := ""
	if record.GetJobId() != "" {
		job = "  " + p.paint(dim, "job "+record.GetJobId())
	}
	p.line(
		p.paint(dim, record.GetTime().AsTime().Local().Format("2006-01-02 15:04:05.000")), " ", p.paint(dim, record.GetTraceId()), " ",
		p.severity(record), " ", p.paint(bold, record.GetService()), "  ", p.paint(plain, record.GetBody()), job,
	)
}

func (p *Printer) severity(record *paddockv1.LogRecord) string {
	return p.paint(severityStyles[record.GetSeverity()], fmt.Sprintf("%-5s", record.GetSeverity()))
}

// Outcome is the closing record that explains a trace, or nil if there is none. That is the last
// one, unless a nested invocation failed in the same way first: then the cause is there.
func Outcome(records []*paddockv1.LogRecord) (outcome *paddockv1.LogRecord) {
	for _, record := range slices.Backward(records) {
		if record.GetSource() != "invocation" {
			continue
		}
		same := record.GetProblem() != nil && record.GetProblem().GetCode() == outcome.GetProblem().GetCode() &&
			record.GetProblem().GetLimit() == outcome.GetProblem().GetLimit()
		if outcome == nil || same && record.GetParentSpanId() == outcome.GetSpanId() {
			outcome = record
		}
	}
	return outcome
}

// Trace prints one screen on a trace, whose records are in time order.
func (p *Printer) Trace(records []*paddockv1.LogRecord, sources Sources) {
	outcome := Outcome(records)
	switch {
	case outcome == nil:
		p.line(p.paint(yellow, "running"), "  no invocation of this trace has ended yet")
	case outcome.GetProblem() != nil:
		p.Problem(outcome.GetProblem(), sources)
	case outcome.GetStatus() >= 500:
		p.line(p.paint(red, failures.Handler5xx), "  ", p.paint(bold, fmt.Sprintf("the handler itself answered %d", outcome.GetStatus())))
	default:
		p.line(p.paint(green, "ok"), "  ", p.paint(bold, fmt.Sprintf("the handler answered %d", outcome.GetStatus())))
	}
	p.Hints(records)
	p.line()
	p.line(p.paint(dim, "trace"), "   ", p.paint(plain, records[0].GetTraceId()), "  ", p.paint(dim, outcome.GetRef()))
	if outcome.GetRecorded() {
		p.line(p.paint(dim, "again"), "   ", p.paint(plain, "paddock replay "+outcome.GetTraceId()))
	}
	p.usage(outcome.GetUsage(), outcome.GetLimits())
	p.line()
	p.timeline(records)
}

// Hints prints the warnings of mistakes whole, since the timeline cuts them.
func (p *Printer) Hints(records []*paddockv1.LogRecord) {
	var shown []string
	for _, record := range records {
		if record.GetSource() == "hint" && len(shown) < shownRecords/4 && !slices.Contains(shown, record.GetBody()) {
			shown = append(shown, record.GetBody())
			p.line()
			p.line(p.paint(yellow, "hint"), "    ", p.paint(plain, record.GetBody()))
		}
	}
}

func (p *Printer) usage(used *paddockv1.Usage, caps *paddockv1.Limits) {
	if used == nil || caps == nil {
		return
	}
	label := "usage"
	for _, row := range []struct {
		name      string
		used, cap float64
		word      func(float64) string
	}{
		{"wall clock", used.GetWallClockMs(), float64(caps.GetWallClockMs()), millis},
		{"cpu", used.GetCpuMs(), float64(caps.GetCpuMs()), millis},
		{"memory", used.GetMemoryBytes(), caps.GetMemoryBytes(), Bytes},
		{"calls", float64(used.GetOutboundCalls()), float64(caps.GetOutboundCalls()), short},
		{"body", used.GetMaterializedBodyBytes(), caps.GetMaterializedBodyBytes(), Bytes},
	} {
		const width = 20
		bar, amount := strings.Repeat(" ", width), row.word(row.used)
		if row.cap > 0 {
			share, look := min(row.used/row.cap, 1), green
			if share > 0.8 {
				look = red
			}
			filled := int(max(share, 0)*width + 0.5)
			bar = p.paint(look, strings.Repeat("█", filled)) + p.paint(dim, strings.Repeat("·", width-filled))
			amount += " of " + row.word(row.cap)
		}
		p.line(p.paint(dim, fmt.Sprintf("%-8s", label)), fmt.Sprintf("%-11s", row.name), bar, " ", amount)
		label = ""
	}
}

func (p *Printer) timeline(records []*paddockv1.LogRecord) {
	began := records[0].GetTime().AsTime()
	for _, record := range records {
		took := time.Duration(record.GetUsage().GetWallClockMs() * float64(time.Millisecond))
		if start := record.GetTime().AsTime().Add(-took); start.Before(began) {
			began = start
		}
	}
	hidden := len(records) - shownRecords
	for i, record := range records {
		const first = shownRecords / 4
		if i == first && hidden > 0 {
			p.line(p.paint(dim, fmt.Sprintf("%10s %d more: paddock logs --trace %s", "…", hidden, record.GetTraceId())))
		}
		if i >= first && i < first+hidden {
			continue
		}
		body := []rune(strings.Join(strings.Fields(record.GetBody()), " "))
		if len(body) > lineWidth {
			body = append(body[:lineWidth-1], '…')
		}
		offset := "+" + millis(float64(record.GetTime().AsTime().Sub(began).Microseconds())/1000)
		p.line(p.paint(dim, fmt.Sprintf("%10s", offset)), " ", p.severity(record), " ",
			p.paint(bold, record.GetService()), "  ", p.paint(plain, string(body)))
	}
}
