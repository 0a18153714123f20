package web

import (
	"reflect"

	"github.com/dop251/goja"

	"github.com/paddock-sandbox/paddock/sandbox/internal/js/vm"
)

// maxStandIns is how many an invocation may make. Past it, loading the classes is the cheaper way.
const maxStandIns = 64

// standIn is an object of the web API whose class has not been loaded. Defining Request, Response,
// URL and URLSearchParams costs several times as much as all the rest of a small handler's run, which
// mostly reads one or two of their properties. So these begin as proxies that answer those reads
// from Go. On any other use the class is loaded, and its constructor is run on the same object.
//
// A standIn is its proxy's handler, and so sees each operation as a look-up of its trap.
type standIn struct {
	vm.Sealed
	realm  *Realm
	module string
	// light is nil once the object is the real thing, and then the proxy only forwards.
	light         light
	proxy, target *goja.Object
}

// light is the part of an object that Go implements.
type light interface {
	// get returns nil for a property that needs the class.
	get(s *standIn, key string) any
	// become makes s a true instance of its class.
	become(s *standIn)
}

// standIns is a realm's share of this.
type standIns struct {
	newProxy                         goja.Constructor
	getTrap, constructTrap, getParam goja.Value
	// constructors and instances are made real when their module loads, since the guest may then
	// apply the class's methods to them, which no trap sees. Instances are listed for one invocation.
	constructors, instances []*standIn
}

// mayStandIn reports whether another instance of a module's class can be a stand-in.
func (r *Realm) mayStandIn(module string) bool {
	return !r.Loaded(module) && len(r.instances) < maxStandIns
}

func (r *Realm) newStandIn(module string, target *goja.Object, l light) *standIn {
	if r.newProxy == nil {
		r.newProxy, _ = goja.AssertConstructor(r.vm.Get("Proxy"))
		r.getTrap, r.constructTrap = r.vm.ToValue(getTrap), r.vm.ToValue(constructTrap)
	}
	s := &standIn{realm: r, module: module, light: l, target: target}
	s.proxy = vm.Must(r.newProxy(nil, target, r.vm.NewDynamicObject(s)))
	return s
}

func (r *Realm) newInstance(module string, l light) *standIn {
	s := r.newStandIn(module, r.vm.NewObject(), l)
	r.instances = append(r.instances, s)
	return s
}

// lightOf returns nil for a value that is no stand-in, or no longer one.
func lightOf(value goja.Value) light {
	if object, ok := value.(*goja.Object); ok && object.ExportType() == reflect.TypeFor[goja.Proxy]() {
		if handler := object.Export().(goja.Proxy).Handler(); handler != nil && handler.ExportType() == reflect.TypeFor[*standIn]() {
			return handler.Export().(*standIn).light
		}
	}
	return nil
}

// Get finds a trap.
func (s *standIn) Get(trap string) goja.Value {
	if s.light != nil && !s.realm.Loaded(s.module) {
		switch trap {
		case "get":
			return s.realm.getTrap
		case "construct":
			return s.realm.constructTrap
		}
	}
	s.becomeReal()
	return goja.Undefined()
}

func getTrap(call goja.FunctionCall) goja.Value {
	s, key := call.This.Export().(*standIn), call.Argument(1)
	if goja.IsString(key) && call.Argument(2) == s.proxy {
		name := key.String()
		if value := s.light.get(s, name); value != nil {
			return s.realm.vm.Value(value)
		}
		if name == "then" { // await asks every object
			return s.realm.vm.Value(s.target.Get(name))
		}
	}
	s.becomeReal()
	return s.realm.Call("adoption", "get", call.Arguments...)
}

func (s *standIn) becomeReal() {
	if l := s.light; l != nil {
		s.light = nil
		l.become(s)
	}
}

// adopt has the module run its class's constructor on the proxy. It returns the class's prototype.
func (s *standIn) adopt(state ...goja.Value) {
	prototype := s.realm.Call(s.module, "adoptStandIn", append([]goja.Value{s.proxy}, state...)...)
	vm.Check(s.target.SetPrototype(prototype.(*goja.Object)))
}

func (r *Realm) replaceStandIns(module string) {
	for _, list := range [][]*standIn{r.constructors, r.instances} {
		for _, s := range list {
			if s.module == module {
				s.becomeReal()
			}
		}
	}
}

// lightClass is a stand-in for a constructor.
type lightClass struct {
	name string
	// construct returns nil for arguments that need the class.
	construct func(r *Realm, first, second goja.Value) goja.Value
	// json is Response's one static method that needs no class.
	json goja.Value
}

func (r *Realm) newClass(module string, c *lightClass) goja.Value {
	target := r.vm.ToValue(func(call goja.ConstructorCall) *goja.Object {
		if call.NewTarget == nil {
			r.vm.Throw("TypeError", "Class constructor %s cannot be invoked without 'new'", c.name)
		}
		class, _ := goja.AssertConstructor(r.Export(module, c.name))
		return vm.Must(class(call.NewTarget, call.Arguments...))
	})
	s := r.newStandIn(module, target.(*goja.Object), c)
	r.constructors = append(r.constructors, s)
	return s.proxy
}

func constructTrap(call goja.FunctionCall) goja.Value {
	s, args := call.This.Export().(*standIn), call.Argument(1).(*goja.Object)
	if class, ok := s.light.(*lightClass); ok && call.Argument(2) == s.proxy && s.realm.mayStandIn(s.module) {
		if instance := class.construct(s.realm, args.GetIdx(0), args.GetIdx(1)); instance != nil {
			return instance
		}
	}
	s.becomeReal()
	return s.realm.Call("adoption", "construct", call.Arguments...)
}

func (c *lightClass) get(s *standIn, key string) any {
	if c.name != "Response" || key != "json" {
		return nil
	}
	if c.json == nil {
		c.json = s.realm.vm.Func(key, s.realm.respondJSON)
	}
	return c.json
}

func (c *lightClass) become(s *standIn) {
	s.realm.Call("adoption", "adoptClass", s.proxy, s.target, s.realm.Export(s.module, c.name))
}
