// Package wasm runs WASI commands that speak CGI, on wazero's compiler. It knows nothing of pipes,
// budgets or grants.
package wasm

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"

	"github.com/paddock-sandbox/paddock/sandbox/internal/engine"
)

const (
	features  = api.CoreFeaturesV2 | experimental.CoreFeaturesTailCall | experimental.CoreFeaturesExtendedConst
	entry     = "_start"
	buildHint = "Build a WASI preview 1 command: GOOS=wasip1 GOARCH=wasm for Go, wasm32-wasip1 for Rust and clang."
)

// New returns the engine.
func New() engine.Backend { return wasmEngine{} }

type wasmEngine struct{}

// Compile packs the file name, the module and its native code into one artifact. Before them
// are the lengths of the first two, and the level of watch.
func (wasmEngine) Compile(given *engine.Source) (engine.Artifact, error) {
	filename, source := given.Filename, given.Bytes
	if err := checkPreamble(source); err != nil {
		return engine.Artifact{}, err
	}
	code := new(nativeCode)
	p, err := open(source, code, given.Watch)
	if err != nil {
		return engine.Artifact{}, err
	}
	defer p.Close()
	if err := p.checkInterface(); err != nil {
		return engine.Artifact{}, err
	}
	lengths := binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(nil, uint32(len(filename))), uint32(len(source)))
	return engine.Artifact{Bytes: slices.Concat(lengths, []byte{byte(given.Watch)}, []byte(filename), source, code.bytes)}, nil
}

func (wasmEngine) Load(artifact []byte) (engine.Module, error) {
	const watchAt, nameStart = 8, 9
	nameEnd := nameStart + binary.LittleEndian.Uint32(artifact)
	sourceEnd := nameEnd + binary.LittleEndian.Uint32(artifact[4:])
	code := &nativeCode{bytes: artifact[sourceEnd:]}
	p, err := open(artifact[nameEnd:sourceEnd], code, engine.Watch(artifact[watchAt]))
	if err != nil {
		return nil, err
	}
	p.filename, code.bytes = string(artifact[nameStart:nameEnd]), nil
	return p, nil
}

func checkPreamble(source []byte) error {
	switch {
	case !bytes.HasPrefix(source, []byte("\x00asm")):
		return bundleError("the file is not a binary Wasm module", buildHint+" Assemble a .wat file first.")
	case len(source) >= 8 && source[6] == 1:
		return bundleError("the file is a Wasm component, not a core module", buildHint)
	}
	return nil
}

func bundleError(text, hint string) *engine.Fault {
	return &engine.Fault{Kind: engine.FaultBundle, Text: text, Hint: hint}
}

type program struct {
	filename string
	watch    engine.Watch
	runtime  wazero.Runtime
	cache    wazero.CompilationCache
	module   wazero.CompiledModule
}

func open(source []byte, code *nativeCode, watch engine.Watch) (*program, error) {
	ctx := context.Background()
	p := &program{cache: cacheOn(code), watch: watch}
	config := wazero.NewRuntimeConfigCompiler().WithCoreFeatures(features).WithCompilationCache(p.cache)
	p.runtime = wazero.NewRuntimeWithConfig(ctx, config.WithCloseOnContextDone(watch >= engine.WatchLoops))
	compiling := ctx
	if watch >= engine.WatchCalls {
		compiling = experimental.WithFunctionListenerFactory(ctx, callListener{})
	}
	var err error
	p.module, err = p.runtime.CompileModule(compiling, source)
	if err != nil {
		p.Close()
		return nil, bundleError("invalid Wasm module: "+err.Error(),
			"Check that the file is whole. "+buildHint+" Threads, 64-bit memory and GC types are not supported.")
	}
	if err = errors.Join(instantiateWASI(ctx, p.runtime), instantiateImports(ctx, p.runtime)); err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

func (p *program) checkInterface() error {
	for _, wanted := range p.module.ImportedFunctions() {
		module, name, _ := wanted.Import()
		var offered api.FunctionDefinition
		if host := p.runtime.Module(module); host != nil {
			offered = host.ExportedFunctionDefinitions()[name]
		}
		if offered == nil {
			return bundleError(fmt.Sprintf("unknown import %q from %q", name, module),
				fmt.Sprintf("A module may import from %s and %s only. %s", wasi_snapshot_preview1.ModuleName, importModule, buildHint))
		}
		if signature(offered) != signature(wanted) {
			return bundleError(fmt.Sprintf("import %q from %q has the type %s", name, module, signature(wanted)),
				"Declare it as "+signature(offered)+".")
		}
	}
	if start := p.module.ExportedFunctions()[entry]; start == nil || len(start.ParamTypes()) > 0 {
		return bundleError("the module exports no "+entry+" function", "It is a library or a reactor. "+buildHint)
	}
	return nil
}

func signature(f api.FunctionDefinition) string {
	names := func(types []api.ValueType) (out []string) {
		for _, t := range types {
			out = append(out, api.ValueTypeName(t))
		}
		return out
	}
	return fmt.Sprint(names(f.ParamTypes()), " -> ", names(f.ResultTypes()))
}

func (p *program) NewInstance() engine.Instance { return &instance{program: p} }

func (p *program) Close() {
	_ = p.runtime.Close(context.Background())
	_ = p.cache.Close(context.Background())
}
