// Package js is the JavaScript engine: it evaluates a module, calls its handler, runs the event
// loop, and says in the tenant's terms why a run failed. It reaches the world only through an
// engine.World, and leaves the limits on time and memory to the worker.
package js

import (
	"github.com/paddock-sandbox/paddock/sandbox/internal/engine"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/bundle"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/vm"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/web"
)

// New returns the engine.
func New() engine.Backend { return jsEngine{} }

type jsEngine struct{}

func (jsEngine) Compile(filename string, source []byte) ([]byte, error) {
	return bundle.Compile(filename, source)
}

func (jsEngine) Load(artifact []byte) (engine.Module, error) {
	script, err := bundle.Load(artifact)
	if err != nil {
		return nil, err
	}
	return &program{script: script, patches: web.PatchesFor(script.Text)}, nil
}

// program holds what its instances share. None of it is a JavaScript value, so none can carry
// state from one instance to the next.
type program struct {
	script  *bundle.Script
	patches []string
	regexps regexpCache
	thread  vm.Thread
}

func (p *program) Close() { p.thread.Close() }
