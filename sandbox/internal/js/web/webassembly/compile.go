//go:build !nowasm

package webassembly

import (
	"bytes"
	"context"
	"crypto/sha256"
	"slices"
	"sync"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/paddock-sandbox/paddock/sandbox/internal/js/vm"
)

// Built says whether this binary has wazero.
const Built = true

func operations() map[string]vm.Native {
	return map[string]vm.Native{
		"compileModule": compileModule, "customSections": customSections,
		"instantiateModule": instantiateModule, "callFunction": callFunction,
		"newMemory": newMemory, "memoryBuffer": memoryBuffer, "growMemory": growMemory,
		"newGlobal": newGlobal, "getGlobal": getGlobal, "setGlobal": setGlobal,
		"newTable": newTable, "useTable": useTable, "tableFunction": tableFunction,
	}
}

// A worker keeps the native code of the modules that it used last, up to this many and this size in Wasm.
const (
	maxKeptModules = 128
	maxKeptBytes   = 32 << 20
)

// compiler is shared by all that a worker runs.
type compiler struct {
	config wazero.RuntimeConfig
	// runtime compiles everything, since types match only within one.
	runtime wazero.Runtime

	mu sync.Mutex
	// kept has the latest last.
	kept      []keptModule
	keptBytes int
}

type keptModule struct {
	digest [sha256.Size]byte
	size   int
	code   wazero.CompiledModule
}

var sharedCompiler = sync.OnceValue(func() *compiler {
	const features = api.CoreFeaturesV2 | experimental.CoreFeaturesTailCall | experimental.CoreFeaturesExtendedConst
	config := wazero.NewRuntimeConfigCompiler().WithCoreFeatures(features).WithDebugInfoEnabled(false).
		WithCompilationCache(wazero.NewCompilationCache())
	return &compiler{config: config, runtime: wazero.NewRuntimeWithConfig(context.Background(), config)}
})

// compile gives a binary's native code, to be instantiated before compile is called again.
func (c *compiler) compile(binary []byte) (wazero.CompiledModule, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	digest := sha256.Sum256(binary)
	if i := slices.IndexFunc(c.kept, func(k keptModule) bool { return k.digest == digest }); i >= 0 {
		found := c.kept[i]
		c.kept = append(slices.Delete(c.kept, i, i+1), found)
		return found.code, nil
	}
	code, err := c.runtime.CompileModule(context.Background(), binary)
	if err != nil {
		return nil, err
	}
	for len(c.kept) == maxKeptModules || len(c.kept) > 0 && c.keptBytes+len(binary) > maxKeptBytes {
		_ = c.kept[0].code.Close(context.Background()) // its instances live on
		c.keptBytes -= c.kept[0].size
		c.kept = slices.Delete(c.kept, 0, 1)
	}
	c.kept = append(c.kept, keptModule{digest, len(binary), code})
	c.keptBytes += len(binary)
	return code, nil
}

// instantiate uses a runtime of its own. A shared one would list the instance, and so keep it alive until it is closed.
func (c *compiler) instantiate(ctx context.Context, code wazero.CompiledModule) (api.Module, error) {
	config := wazero.NewModuleConfig().WithName("").WithStartFunctions()
	return wazero.NewRuntimeWithConfig(ctx, c.config).InstantiateModule(ctx, code, config)
}

func compileModule(a vm.Args) any {
	m, err := readModule(bytes.Clone(a.Bytes(0)))
	if err == nil {
		_, err = sharedCompiler().compile(m.binary)
	}
	if err != nil {
		throw(a.VM, "CompileError", err.Error())
	}
	imports, exports := []any{}, []any{}
	for _, wanted := range m.imports {
		entry := []any{wanted.module, wanted.name, wanted.kind.String()}
		if wanted.kind == globalKind {
			entry = append(entry, api.ValueTypeName(wanted.descriptor[0]))
		}
		imports = append(imports, entry)
	}
	for _, export := range m.exports {
		exports = append(exports, []any{export.name, export.kind.String()})
	}
	return []any{a.VM.NewHandle(m), imports, exports}
}

func customSections(a vm.Args) any {
	found := []any{}
	for _, content := range vm.Handle[*module](a.VM, a.Argument(0)).custom[a.String(1)] {
		found = append(found, bytes.Clone(content))
	}
	return found
}
