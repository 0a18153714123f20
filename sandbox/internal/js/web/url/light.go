package url

import (
	"slices"

	"github.com/dop251/goja"

	"github.com/paddock-sandbox/paddock/sandbox/internal/js/realm"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/vm"
)

// What stand-ins for URL and URLSearchParams can do without their classes.

// urlPartNames are in the order of parseURL's result.
var urlPartNames = []string{"href", "protocol", "username", "password", "hostname", "port", "pathname", "search", "hash"}

type lightURL struct {
	parts  []string
	params *realm.StandIn
}

func newURL(r *realm.Realm, input, base goja.Value) goja.Value {
	if input == nil || !goja.IsString(input) || base != nil || r.Loaded("url/url-search-params") {
		return nil
	}
	parts := parseAbsolute(input.String())
	if parts == nil {
		return nil
	}
	return r.NewInstance("url/url", &lightURL{parts: parts}).Proxy
}

func (u *lightURL) Get(s *realm.StandIn, key string) any {
	if i := slices.Index(urlPartNames, key); i >= 0 {
		return u.parts[i]
	}
	if key != "searchParams" {
		return nil
	}
	if u.params == nil {
		u.params = s.Realm.NewInstance("url/url-search-params", &lightParams{url: s, search: u.Get(s, "search").(string)})
	}
	return u.params.Proxy
}

func (u *lightURL) Become(s *realm.StandIn) {
	params := goja.Undefined()
	if u.params != nil {
		u.params.BecomeReal()
		params = u.params.Proxy
	}
	s.Adopt(s.Realm.VM.Value(u.parts), params)
}

// sharedMethods are made once for a VM, so that all stand-ins give the same function, as a prototype would.
type sharedMethods struct{ get goja.Value }

type lightParams struct {
	url    *realm.StandIn
	search string
}

func (*lightParams) Get(s *realm.StandIn, key string) any {
	if key != "get" {
		return nil
	}
	shared := vm.State[sharedMethods](s.Realm.VM)
	if shared.get == nil {
		shared.get = s.Realm.VM.Func(key, firstParam)
	}
	return shared.get
}

// firstParam is URLSearchParams.prototype.get.
func firstParam(a vm.Args) any {
	r := realm.Of(a.VM)
	params, ok := realm.LightOf(a.This).(*lightParams)
	if !ok || !goja.IsString(a.Argument(0)) {
		class := r.Export("url/url-search-params", "URLSearchParams").(*goja.Object)
		return r.VM.Call(class.Get("prototype").(*goja.Object).Get("get"), a.This, a.Arguments...)
	}
	for name, value := range queryPairs(params.search) {
		if name == a.String(0) {
			return value
		}
	}
	return goja.Null()
}

func (p *lightParams) Become(s *realm.StandIn) {
	s.Adopt()
	p.url.BecomeReal()
}
