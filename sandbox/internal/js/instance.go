package js

import (
	"slices"
	"strings"
	"time"

	"github.com/dop251/goja"

	"github.com/paddock-sandbox/paddock/sandbox/internal/engine"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/bundle"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/vm"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/web"
)

// instance is one copy of a module. What belongs to a single invocation is in its run.
type instance struct {
	program *program
	vm      *vm.VM
	realm   *web.Realm

	// run is the invocation in progress, and runs counts them.
	run  *run
	runs int

	handler   handler
	lastTimer int64
	regExp    goja.Value
	// unfilled has the function that fills each deferred namespace.
	unfilled map[*goja.Object]goja.Value
}

// handler is what a module exports.
type handler struct {
	function, this goja.Value
	// takesRequest is true for fetch(request, env, ctx), and false for (msg, ctx).
	takesRequest bool
}

func (p *program) NewInstance() engine.Instance {
	in := &instance{program: p, vm: vm.New()}
	in.realm = web.NewRealm(in.vm, in.hostOperation, p.patches)
	in.vm.SetTimeSource(func() time.Time { return in.run.now() })
	in.vm.SetPromiseRejectionTracker(func(p *goja.Promise, op goja.PromiseRejectionOperation) { in.run.trackRejection(p, op) })
	in.vm.SetAsyncContextTracker(in)
	return in
}

func (in *instance) Run(inv *engine.Input, host engine.World) error {
	in.runs++
	now := time.Now()
	r := &run{instance: in, serial: in.runs, inv: inv, host: host, clock: clock{started: now, taskStart: now}}
	in.run, in.vm.Suspended = r, 0
	err := in.program.thread.Run(in.vm, func() { r.guard(r.main) })
	in.realm.EndInvocation()
	if err != nil {
		err = r.faultOf(err)
	}
	// A ctx that the guest keeps points at the run, and must not keep all this alive.
	*r = run{instance: in, serial: r.serial}
	in.run = nil
	return err
}

func (in *instance) Interrupt() { in.vm.Interrupt() }

func (in *instance) Close() {}

// Grab, Resumed and Exited tie each promise reaction to the run that added it, and drop it if it
// falls due in a later one. Those added at top level belong to the module, and always run.
func (in *instance) Grab() any {
	owner := in.run
	if owner.evaluating {
		owner = nil
	}
	if w := in.run.awaits.begin(owner); w != nil {
		in.vm.Suspended++
		return w
	}
	return owner
}

func (in *instance) Resumed(grabbed any) {
	owner, _ := grabbed.(*run)
	w, _ := grabbed.(*wait)
	if w != nil {
		owner = w.owner
		in.vm.Suspended--
	}
	if owner != nil && owner != in.run {
		vm.SkipJob()
	}
	in.run.awaits.resume(w)
}

func (in *instance) Exited() {}

// evaluate runs the module's top level, and finds its handler.
func (r *run) evaluate() {
	r.evaluating = true
	module := vm.Must(r.vm.RunProgram(r.program.script.Program))
	r.await(r.vm.Call(module, nil, r.newLink()))
	r.runMicrotasks()
	r.failOnTopLevelIO()
	if r.handler.function == nil {
		r.vm.Stop(&engine.Fault{Kind: engine.FaultBundle, Text: "the module exports no handler", Hint: exportHint})
	}
	r.evaluating = false
}

var linkMethods = []string{"exports", "builtin", "thrown", "awaits", "rename", "regexp", "defer", "filled"}

// newLink makes the object that bundle.Link describes.
func (in *instance) newLink() goja.Value {
	return in.vm.NewLazy(linkMethods, func(method string) any {
		switch method {
		case "exports":
			return in.vm.Func(method, in.takeExports)
		case "builtin":
			return in.vm.Func("require", in.builtin)
		case "rename":
			return in.vm.Func(method, renameClass)
		case "defer":
			return in.vm.Func(method, in.deferNamespace)
		case "filled":
			return in.vm.Func(method, in.filledNamespace)
		case "awaits":
			return in.vm.Func("await", func(a vm.Args) any { in.run.awaits.next = a.Int(1); return a.Argument(0) })
		case "thrown":
			return in.vm.Func("throw", func(a vm.Args) any { in.run.noteThrown(a.Argument(0)); return a.Argument(0) })
		}
		return in.vm.Func("RegExp", in.newRegExp)
	})
}

func (in *instance) takeExports(a vm.Args) any {
	if object, ok := a.Argument(0).(*goja.Object); ok {
		if handle := object.Get("handle"); vm.IsFunction(handle) {
			in.handler = handler{function: handle, this: object}
		} else if fetch := object.Get("fetch"); vm.IsFunction(fetch) {
			in.handler = handler{function: fetch, this: object, takesRequest: true}
		} else if vm.IsFunction(object) {
			in.handler = handler{function: object}
		}
	}
	if named := a.Argument(1); in.handler.function == nil && vm.IsFunction(named) {
		in.handler = handler{function: named}
	}
	return nil
}

func (in *instance) deferNamespace(a vm.Args) any {
	if in.unfilled == nil {
		in.unfilled = map[*goja.Object]goja.Value{}
	}
	in.unfilled[a.Argument(0).ToObject(in.vm.Runtime)] = a.Argument(1)
	return nil
}

func (in *instance) filledNamespace(a vm.Args) any {
	namespace, _ := a.Argument(0).(*goja.Object)
	if fill := in.unfilled[namespace]; fill != nil {
		delete(in.unfilled, namespace)
		in.vm.Call(fill, nil)
	}
	return a.Argument(0)
}

func renameClass(a vm.Args) any {
	class := a.Argument(0).ToObject(a.VM.Runtime)
	if !vm.IsFunction(class.Get("name")) { // a static method of that name
		vm.Check(class.DefineDataProperty("name", a.Argument(1), goja.FLAG_FALSE, goja.FLAG_TRUE, goja.FLAG_FALSE))
	}
	return nil
}

func (in *instance) builtin(a vm.Args) any {
	path := a.String(0)
	name := strings.TrimPrefix(path, "node:")
	if !slices.Contains(bundle.Builtins, name) {
		err := in.vm.NewError("Error", "Cannot find module '"+path+"'")
		vm.Define(err, "code", in.vm.ToValue("MODULE_NOT_FOUND"))
		panic(in.run.explain(err, &origin{hint: bundle.ImportHint(path)}))
	}
	return in.realm.Export("node-"+name, "exported")
}
