package fetch

import (
	"slices"
	"strings"

	"github.com/dop251/goja"
	"golang.org/x/net/http/httpguts"

	"github.com/paddock-sandbox/paddock/sandbox/internal/engine"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/realm"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/vm"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/web/base"
)

// What stand-ins can do without their classes. Each shortcut takes only the plainest arguments, and
// leaves the rest, with every error, to the TypeScript.

// HeaderList gives pairs as the web API holds them, with a character for each byte of a value.
func HeaderList(header []engine.Field) []any {
	list := make([]any, len(header))
	for i, field := range header {
		list[i] = []string{field.Name, base.DecodeLatin1(field.Value)}
	}
	return list
}

// incoming is what the TypeScript has a handle of.
type incoming struct {
	header []engine.Field
	owner  any
}

func requestHeaders(a vm.Args) any {
	return HeaderList(vm.Handle[*incoming](a.VM, a.Argument(0)).header)
}

// OwnerOf gives the owner of the request that a handle stands for.
func OwnerOf(v *vm.VM, handle goja.Value) any { return vm.Handle[*incoming](v, handle).owner }

// NewRequest makes the Request of a fetch handler, which takes over the body's memory.
func NewRequest(r *realm.Realm, request *engine.Incoming, owner any) goja.Value {
	light := &lightRequest{request: request, owner: owner}
	if r.MayStandIn("fetch/request") {
		return r.NewInstance("fetch/request", light).Proxy
	}
	return r.Call("fetch/request", "incomingRequest", light.state(r.VM)...)
}

type lightRequest struct {
	request *engine.Incoming
	owner   any
}

func (q *lightRequest) state(v *vm.VM) []goja.Value {
	request, body := q.request, goja.Null()
	if len(request.Body) > 0 {
		body = v.NewBytes(request.Body)
	}
	handle := v.NewHandle(&incoming{header: request.Header, owner: q.owner})
	return []goja.Value{v.ToValue(request.Method), v.ToValue(request.Origin + request.URL), handle, body}
}

func (q *lightRequest) Get(_ *realm.StandIn, key string) any {
	switch key {
	case "method":
		return q.request.Method
	case "url":
		return q.request.Origin + q.request.URL
	}
	return nil
}

func (q *lightRequest) Become(s *realm.StandIn) { s.Adopt(q.state(s.Realm.VM)...) }

// PlainResponse is a Response with a body of text, which the guest has made and not looked into.
type PlainResponse struct {
	Status int
	Header []engine.Field
	Body   string
}

// AsPlainResponse returns nil for any other value.
func AsPlainResponse(value goja.Value) *PlainResponse {
	response, _ := realm.LightOf(value).(*PlainResponse)
	return response
}

// Get answers the one read that needs no class.
func (p *PlainResponse) Get(_ *realm.StandIn, key string) any {
	if key == "status" {
		return p.Status
	}
	return nil
}

// Become hands the state over to the class.
func (p *PlainResponse) Become(s *realm.StandIn) {
	v := s.Realm.VM
	s.Adopt(v.ToValue(p.Status), v.Value(HeaderList(p.Header)), v.ToValue(p.Body))
}

func newTextResponse(r *realm.Realm, body, init goja.Value) goja.Value {
	if body == nil || !goja.IsString(body) {
		return nil
	}
	response := plainResponse(r, init, "text/plain;charset=UTF-8")
	if response == nil {
		return nil
	}
	response.Body = body.String()
	return r.NewInstance("fetch/response", response).Proxy
}

// respondJSON is Response.json.
func respondJSON(a vm.Args) any {
	r := realm.Of(a.VM)
	if value, ok := a.Argument(0).(*goja.Object); ok && !vm.IsFunction(value) && r.MayStandIn("fetch/response") {
		if response := plainResponse(r, a.Argument(1), "application/json"); response != nil {
			response.Body = vm.AsString(vm.Must(value.MarshalJSON()))
			r.WroteJSON(value, response.Body)
			return r.NewInstance("fetch/response", response).Proxy
		}
	}
	return r.VM.Call(r.Export("fetch/response", "Response").(*goja.Object).Get("json"), a.This, a.Arguments...)
}

// plainResponse reads options of the form { status, headers }, and returns nil for any other.
func plainResponse(r *realm.Realm, init goja.Value, contentType string) *PlainResponse {
	response := &PlainResponse{Status: 200}
	if !vm.Absent(init) && !readEach(r, init, func(key string, value goja.Value) bool {
		if key == "status" && goja.IsNumber(value) {
			status := value.ToInteger()
			response.Status = int(status)
			return status >= 200 && status <= 599 && status != 204 && status != 205 && status != 304
		}
		return key == "headers" && readEach(r, value, response.addHeader)
	}) {
		return nil
	}
	if !slices.ContainsFunc(response.Header, func(field engine.Field) bool { return field.Name == "content-type" }) {
		response.Header = append(response.Header, engine.Field{Name: "content-type", Value: contentType})
	}
	return response
}

func (p *PlainResponse) addHeader(name string, value goja.Value) bool {
	if !goja.IsString(value) {
		return false
	}
	text := value.String()
	p.Header = append(p.Header, engine.Field{Name: strings.ToLower(name), Value: strings.Trim(text, " \t")})
	return httpguts.ValidHeaderFieldName(name) && httpguts.ValidHeaderFieldValue(text) && base.IsASCII(text)
}

// readEach reports whether a value is an object literal, and read accepts each of its properties.
func readEach(r *realm.Realm, value goja.Value, read func(key string, value goja.Value) bool) bool {
	object, ok := value.(*goja.Object)
	if !ok || object.Prototype() != r.VM.NewObject().Prototype() || len(object.Symbols()) > 0 {
		return false
	}
	return !slices.ContainsFunc(object.Keys(), func(key string) bool { return !read(key, r.VM.Value(object.Get(key))) })
}
