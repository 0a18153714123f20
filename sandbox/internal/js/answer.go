package js

import (
	"slices"

	"github.com/dop251/goja"

	"github.com/paddock-sandbox/paddock/sandbox/internal/engine"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/vm"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/web"
)

// answer sends what the handler returned.
func (r *run) answer(value goja.Value) {
	var sent goja.Value
	if exception := r.vm.Try(func() { sent = r.send(value) }); exception != nil {
		fault := r.describe(exception.Value(), exception.Stack())
		if fault.Kind == engine.FaultRejected {
			fault.Text, fault.Hint = "the handler's answer cannot be sent: "+fault.Text, answerHint
		}
		r.vm.Stop(fault)
	}
	r.await(sent)
}

// send returns a promise if the body is still on its way.
func (r *run) send(value goja.Value) goja.Value {
	if plain := web.AsPlainResponse(value); plain != nil {
		r.check(r.host.Respond(plain.Status, plain.Header, vm.AsBytes(plain.Body)))
		return nil
	}
	status, body := 200, value
	var header []engine.Field
	var mediaType goja.Value
	if object, ok := value.(*goja.Object); ok {
		if vm.Tag(object) == "Response" {
			return r.realm.Call("response", "sendResponse", object)
		}
		if r.isEnvelope(object) {
			if given := object.Get("status"); !vm.Absent(given) {
				status = int(given.ToInteger())
			}
			header, mediaType = r.plainFields(object.Get("headers")), object.Get("mediaType")
			if body = object.Get("body"); vm.Absent(body) {
				body = goja.Undefined()
			}
		}
	} else if goja.IsUndefined(value) {
		status = 204
	}
	if isWebBody(body) {
		header = r.withContentType(header, mediaType, "")
		return r.realm.Call("response", "sendBody", r.vm.ToValue(status), r.vm.Value(web.HeaderList(header)), body)
	}
	data, implied := r.encodeBody(body)
	r.check(r.host.Respond(status, r.withContentType(header, mediaType, implied), data))
	return nil
}

func (r *run) isEnvelope(object *goja.Object) bool {
	if object.ClassName() != "Object" || object.Get("status") == nil && object.Get("body") == nil {
		return false
	}
	keys := object.Keys()
	if len(keys) == 0 || slices.ContainsFunc(keys, func(key string) bool { return !slices.Contains(web.EnvelopeKeys, key) }) {
		return false
	}
	if status := object.Get("status"); status != nil && !goja.IsUndefined(status) && !isStatus(status) {
		return false
	}
	return !r.realm.IsData(object)
}

func isStatus(value goja.Value) bool {
	if !goja.IsNumber(value) {
		return false
	}
	status := value.ToInteger()
	return status >= 200 && status <= 599 && float64(status) == value.ToFloat()
}

// isWebBody reports whether a value is a body that only the web API can turn into bytes.
func isWebBody(value goja.Value) bool {
	switch vm.Tag(value) {
	case "ReadableStream", "Blob", "File", "FormData", "URLSearchParams":
		return true
	}
	return false
}

// encodeBody gives a value's bytes, to be read at once and not kept, and the content type it implies.
func (r *run) encodeBody(value goja.Value) ([]byte, string) {
	if goja.IsUndefined(value) {
		return nil, ""
	}
	if goja.IsString(value) {
		return vm.AsBytes(value.String()), "text/plain; charset=utf-8"
	}
	if data, ok := r.vm.Bytes(value); ok {
		return data, "application/octet-stream"
	}
	if _, isSymbol := value.(*goja.Symbol); isSymbol || vm.IsFunction(value) {
		r.vm.Throw("TypeError", "a function or a symbol cannot be a body")
	}
	if vm.AsPromise(value) != nil {
		r.vm.Throw("TypeError", "a promise cannot be a body: await it first")
	}
	if goja.IsNull(value) {
		return []byte("null"), "application/json"
	}
	return vm.Must(value.ToObject(r.vm.Runtime).MarshalJSON()), "application/json"
}

// respond takes (status, headers, body).
func (r *run) respond(a vm.Args) any {
	r.check(r.host.Respond(a.Int(0), r.listFields(a.Argument(1)), a.Bytes(2)))
	return nil
}

// beginStream takes (status, headers).
func (r *run) beginStream(a vm.Args) any {
	r.check(r.host.Stream(a.Int(0), r.listFields(a.Argument(1))))
	return nil
}

func (r *run) write(chunk []byte) {
	if len(chunk) > 0 {
		r.check(r.host.Write(chunk))
	}
}

// relay takes (call, resolve, reject). It passes a reply's body on chunk by chunk, unseen by the guest.
func (r *run) relay(a vm.Args) any {
	c, resolve, reject := vm.Handle[*call](a.VM, a.Argument(0)), a.Argument(1), a.Argument(2)
	c.run.requireCurrent("this response's body")
	var next func(*engine.Event)
	next = func(event *engine.Event) {
		r.write(event.Data)
		switch {
		case event.Err != nil:
			r.vm.Call(reject, nil, r.callError(event.Err, c.stack))
		case event.End:
			r.vm.Call(resolve, nil)
		default:
			r.host.Read(c.id)
			r.expect(c, next)
		}
	}
	next(&engine.Event{})
	return nil
}

// checkBodySize takes the size of a body that the guest is gathering, and throws past the limit.
func (r *run) checkBodySize(a vm.Args) any {
	if size := int64(a.Int(0)); size > r.inv.BodyBytes {
		const detail = "materialized_body_bytes: the body is too large to hold whole"
		err := r.refusalError(&engine.Refusal{Code: "limit_exceeded", Status: 503, Limit: "materialized_body_bytes", Detail: detail})
		panic(r.explain(err, &origin{fault: &engine.Fault{Kind: engine.FaultBody, Text: detail, Observed: size}, hint: bodyHint}))
	}
	return nil
}
