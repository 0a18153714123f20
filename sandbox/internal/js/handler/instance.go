// Package handler evaluates a tenant's module and calls its handler: it makes msg and ctx, turns the
// guest's calls into the world's, and sends the answer. It knows nothing of pipes, grants or budgets.
//
// Its state has three lifetimes. A module is shared by all its instances, an instance is one evaluated
// copy of it, and an invocation is one call of that copy's handler.
package handler

import (
	"github.com/dop251/goja"

	"github.com/paddock-sandbox/paddock/sandbox/internal/engine"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/diagnose"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/loop"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/realm"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/script"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/vm"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/web/ecmascript"
)

// module holds no JavaScript value, so it cannot carry state from one instance to the next.
type module struct {
	script   *script.Script
	library  *realm.Library
	patches  []*realm.Patch
	patterns ecmascript.Patterns
	thread   vm.Thread
}

// NewModule readies a script to be run with a library's globals.
func NewModule(s *script.Script, library *realm.Library) engine.Module {
	return &module{script: s, library: library, patches: library.PatchesFor(s.Text)}
}

func (m *module) Close() { m.thread.Close() }

// instance is one copy of a module.
type instance struct {
	module *module
	vm     *vm.VM
	realm  *realm.Realm
	turns  *loop.Turns

	// current is the invocation in progress, and invocations counts them.
	current     *invocation
	invocations int

	// entry answers requests, and scheduled takes ticks. A module that has been evaluated has at least one.
	entry, scheduled entry
	// unfilled has the function that fills each deferred namespace.
	unfilled map[*goja.Object]goja.Value
}

// entry is the handler that a module exports.
type entry struct {
	function, this goja.Value
	// takesRequest is true for fetch(request, env, ctx), and false for (msg, ctx).
	takesRequest bool
}

func (in *instance) hasEntry() bool { return in.entry.function != nil || in.scheduled.function != nil }

func (m *module) NewInstance() engine.Instance {
	v := vm.New()
	in := vm.State[instance](v)
	*in = instance{module: m, vm: v, realm: realm.New(v, m.library), turns: loop.NewTurns(v)}
	in.realm.Apply(m.patches)
	v.SetPromiseRejectionTracker(func(p *goja.Promise, op goja.PromiseRejectionOperation) { in.current.trackRejection(p, op) })
	return in
}

func (in *instance) Run(input *engine.Input, world engine.World) error {
	in.invocations++
	inv := &invocation{
		instance: in, vm: in.vm, realm: in.realm, input: input, world: world,
		loop:    in.turns.Begin(world),
		witness: diagnose.NewWitness(in.realm, in.module.script, in.invocations),
	}
	inv.loop.AfterMicrotasks = inv.announceRejections
	in.current = inv
	err := in.module.thread.Run(in.vm, func() { inv.guard(inv.main) })
	in.realm.EndInvocation()
	if err != nil {
		err = inv.faultOf(err)
	}
	in.turns.End()
	// A ctx that the guest keeps points at the invocation, and must not keep all this alive.
	*inv = invocation{instance: in, vm: in.vm, realm: in.realm}
	in.current = nil
	return err
}

func (in *instance) Interrupt() { in.vm.Interrupt() }

func (in *instance) Close() {}
