// Package web owns a guest's globals: the web API, and what packages expect of Node. Each standard
// is a TypeScript module in src, loaded on first use, over the host operations that src/host.d.ts
// declares. Those that only compute are here. It knows nothing of invocations: the engine supplies
// the operations that do.
package web

//go:generate go run ./generate

import (
	"embed"
	"sync"

	"github.com/dop251/goja"

	"github.com/paddock-sandbox/paddock/sandbox/internal/js/vm"
)

//go:embed gen/*.js
var generated embed.FS

// programs has each module that a realm in this process has needed.
var programs sync.Map

func programOf(module string) *goja.Program {
	program, ok := programs.Load(module)
	if !ok {
		source := vm.Must(generated.ReadFile("gen/" + module + ".js"))
		program = goja.MustCompile("paddock:"+module, string(source), true)
		programs.Store(module, program)
	}
	return program.(*goja.Program)
}

// hostModule is the name under which modules import host operations.
const hostModule = "host"

// Realm is the web API of one VM.
type Realm struct {
	vm         *vm.VM
	operations func(name string) vm.Native

	require   goja.Value
	exports   map[string]*goja.Object
	resources map[*func()]struct{}
	parsed    parsedObjects
	standIns
}

// NewRealm gives a VM its globals. operations finds the host operations that this package lacks,
// and patches come from PatchesFor.
func NewRealm(v *vm.VM, operations func(name string) vm.Native, patches []string) *Realm {
	r := &Realm{vm: v, operations: operations}
	vm.Check(v.GlobalObject().SetPrototype(v.NewDynamicObject(&lazyGlobals{realm: r})))
	for _, module := range patches {
		r.load(module)
	}
	return r
}

// Loaded reports whether anything has used a module yet.
func (r *Realm) Loaded(module string) bool { return r.exports[module] != nil }

// Export gives one export of a module.
func (r *Realm) Export(module, name string) goja.Value { return r.load(module).Get(name) }

// Call calls a function that a module exports.
func (r *Realm) Call(module, name string, args ...goja.Value) goja.Value {
	return r.vm.Call(r.Export(module, name), nil, args...)
}

func (r *Realm) load(module string) *goja.Object {
	if exports := r.exports[module]; exports != nil {
		return exports
	}
	if r.exports == nil {
		host := r.vm.NewDynamicObject(&hostOperations{realm: r, made: map[string]goja.Value{}})
		r.exports = map[string]*goja.Object{hostModule: host}
		r.require = r.vm.ToValue(r.importModule)
		return r.load(module)
	}
	exports := r.vm.Call(vm.Must(r.vm.RunProgram(programOf(module))), nil, r.require).(*goja.Object)
	r.exports[module] = exports
	r.replaceStandIns(module)
	return exports
}

// importModule loads nothing. Generated code reads each import from its result at the place of
// use, so a module's dependencies cost nothing until they are touched.
func (r *Realm) importModule(call goja.FunctionCall) goja.Value {
	module := call.Argument(0).String()
	if exports := r.exports[module]; exports != nil {
		return exports
	}
	return r.vm.NewDynamicObject(&lazyModule{realm: r, name: module})
}

type lazyModule struct {
	vm.Sealed
	realm *Realm
	name  string
}

func (m *lazyModule) Get(name string) goja.Value { return m.realm.Export(m.name, name) }

type hostOperations struct {
	vm.Sealed
	realm *Realm
	made  map[string]goja.Value
}

func (h *hostOperations) Get(name string) goja.Value {
	function := h.made[name]
	if function == nil {
		native := h.realm.operation(name)
		if native == nil {
			native = h.realm.operations(name)
		}
		if native == nil {
			panic("web: no host operation " + name)
		}
		function = h.realm.vm.Func(name, native)
		h.made[name] = function
	}
	return function
}

// track has EndInvocation release something that the collector cannot. It returns a function that does so early.
func (r *Realm) track(release func()) func() {
	if r.resources == nil {
		r.resources = map[*func()]struct{}{}
	}
	r.resources[&release] = struct{}{}
	return func() {
		delete(r.resources, &release)
		release()
	}
}

// EndInvocation lets go of what an invocation left open.
func (r *Realm) EndInvocation() {
	clear(r.instances)
	r.instances = r.instances[:0]
	for release := range r.resources {
		(*release)()
	}
	r.resources = nil
}
