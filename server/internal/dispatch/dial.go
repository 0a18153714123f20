package dispatch

import (
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	pb "github.com/paddock-sandbox/paddock/gen/paddock/v1"
	"github.com/paddock-sandbox/paddock/sandbox"
	"github.com/paddock-sandbox/paddock/server/internal/egress"
	"github.com/paddock-sandbox/paddock/server/internal/grants"
	"github.com/paddock-sandbox/paddock/server/internal/limits"
	"github.com/paddock-sandbox/paddock/server/internal/logs"
	"github.com/paddock-sandbox/paddock/server/internal/problem"
)

// dialMethod stands in the record of a socket where a call's method would.
const dialMethod = "TCP"

// Dial implements [sandbox.Dialer]. A socket that opens gets its record when it closes, so that it has the bytes.
func (o outlet) Dial(ctx context.Context, address string) (net.Conn, error) {
	r, start := o.run, time.Now()
	call := &sandbox.Call{Method: dialMethod, URL: "tcp://" + address}
	masker := r.masker.ForURL("http://" + address)
	conn, err := r.dial(ctx, address, call)
	if err != nil {
		err = hideSecrets(err, masker)
		r.recordCall(&grants.Fetch{Call: call, Masker: masker}, callEnding{err: err}, time.Since(start))
		return nil, err
	}
	outbound := &pb.OutboundCall{Grant: call.Grant, Method: dialMethod, Url: problem.Cut(masker.Hide(call.URL), 1024)}
	record := r.withoutRequest()
	conn.Closed = func(sent, received int64) {
		outbound.SentBytes, outbound.ReceivedBytes = float64(sent), float64(received)
		outbound.DurationMs = limits.Milliseconds(time.Since(start))
		record.d.config.Metrics.Call(record.tenant.Name, outbound)
		line := fmt.Sprintf("%s %s sent %d bytes, received %d", dialMethod, outbound.Url, sent, received)
		record.log(&pb.LogRecord{Severity: string(sandbox.SeverityInfo), Source: logs.SourceOutbound, Body: line, Outbound: outbound})
	}
	return conn, nil
}

// dial also names the call's grant, once it is found.
func (r *run) dial(ctx context.Context, address string, call *sandbox.Call) (*egress.Conn, error) {
	socket, err := r.mount.Grants.FindSocket(address)
	if f, isRefused := errors.AsType[*sandbox.Failure](err); isRefused && r.mount.Bare && r.in.Target.once == nil {
		return nil, problem.WithHint(f, "Code that is run by its ref has no grants. Mount it, and give the mount a tcp grant.")
	}
	if err != nil {
		return nil, err
	}
	call.Grant = socket.Grant
	if err := r.d.config.Features.check(featureHTTP); err != nil {
		return nil, err
	}
	return socket.Dial(ctx, r.tenant.SocketGuard)
}

// withoutRequest gives enough of a run to write its records. A pooled socket keeps that, and must not keep a body.
func (r *run) withoutRequest() *run {
	in := &Inbound{Target: r.in.Target, Trace: r.in.Trace, Witness: r.in.Witness}
	return &run{d: r.d, in: in, tenant: r.tenant, mount: r.mount, spanID: r.spanID}
}
