package bundle

import (
	"fmt"
	"strings"

	"github.com/evanw/esbuild/pkg/api"

	"github.com/paddock-sandbox/paddock/internal/nodemodules"
)

// nodeModules matches the names of Node's own modules.
const nodeModules = `^(node:.*|(assert|async_hooks|buffer|child_process|cluster|crypto|dgram|diagnostics_channel|dns|events|` +
	`fs|http|http2|https|module|net|os|path|perf_hooks|process|querystring|readline|stream|string_decoder|timers|` +
	`tls|tty|url|util|v8|vm|worker_threads|zlib)(/.*)?)$`

// shimSpace is the namespace whose frames the sandbox leaves out of a stack.
const shimSpace = "paddock"

// resolveNodeModules leaves the modules that the sandbox offers as imports, and refuses the others.
func resolveNodeModules(build api.PluginBuild) {
	type probe struct{}
	build.OnResolve(api.OnResolveOptions{Filter: nodeModules}, func(args api.OnResolveArgs) (api.OnResolveResult, error) {
		if args.PluginData == (probe{}) {
			return api.OnResolveResult{}, nil
		}
		// An npm package of that name, or a package's own "browser" map, comes first.
		installed := build.Resolve(args.Path, api.ResolveOptions{
			Importer: args.Importer, ResolveDir: args.ResolveDir, Kind: args.Kind, PluginData: probe{},
		})
		if len(installed.Errors) == 0 {
			return api.OnResolveResult{}, nil
		}
		name := "node:" + strings.TrimPrefix(args.Path, "node:")
		// Packages ask for Node's modules in branches that never run here.
		guarded := inPackage(args.Importer) && args.Kind != api.ResolveJSImportStatement
		switch {
		case !nodemodules.Has(name) && !guarded:
			return api.OnResolveResult{Errors: []api.Message{{
				Text:   fmt.Sprintf("cannot import %q", args.Path),
				Detail: nodemodules.Hint(name),
			}}}, nil
		case args.Kind == api.ResolveJSRequireCall:
			return api.OnResolveResult{Path: name, Namespace: shimSpace}, nil
		}
		return api.OnResolveResult{Path: name, External: true}, nil
	})
	// An ES module has no require.
	build.OnLoad(api.OnLoadOptions{Filter: ".", Namespace: shimSpace}, func(args api.OnLoadArgs) (api.OnLoadResult, error) {
		if !nodemodules.Has(args.Path) {
			// The engine knows this failure by its code, and reads the path for its hint.
			const throw = `throw Object.assign(new Error(%q), { code: "MODULE_NOT_FOUND", specifier: %q })`
			return api.OnLoadResult{Contents: new(fmt.Sprintf(throw, "cannot require "+args.Path, args.Path))}, nil
		}
		return api.OnLoadResult{Contents: new(fmt.Sprintf("import m from %q; module.exports = m", args.Path))}, nil
	})
}
