package sandbox

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/paddock-sandbox/paddock/sandbox/internal/engine"
)

// Enqueuer is a [Host] that takes jobs. With any other, ctx.enqueue is denied.
type Enqueuer interface {
	// Enqueue stores a request to run later, and gives its id. One outbound call is already spent on it.
	Enqueue(ctx context.Context, job *Job) (id string, err error)
}

// Job is a request that a handler wants to have run later.
type Job struct {
	// Grant is empty for a job of the handler's own.
	Grant  string
	Method string
	// URL is a path and query, as the handler wrote it.
	URL    string
	Header http.Header
	Body   []byte
	Delay  time.Duration
	// Key, if set, names the job, so that adding it again adds nothing.
	Key string
}

const maxJobDelay = 10 * 365 * 24 * time.Hour

func (c *calls) enqueue(request *operationRequest) (id string, data []byte, err error) {
	job, err := jobOf(request)
	if err != nil {
		return "", nil, err
	}
	if err := c.spend(&engine.Outgoing{Grant: job.Grant, Method: request.target, URL: job.URL}); err != nil {
		return "", nil, err
	}
	host, ok := c.inv.Host.(Enqueuer)
	if !ok {
		f := Failf(CodeCapabilityDenied, "this invocation cannot add jobs")
		f.Capability = "enqueue"
		return "", nil, f
	}
	id, err = host.Enqueue(request.ctx, job)
	if err != nil {
		return "", nil, AsFailure(err)
	}
	return id, nil, nil
}

func jobOf(request *operationRequest) (*Job, error) {
	var arguments engine.EnqueueArguments
	if err := request.decode(&arguments); err != nil {
		return nil, err
	}
	method := strings.ToUpper(cmp.Or(arguments.Method, http.MethodPost))
	if len(method) > 32 || !httpguts.ValidHeaderFieldName(method) {
		return nil, Failf(CodeBadRequest, "ctx.enqueue: %.40q is not an HTTP method", method)
	}
	if arguments.DelayMs < 0 || arguments.DelayMs > float64(maxJobDelay.Milliseconds()) {
		return nil, Failf(CodeBadRequest, "ctx.enqueue: delayMs must be from 0 to ten years, and is %v", arguments.DelayMs)
	}
	var fields []engine.Field
	for _, name := range slices.Sorted(maps.Keys(arguments.Headers)) {
		fields = append(fields, engine.Field{Name: name, Value: arguments.Headers[name]})
	}
	header, err := headerOf(fields)
	if err != nil {
		return nil, Failf(CodeBadRequest, "ctx.enqueue: %v", err)
	}
	return &Job{
		Grant: arguments.Grant, Method: method, URL: arguments.URL, Header: header, Body: request.body,
		Delay: time.Duration(arguments.DelayMs * float64(time.Millisecond)), Key: arguments.Key,
	}, nil
}
