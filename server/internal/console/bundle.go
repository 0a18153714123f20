package console

import (
	"fmt"
	"path"

	"github.com/evanw/esbuild/pkg/api"
)

var loaders = map[string]api.Loader{".ts": api.LoaderTS, ".css": api.LoaderCSS}

// bundle joins a file of the app with all that it imports, which spares the browser some forty requests.
// The sources are part of the binary, so an error in them is a bug, and any test of the console finds it.
func bundle(entry string) []byte {
	result := api.Build(api.BuildOptions{
		EntryPoints: []string{entry}, Bundle: true, Format: api.FormatESModule,
		Plugins: []api.Plugin{{Name: "app", Setup: readEmbedded}},
	})
	if len(result.Errors) > 0 {
		panic(fmt.Sprintf("bundling the console's %s: %s", entry, result.Errors[0].Text))
	}
	return result.OutputFiles[0].Contents
}

func readEmbedded(build api.PluginBuild) {
	build.OnResolve(api.OnResolveOptions{Filter: "."}, func(args api.OnResolveArgs) (api.OnResolveResult, error) {
		return api.OnResolveResult{Namespace: "app", Path: path.Join(path.Dir(args.Importer), args.Path)}, nil
	})
	build.OnLoad(api.OnLoadOptions{Filter: "."}, func(args api.OnLoadArgs) (api.OnLoadResult, error) {
		content, err := app.ReadFile(path.Join("app", args.Path))
		text := string(content)
		return api.OnLoadResult{Contents: &text, Loader: loaders[path.Ext(args.Path)]}, err
	})
}
