package web

import (
	"slices"
	"strings"

	"github.com/dop251/goja"
	"golang.org/x/net/http/httpguts"

	"github.com/paddock-sandbox/paddock/sandbox/internal/engine"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/vm"
)

// What stand-ins can do without their classes. Each shortcut takes only the plainest arguments, and
// leaves the rest, with every error, to the TypeScript.

// HeaderList gives pairs as the web API holds them, with a character for each byte of a value.
func HeaderList(header []engine.Field) []any {
	list := make([]any, len(header))
	for i, field := range header {
		list[i] = []string{field.Name, DecodeLatin1(field.Value)}
	}
	return list
}

func requestHeaders(a vm.Args) any { return HeaderList(vm.Handle[[]engine.Field](a.VM, a.Argument(0))) }

// NewRequest makes the Request of a fetch handler, which takes over the body's memory.
func (r *Realm) NewRequest(request *engine.Incoming) goja.Value {
	light := (*lightRequest)(request)
	if r.mayStandIn("request") {
		return r.newInstance("request", light).proxy
	}
	return r.Call("request", "incomingRequest", light.state(r.vm)...)
}

type lightRequest engine.Incoming

func (q *lightRequest) state(v *vm.VM) []goja.Value {
	body := goja.Null()
	if len(q.Body) > 0 {
		body = v.NewBytes(q.Body)
	}
	return []goja.Value{v.ToValue(q.Method), v.ToValue(q.Origin + q.URL), v.NewHandle(q.Header), body}
}

func (q *lightRequest) get(_ *standIn, key string) any {
	switch key {
	case "method":
		return q.Method
	case "url":
		return q.Origin + q.URL
	}
	return nil
}

func (q *lightRequest) become(s *standIn) { s.adopt(q.state(s.realm.vm)...) }

// urlPartNames are in the order of parseURL's result.
var urlPartNames = []string{"href", "protocol", "username", "password", "hostname", "port", "pathname", "search", "hash"}

type lightURL struct {
	parts  []string
	params *standIn
}

func (r *Realm) newURL(input, base goja.Value) goja.Value {
	if input == nil || !goja.IsString(input) || base != nil || r.Loaded("url-search-params") {
		return nil
	}
	parts := parseAbsolute(input.String())
	if parts == nil {
		return nil
	}
	return r.newInstance("url", &lightURL{parts: parts}).proxy
}

func (u *lightURL) get(s *standIn, key string) any {
	if i := slices.Index(urlPartNames, key); i >= 0 {
		return u.parts[i]
	}
	if key != "searchParams" {
		return nil
	}
	if u.params == nil {
		u.params = s.realm.newInstance("url-search-params", &lightParams{url: s, search: u.get(s, "search").(string)})
	}
	return u.params.proxy
}

func (u *lightURL) become(s *standIn) {
	params := goja.Undefined()
	if u.params != nil {
		u.params.becomeReal()
		params = u.params.proxy
	}
	s.adopt(s.realm.vm.Value(u.parts), params)
}

type lightParams struct {
	url    *standIn
	search string
}

func (*lightParams) get(s *standIn, key string) any {
	if key != "get" {
		return nil
	}
	r := s.realm
	if r.getParam == nil {
		r.getParam = r.vm.Func(key, r.firstParam)
	}
	return r.getParam
}

// firstParam is URLSearchParams.prototype.get.
func (r *Realm) firstParam(a vm.Args) any {
	params, ok := lightOf(a.This).(*lightParams)
	if !ok || !goja.IsString(a.Argument(0)) {
		class := r.Export("url-search-params", "URLSearchParams").(*goja.Object)
		return r.vm.Call(class.Get("prototype").(*goja.Object).Get("get"), a.This, a.Arguments...)
	}
	for name, value := range queryPairs(params.search) {
		if name == a.String(0) {
			return value
		}
	}
	return goja.Null()
}

func (p *lightParams) become(s *standIn) {
	s.adopt()
	p.url.becomeReal()
}

// PlainResponse is a Response with a body of text, which the guest has made and not looked into.
type PlainResponse struct {
	Status int
	Header []engine.Field
	Body   string
}

// AsPlainResponse returns nil for any other value.
func AsPlainResponse(value goja.Value) *PlainResponse {
	response, _ := lightOf(value).(*PlainResponse)
	return response
}

func (p *PlainResponse) get(_ *standIn, key string) any {
	if key == "status" {
		return p.Status
	}
	return nil
}

func (p *PlainResponse) become(s *standIn) {
	v := s.realm.vm
	s.adopt(v.ToValue(p.Status), v.Value(HeaderList(p.Header)), v.ToValue(p.Body))
}

func (r *Realm) newTextResponse(body, init goja.Value) goja.Value {
	if body == nil || !goja.IsString(body) {
		return nil
	}
	response := r.plainResponse(init, "text/plain;charset=UTF-8")
	if response == nil {
		return nil
	}
	response.Body = body.String()
	return r.newInstance("response", response).proxy
}

// respondJSON is Response.json.
func (r *Realm) respondJSON(a vm.Args) any {
	if value, ok := a.Argument(0).(*goja.Object); ok && !vm.IsFunction(value) && r.mayStandIn("response") {
		if response := r.plainResponse(a.Argument(1), "application/json"); response != nil {
			response.Body = vm.AsString(vm.Must(value.MarshalJSON()))
			return r.newInstance("response", response).proxy
		}
	}
	return r.vm.Call(r.Export("response", "Response").(*goja.Object).Get("json"), a.This, a.Arguments...)
}

// plainResponse reads options of the form { status, headers }, and returns nil for any other.
func (r *Realm) plainResponse(init goja.Value, contentType string) *PlainResponse {
	response := &PlainResponse{Status: 200}
	if !vm.Absent(init) && !r.readEach(init, func(key string, value goja.Value) bool {
		if key == "status" && goja.IsNumber(value) {
			status := value.ToInteger()
			response.Status = int(status)
			return status >= 200 && status <= 599 && status != 204 && status != 205 && status != 304
		}
		return key == "headers" && r.readEach(value, response.addHeader)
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
	return httpguts.ValidHeaderFieldName(name) && httpguts.ValidHeaderFieldValue(text) && isASCII(text)
}

// readEach reports whether a value is an object literal, and read accepts each of its properties.
func (r *Realm) readEach(value goja.Value, read func(key string, value goja.Value) bool) bool {
	object, ok := value.(*goja.Object)
	if !ok || object.Prototype() != r.vm.NewObject().Prototype() || len(object.Symbols()) > 0 {
		return false
	}
	return !slices.ContainsFunc(object.Keys(), func(key string) bool { return !read(key, r.vm.Value(object.Get(key))) })
}
