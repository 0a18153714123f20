package dispatch

import (
	"bytes"
	"cmp"
	"context"
	"net/http"
	"time"

	pb "github.com/paddock-sandbox/paddock/gen/paddock/v1"
	"github.com/paddock-sandbox/paddock/sandbox"
	"github.com/paddock-sandbox/paddock/server/internal/catalog"
	"github.com/paddock-sandbox/paddock/server/internal/grants"
	"github.com/paddock-sandbox/paddock/server/internal/logs"
	"github.com/paddock-sandbox/paddock/server/internal/problem"
)

// host is an invocation as its handler sees it.
type host struct{ *invocation }

func (i host) Log(severity sandbox.Severity, line string) {
	i.record(&pb.LogRecord{Severity: string(severity), Source: logs.SourceConsole, Body: line})
}

func (i host) State() (sandbox.State, error) {
	if i.Mount.Bare || i.trial {
		f := sandbox.Failf(sandbox.CodeCapabilityDenied, "state belongs to a mount, and this code is not running on one")
		f.Capability = "state"
		return nil, problem.WithHint(f, "Mount the code, and invoke it by its path instead of its ref.")
	}
	return i.d.config.Store.State(i.Tenant.ID, i.Mount.Settings.Name, int64(i.Tenant.Quotas.GetStoredStateBytes())), nil
}

func (i host) Request(ctx context.Context, call *sandbox.Call) (*sandbox.Reply, error) {
	start := time.Now()
	call.Method = cmp.Or(call.Method, http.MethodGet)
	call.Header.Set("Traceparent", i.Trace.Traceparent(i.spanID))
	fetch := &grants.Fetch{Call: call, Secrets: i.masked}
	reply, err := i.call(ctx, fetch)
	i.recordCall(fetch, reply, err, time.Since(start))
	return reply, err
}

func (i *invocation) call(ctx context.Context, fetch *grants.Fetch) (*sandbox.Reply, error) {
	grant, err := i.Mount.Grants.Find(fetch.Call)
	switch {
	case err != nil && i.Mount.Bare:
		return nil, problem.WithHint(sandbox.AsFailure(err), "Code that is run by its ref has no grants. Mount it, and give the mount this grant.")
	case err != nil:
		return nil, err
	case grant.IsPrefix():
		return i.callMount(ctx, grant, fetch.Call)
	}
	if err := i.d.config.Features.check(featureHTTP); err != nil {
		return nil, err
	}
	fetch.Client = i.state.client(i.Tenant.Guard)
	return grant.Do(ctx, fetch)
}

// callMount runs a nested invocation.
func (i *invocation) callMount(ctx context.Context, grant *grants.Grant, call *sandbox.Call) (*sandbox.Reply, error) {
	path, query, err := grant.Resolve(call.URL)
	if err != nil {
		return nil, err
	}
	t := i.Tenant
	if t.Route(path) == nil {
		t = i.d.config.Catalog.Refreshed(ctx, t)
	}
	mount := t.Route(path)
	if mount == nil {
		return nil, t.NoRoute(path)
	}
	hold := i.d.NewHold(t.Name)
	callee := i.d.newInvocation(&Request{
		Tenant: t, Mount: mount, Trace: i.Trace, Hold: hold,
		Method: call.Method, Origin: i.Origin, Path: path, Query: query, Header: call.Header, Body: call.Body,
	})
	callee.caller, callee.budget = i, call.Budget
	callee.masked = catalog.JoinMasked(callee.masked, i.masked)
	outcome := callee.invoke(ctx)
	if outcome.Failure != nil {
		hold.Release()
		return nil, outcome.Failure
	}
	return &sandbox.Reply{
		Status: outcome.Status, Header: outcome.Header, URL: i.Origin + path + query,
		Body: heldBody{bytes.NewReader(outcome.Body), hold}, Size: int64(len(outcome.Body)),
	}, nil
}

// heldBody is a callee's answer, which counts against the node until the caller is done with it.
type heldBody struct {
	*bytes.Reader
	hold *sandbox.Hold
}

func (b heldBody) Close() error {
	b.hold.Release()
	return nil
}
