package dispatch

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	pb "github.com/paddock-sandbox/paddock/gen/paddock/v1"
	"github.com/paddock-sandbox/paddock/internal/mask"
	"github.com/paddock-sandbox/paddock/sandbox"
	"github.com/paddock-sandbox/paddock/server/internal/grants"
	"github.com/paddock-sandbox/paddock/server/internal/logs"
	"github.com/paddock-sandbox/paddock/server/internal/problem"
)

// outlet is a run's [sandbox.Host]: its handler's way to the log, to state and to its grants.
type outlet struct{ run *run }

func (o outlet) Log(severity sandbox.Severity, line string) {
	o.run.log(&pb.LogRecord{Severity: string(severity), Source: logs.SourceConsole, Body: line})
}

func (o outlet) State() (sandbox.State, error) {
	r := o.run
	if r.mount.Bare || r.trial {
		f := sandbox.Failf(sandbox.CodeCapabilityDenied, "state belongs to a mount, and this code is not running on one")
		f.Capability = "state"
		return nil, problem.WithHint(f, "Deploy and mount the code, and invoke it by its path.")
	}
	return r.d.config.Store.State(r.tenant.ID, r.mount.Settings.Name, int64(r.tenant.Quotas.GetStoredStateBytes())), nil
}

func (o outlet) Request(ctx context.Context, call *sandbox.Call) (*sandbox.Reply, error) {
	r, start := o.run, time.Now()
	call.Method = cmp.Or(call.Method, http.MethodGet)
	r.in.Trace.Propagate(call.Header, r.spanID)
	fetch := &grants.Fetch{Call: call, Masker: r.masker.ForURL(call.URL)}
	reply, err := r.call(ctx, fetch)
	err = hideSecrets(err, fetch.Masker)
	r.recordCall(fetch, callEnding{reply: reply, err: err}, time.Since(start))
	return reply, err
}

// hideSecrets masks the error of a call, which often quotes its URL or its host.
func hideSecrets(err error, masker *mask.Masker) error {
	if f, refused := errors.AsType[*sandbox.Failure](err); refused {
		masked := *f
		masked.Detail, masked.Hint = masker.Hide(f.Detail), masker.Hide(f.Hint)
		return &masked
	}
	if err != nil && masker.Finds(err.Error()) {
		return errors.New(masker.Hide(err.Error()))
	}
	return err
}

func (r *run) findGrant(call *sandbox.Call) (*grants.Grant, error) {
	grant, err := r.mount.Grants.Find(call)
	if err != nil && r.in.Target.once != nil && len(r.mount.Settings.Grants) == 0 {
		return nil, problem.WithHint(sandbox.AsFailure(err), "A run has the grants that the operator gave the tenant, "+
			"and those that an admin sends in `grants`. With `paddock run`, add --allow HOST.")
	}
	if err != nil && r.mount.Bare && r.in.Target.once == nil {
		return nil, problem.WithHint(sandbox.AsFailure(err),
			"Code that is run by its ref has no grants. Mount it, and give the mount this grant.")
	}
	return grant, err
}

func (r *run) call(ctx context.Context, fetch *grants.Fetch) (*sandbox.Reply, error) {
	grant, err := r.findGrant(fetch.Call)
	if err != nil {
		return nil, err
	}
	if grant.IsPrefix() {
		return r.callMount(ctx, grant, fetch.Call)
	}
	if err := r.d.config.Features.check(featureHTTP); err != nil {
		return nil, err
	}
	fetch.Client, fetch.Tenant, fetch.Mount = r.state.client(r.tenant, grant), r.tenant.Name, r.mount.Settings.Name
	return grant.Do(ctx, fetch)
}

// callMount is the front door of nested calls.
func (r *run) callMount(ctx context.Context, grant *grants.Grant, call *sandbox.Call) (*sandbox.Reply, error) {
	path, query, err := grant.Resolve(call.URL)
	if err != nil {
		return nil, err
	}
	target, err := r.d.routeInside(ctx, r.tenant, path)
	if err != nil {
		return nil, err
	}
	hold := r.d.NewHold(r.tenant.Name)
	outcome := r.d.Invoke(ctx, &Inbound{
		Caller: Caller{address: r.in.Caller.address, handler: r, budget: call.Budget},
		Target: target, Trace: r.in.Trace, Hold: hold,
		Method: call.Method, Origin: r.in.Origin, Path: path, Query: query, Header: call.Header, Body: call.Body,
	})
	if outcome.Failure != nil {
		hold.Release()
		return nil, outcome.Failure
	}
	return &sandbox.Reply{
		Status: outcome.Status, Header: outcome.Header, URL: r.in.Origin + path + query,
		Body: heldBody{bytes.NewReader(outcome.Body), hold}, Size: int64(len(outcome.Body)),
	}, nil
}

// heldBody is a callee's answer, which counts against the node until the caller is done with it.
type heldBody struct {
	content *bytes.Reader
	hold    *sandbox.Hold
}

func (b heldBody) Read(buffer []byte) (int, error) { return b.content.Read(buffer) }

func (b heldBody) Close() error {
	b.hold.Release()
	return nil
}
