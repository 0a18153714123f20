package dispatch

import (
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"time"

	pb "github.com/paddock-sandbox/paddock/gen/paddock/v1"
	"github.com/paddock-sandbox/paddock/sandbox"
	"github.com/paddock-sandbox/paddock/server/internal/grants"
	"github.com/paddock-sandbox/paddock/server/internal/limits"
	"github.com/paddock-sandbox/paddock/server/internal/logs"
	"github.com/paddock-sandbox/paddock/server/internal/problem"
)

// nearLimit is the share of a limit past which an invocation gets a warning.
const nearLimit = 0.8

// stamp says whose a record is.
func (i *invocation) stamp(r *pb.LogRecord) {
	r.TraceId, r.SpanId = i.Trace.ID, i.spanID
	if i.Mount != nil {
		r.Service, r.Ref = i.Mount.Settings.Name, i.Mount.Settings.Ref
	}
}

func (i *invocation) record(r *pb.LogRecord) {
	i.stamp(r)
	if !i.trial {
		i.write(r)
		return
	}
	i.mu.Lock()
	defer i.mu.Unlock()
	i.held = append(i.held, r)
}

func (i *invocation) write(r *pb.LogRecord) {
	i.d.config.Log.Append(i.Tenant.ID, r)
	i.d.config.Exporter.Export(i.Tenant.Name, i.Trace, r)
}

// quote makes a handler's or a caller's text fit for a record: short, and without secrets.
func (i *invocation) quote(text string, most int) string {
	for _, secret := range i.masked {
		if len(secret) > len(text) {
			continue
		}
		quoted := strconv.Quote(secret)
		for _, spelling := range []string{secret, quoted[1 : len(quoted)-1], url.PathEscape(secret), url.QueryEscape(secret)} {
			text = strings.ReplaceAll(text, spelling, "***")
		}
	}
	return problem.Cut(text, most)
}

func (i *invocation) recordCall(fetch *grants.Fetch, reply *sandbox.Reply, err error, took time.Duration) {
	call := &pb.OutboundCall{
		Grant: i.quote(fetch.Call.Grant, 128), Method: i.quote(fetch.Call.Method, 32),
		// Masking comes first, since a secret may hold the very characters at which the URL is cut.
		Url:        problem.Cut(grants.Loggable(i.quote(fetch.Call.URL, 1<<20)), 1024),
		DurationMs: limits.Milliseconds(took), Redirects: uint32(fetch.Redirects),
	}
	severity, ending := sandbox.SeverityWarn, ""
	if f, refused := errors.AsType[*sandbox.Failure](err); refused {
		call.Code, call.Error = string(f.Code), i.quote(f.Detail, 1024)
		ending = call.Code + ": " + call.Error
	} else if err != nil {
		call.Error = i.quote(err.Error(), 1024)
		ending = "failed: " + call.Error
	} else {
		call.Status = uint32(reply.Status)
		severity, ending = sandbox.SeverityInfo, strconv.Itoa(reply.Status)
	}
	i.d.config.Metrics.Call(i.Tenant.Name, call)
	i.record(&pb.LogRecord{Severity: string(severity), Source: logs.SourceOutbound, Body: call.Method + " " + call.Url + " " + ending, Outbound: call})
}

// finish writes the closing record.
func (i *invocation) finish(result sandbox.Result, err error) Outcome {
	outcome := Outcome{SpanID: i.spanID}
	closing := &pb.LogRecord{Source: logs.SourceInvocation}
	i.stamp(closing)
	if i.caller != nil {
		closing.ParentSpanId = i.caller.spanID
	}
	if result.Started {
		outcome.Usage = limits.Usage(result.Usage)
		closing.Usage, closing.Limits = outcome.Usage, i.Mount.Limits
	}
	subject := i.quote(i.Method+" "+i.Path, 512)
	if err == nil {
		outcome.Status, outcome.Header, outcome.Body = result.Status, answerHeader(result.Header), result.Body
		closing.Severity, closing.Status = string(sandbox.SeverityInfo), uint32(result.Status)
		closing.Body = subject + " " + strconv.Itoa(result.Status)
	} else {
		outcome.Failure, outcome.Problem = i.fail(err, outcome.Usage)
		p := outcome.Problem
		closing.Severity, closing.Status, closing.Problem = string(sandbox.SeverityError), p.Status, p
		closing.Body = fmt.Sprintf("%s %d %s: %s", subject, p.Status, p.Code, problem.Cut(p.Detail, 1024))
	}

	if !i.trial {
		i.d.config.Log.Count(i.Tenant.ID, closing)
		i.d.config.Metrics.Invocation(i.Tenant.Name, closing)
	}
	for _, r := range i.held {
		i.write(r)
	}
	if result.Started {
		i.warnNearLimits(outcome.Usage, outcome.Problem.GetLimit())
	}
	if result.Started || i.trial || i.state.refusals.Allow() {
		i.write(closing)
	}
	return outcome
}

func (i *invocation) fail(err error, usage *pb.Usage) (*sandbox.Failure, *pb.Problem) {
	f := sandbox.AsFailure(err)
	if i.caller != nil {
		f.RetryAfter = 0 // the caller's handler has started
	}
	if f.Code == sandbox.CodeInternal {
		i.d.config.Logger.Error("internal error", "trace_id", i.Trace.ID, "tenant", i.Tenant.Name, "error", f.Cause)
	}
	p := problem.New(f, i.Tenant.Name, i.Trace.ID)
	p.SpanId, p.Usage = i.spanID, usage
	return f, p
}

// warnNearLimits warns of each limit that was nearly reached, but for the one that was passed.
func (i *invocation) warnNearLimits(used *pb.Usage, passed string) {
	in := i.Mount.Limits
	for _, l := range [...]struct {
		name       string
		used, most float64
	}{
		{sandbox.LimitWallClock, used.WallClockMs, float64(in.GetWallClockMs())},
		{sandbox.LimitCPU, used.CpuMs, float64(in.GetCpuMs())},
		{sandbox.LimitMemory, used.MemoryBytes, in.GetMemoryBytes()},
		{sandbox.LimitOutboundCalls, float64(used.OutboundCalls), float64(in.GetOutboundCalls())},
		{sandbox.LimitBody, used.MaterializedBodyBytes, in.GetMaterializedBodyBytes()},
	} {
		if l.most > 0 && l.used > nearLimit*l.most && l.name != passed {
			r := &pb.LogRecord{Severity: string(sandbox.SeverityWarn), Source: logs.SourceLimit}
			r.Body = fmt.Sprintf("%s: used %.0f%% of the limit (%.0f of %.0f)", l.name, 100*l.used/l.most, l.used, l.most)
			i.stamp(r)
			i.write(r)
		}
	}
}
