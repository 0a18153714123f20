package dispatch

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"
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

// record tells the breaker, the meter, the log and the metrics how the run ended, and gives its outcome.
func (r *run) record(result sandbox.Result, err error) Outcome {
	outcome := r.outcome(result, err)
	closing := r.closingRecord(&outcome)
	if !r.trial {
		if result.Started {
			r.judge(err)
			r.judgeCanary(&outcome)
			r.meter(result, err)
		}
		r.d.config.Log.Count(r.tenant.ID, closing, outcome.site())
		r.d.config.Metrics.Invocation(r.tenant.Name, closing)
	}
	for _, held := range r.held {
		r.write(held)
	}
	for _, warning := range result.Warnings {
		if r.state.hints.Allow() {
			r.write(r.stamp(&pb.LogRecord{Severity: string(sandbox.SeverityWarn), Source: logs.SourceHint, Body: warning.Text}))
		}
	}
	if result.Started {
		r.warnNearLimits(outcome.Usage, outcome.Problem.GetLimit())
	}
	if result.Started || r.trial || r.state.refusals.Allow() {
		r.writeRecorded(closing, r.sealRecording(result.Tape, closing))
	}
	return outcome
}

func (r *run) outcome(result sandbox.Result, err error) Outcome {
	outcome := Outcome{SpanID: r.spanID}
	if result.Started {
		outcome.Usage = limits.Usage(result.Usage)
	}
	if err == nil {
		outcome.Status, outcome.Header, outcome.Body = result.Status, AnswerHeader(result.Header), result.Body
		return outcome
	}
	f := sandbox.AsFailure(err)
	if r.in.Caller.isHandler() {
		f.RetryAfter = 0 // the caller's handler has started
	}
	if f.Code == sandbox.CodeInternal {
		r.d.config.Logger.Error("internal error", "trace_id", r.in.Trace.ID, "tenant", r.tenant.Name, "error", f.Cause)
	}
	outcome.Failure, outcome.Problem = f, problem.New(f, r.tenant.Name, r.in.Trace.ID)
	outcome.Problem.SpanId, outcome.Problem.Usage = r.spanID, outcome.Usage
	return outcome
}

func (o *Outcome) site() string {
	if o.Failure == nil {
		return ""
	}
	return o.Failure.Site
}

func (r *run) closingRecord(outcome *Outcome) *pb.LogRecord {
	closing := r.stamp(&pb.LogRecord{Source: logs.SourceInvocation, JobId: r.in.Caller.job.GetId()})
	if r.in.Caller.isHandler() {
		closing.ParentSpanId = r.in.Caller.handler.spanID
	}
	if outcome.Usage != nil {
		closing.Usage, closing.Limits = outcome.Usage, r.mount.Limits
	}
	subject := r.masker.Clean(r.in.Method+" "+r.in.Path, 512)
	if p := outcome.Problem; p != nil {
		closing.Severity, closing.Status, closing.Problem = string(sandbox.SeverityError), p.Status, p
		closing.Body = fmt.Sprintf("%s %d %s: %s", subject, p.Status, p.Code, problem.Cut(p.Detail, 1024))
		return closing
	}
	closing.Severity, closing.Status = string(sandbox.SeverityInfo), uint32(outcome.Status)
	closing.Body = subject + " " + strconv.Itoa(outcome.Status)
	return closing
}

// callEnding is what came of a call: a reply, the id of a job, or an error that is masked already.
type callEnding struct {
	reply *sandbox.Reply
	job   string
	err   error
}

// recordCall logs and counts a call.
func (r *run) recordCall(fetch *grants.Fetch, end callEnding, took time.Duration) {
	masker, reply, err := fetch.Masker, end.reply, end.err
	call := &pb.OutboundCall{
		Grant: masker.Clean(fetch.Call.Grant, 128), Method: masker.Clean(fetch.Call.Method, 32),
		// Masking comes first, since a secret may hold the very characters at which the URL is cut.
		Url:        problem.Cut(grants.Loggable(masker.Hide(fetch.Call.URL)), 1024),
		DurationMs: limits.Milliseconds(took), Redirects: uint32(fetch.Redirects),
	}
	severity, ending := sandbox.SeverityWarn, ""
	f, refused := errors.AsType[*sandbox.Failure](err)
	switch {
	case refused:
		call.Code, call.Error = string(f.Code), problem.Cut(f.Detail, 1024)
		ending = call.Code + ": " + call.Error
	case err != nil:
		call.Error = problem.Cut(err.Error(), 1024)
		ending = "failed: " + call.Error
	case end.job != "":
		call.Status = http.StatusAccepted
		severity, ending = sandbox.SeverityInfo, "job "+end.job
	default:
		call.Status = uint32(reply.Status)
		severity, ending = sandbox.SeverityInfo, strconv.Itoa(reply.Status)
	}
	r.traffic.calls.Add(1 + int64(call.Redirects))
	r.d.config.Metrics.Call(r.tenant.Name, call)
	line := call.Method + " " + call.Url + " " + ending
	r.log(&pb.LogRecord{Severity: string(severity), Source: logs.SourceOutbound, Body: line, Outbound: call})
}

// warnNearLimits warns of each limit that was nearly reached, but for the one that was passed.
func (r *run) warnNearLimits(used *pb.Usage, passed string) {
	in := r.mount.Limits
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
			line := fmt.Sprintf("%s: used %.0f%% of the limit (%.0f of %.0f)", l.name, 100*l.used/l.most, l.used, l.most)
			r.write(r.stamp(&pb.LogRecord{Severity: string(sandbox.SeverityWarn), Source: logs.SourceLimit, Body: line}))
		}
	}
}

// log writes a record of something that the handler did, or holds it back in a trial run.
func (r *run) log(record *pb.LogRecord) {
	r.stamp(record)
	if !r.trial {
		r.write(record)
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.held = append(r.held, record)
}

// stamp marks a record as this run's.
func (r *run) stamp(record *pb.LogRecord) *pb.LogRecord {
	record.TraceId, record.SpanId, record.Ref = r.in.Trace.ID, r.spanID, r.in.Target.ref
	if r.mount != nil {
		record.Service = r.mount.Settings.Name
	}
	return record
}

func (r *run) write(record *pb.LogRecord) { r.writeRecorded(record, nil) }

func (r *run) writeRecorded(record *pb.LogRecord, recording []byte) {
	if r.in.Witness != nil {
		r.in.Witness(record)
	}
	r.d.config.Log.AppendRecorded(r.tenant.ID, record, recording)
	r.d.config.Exporter.Export(r.tenant.Name, r.in.Trace, record)
}
