package js

import (
	"errors"
	"net/http"
	"strings"

	"github.com/dop251/goja"

	"github.com/paddock-sandbox/paddock/sandbox/internal/engine"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/bundle"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/vm"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/web"
)

// call is a fetch in progress.
type call struct {
	run *run
	id  uint32
	// stack is where the guest last asked for something of it. Its failures are placed there.
	stack []goja.StackFrame
	then  func(*engine.Event)
}

// expect has the event loop wait for a call's next event.
func (r *run) expect(c *call, then func(*engine.Event)) {
	if r.waiting == nil {
		r.waiting = map[uint32]*call{}
	}
	c.then, r.waiting[c.id], r.lastWait = then, c, c.stack
}

func (r *run) deliver(event *engine.Event) {
	if c := r.waiting[event.ID]; c != nil {
		delete(r.waiting, event.ID)
		c.then(event)
	}
}

// startCall takes (owner, grant, method, url, headers, body, followRedirects, resolve, reject).
// The owner is the run of a ctx.fetcher, and is absent for the global fetch.
func (r *run) startCall(a vm.Args) any {
	if owner := a.Argument(0); !vm.Absent(owner) {
		vm.Handle[*run](a.VM, owner).requireCurrent("this ctx.fetcher")
	}
	r.requireHandler("fetch")
	c := &call{run: r, stack: r.vm.Trace()}
	c.id = r.host.Start(&engine.Outgoing{
		Grant: a.String(1), Method: a.String(2), URL: a.String(3),
		Header: r.listFields(a.Argument(4)), Body: a.Bytes(5), FollowRedirects: a.Bool(6),
	})
	r.settleWith(c, a.Argument(7), a.Argument(8), func(event *engine.Event) any {
		reply := event.Reply
		return []any{reply.Status, http.StatusText(reply.Status), web.HeaderList(reply.Header), reply.URL, reply.Redirected}
	})
	return r.vm.NewHandle(c)
}

// readCall takes (call, whole, resolve, reject), and resolves with [bytes, ended].
func (r *run) readCall(a vm.Args) any {
	c := vm.Handle[*call](a.VM, a.Argument(0))
	c.run.requireCurrent("this response's body")
	if a.Bool(1) {
		if stack := r.vm.Trace(); len(bundle.Frames(stack)) > 0 {
			c.stack = stack
		}
		r.host.ReadAll(c.id)
	} else {
		r.host.Read(c.id)
	}
	r.settleWith(c, a.Argument(2), a.Argument(3), func(event *engine.Event) any { return []any{event.Data, event.End} })
	return nil
}

func (r *run) settleWith(c *call, resolve, reject goja.Value, result func(*engine.Event) any) {
	r.expect(c, func(event *engine.Event) {
		if event.Err != nil {
			r.vm.Call(reject, nil, r.callError(event.Err, c.stack))
		} else {
			r.vm.Call(resolve, nil, r.vm.Value(result(event)))
		}
	})
}

func (r *run) cancelCall(a vm.Args) any {
	if c := vm.Handle[*call](a.VM, a.Argument(0)); c.run == r {
		delete(r.waiting, c.id)
		r.host.Cancel(c.id)
	}
	return nil
}

// callError is what the guest sees of a refusal or a network failure.
func (r *run) callError(err error, stack []goja.StackFrame) *goja.Object {
	if refusal, ok := errors.AsType[*engine.Refusal](err); ok {
		fault := &engine.Fault{Kind: engine.FaultRefused, Text: refusal.Detail, Refusal: refusal.ID}
		return r.explain(r.refusalError(refusal), &origin{fault: fault, stack: stack})
	}
	return r.explain(r.vm.NewError("TypeError", "fetch failed: "+err.Error()), &origin{hint: networkHint, stack: stack})
}

func (in *instance) refusalError(refusal *engine.Refusal) *goja.Object {
	err := in.vm.NewError("Error", refusal.Detail)
	vm.Define(err, "code", in.vm.ToValue(refusal.Code))
	vm.Define(err, "status", in.vm.ToValue(refusal.Status))
	if refusal.Capability != "" {
		vm.Define(err, "capability", in.vm.ToValue(refusal.Capability))
	}
	if refusal.Limit != "" {
		vm.Define(err, "limit", in.vm.ToValue(refusal.Limit))
	}
	return err
}

// request is ctx.request. It blocks the guest until it has the whole reply.
func (r *run) request(a vm.Args) any {
	r.requireHandler("this ctx")
	options, ok := a.Argument(1).(*goja.Object)
	if !goja.IsString(a.Argument(0)) || !ok || vm.Absent(options.Get("url")) {
		r.vm.Throw("TypeError", `ctx.request takes a grant's name and an object with a url: ctx.request("api", { url })`)
	}
	id := r.host.Start(r.newCall(a.String(0), options))
	reply := r.awaitEvent(id).Reply
	r.host.ReadAll(id)
	in, body := r.instance, &wholeBody{data: r.awaitEvent(id).Data, mediaType: mediaTypeOf(reply.Header)}
	return in.vm.NewLazy(web.EnvelopeKeys, func(key string) any {
		switch key {
		case "status":
			return reply.Status
		case "headers":
			return in.headerObject(reply.Header)
		case "body":
			return body.value(in, func(reason string) *goja.Object {
				return in.vm.NewError("SyntaxError", "the reply's body is not valid JSON: "+reason)
			})
		}
		return orNull(body.mediaType)
	})
}

func (r *run) newCall(grant string, options *goja.Object) *engine.Outgoing {
	c := &engine.Outgoing{Grant: grant, Method: http.MethodGet, URL: options.Get("url").String(), FollowRedirects: true}
	var implied string
	if body := options.Get("body"); !vm.Absent(body) {
		c.Method = http.MethodPost
		if isWebBody(body) {
			whole := r.realm.Call("body-source", "wholeBody", body).(*goja.Object)
			c.Body, _ = r.encodeBody(whole.GetIdx(0))
			implied = whole.GetIdx(1).String()
		} else {
			c.Body, implied = r.encodeBody(body)
		}
	}
	if method := options.Get("method"); !vm.Absent(method) {
		c.Method = strings.ToUpper(method.String())
	}
	c.Header = r.withContentType(r.plainFields(options.Get("headers")), options.Get("mediaType"), implied)
	return c
}

func (r *run) awaitEvent(id uint32) *engine.Event {
	event, err := r.host.Await(id)
	r.check(err)
	if event.Err != nil {
		panic(r.callError(event.Err, nil))
	}
	return event
}
