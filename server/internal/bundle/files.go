package bundle

import (
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/evanw/esbuild/pkg/api"

	"github.com/paddock-sandbox/paddock/internal/filekinds"
)

func textLoaders() map[string]api.Loader {
	byExtension := map[string]api.Loader{}
	for _, extension := range filekinds.Text {
		byExtension[extension] = api.LoaderText
	}
	return byExtension
}

// refuseOtherFiles has an import of an unknown kind of file say what can be imported.
func refuseOtherFiles(build api.PluginBuild) {
	build.OnLoad(api.OnLoadOptions{Filter: ".", Namespace: "file"}, func(args api.OnLoadArgs) (api.OnLoadResult, error) {
		extension := filepath.Ext(args.Path)
		isCode := extension == "" || extension == ".wasm" || filekinds.CodeLoader(args.Path) != api.LoaderNone
		// esbuild reads any file that is imported `with { type }`, and packages import style sheets that go unused.
		if isCode || slices.Contains(filekinds.Text, extension) || args.With["type"] != "" || extension == ".css" {
			return api.OnLoadResult{}, nil
		}
		// There is no file behind what a package's "browser" map has switched off, such as "./util.inspect".
		if _, err := os.Stat(args.Path); err != nil {
			return api.OnLoadResult{}, nil //nolint:nilerr // esbuild makes an empty module of it
		}
		return api.OnLoadResult{Errors: []api.Message{{
			Text: fmt.Sprintf("cannot import %s, which is a %s file", filepath.Base(args.Path), extension),
			Detail: "A handler can import JavaScript, TypeScript, JSON and Wasm, and as text the files that end in " +
				strings.Join(filekinds.Text, ", ") + `. For any other text, add with { type: "text" } to the import.`,
		}}}, nil
	})
}

// ownFiles loads the files outside node_modules. Left to itself, esbuild would turn text in
// another encoding into replacement characters without a word.
type ownFiles struct {
	mu    sync.Mutex
	paths []string
}

func (f *ownFiles) setup(build api.PluginBuild) {
	build.OnLoad(api.OnLoadOptions{Filter: ".", Namespace: "file"}, func(args api.OnLoadArgs) (api.OnLoadResult, error) {
		if filepath.Ext(args.Path) == ".wasm" && args.With["type"] == "" {
			f.note(args.Path)
			return loadWasm(args.Path)
		}
		if inPackage(args.Path) {
			return api.OnLoadResult{}, nil
		}
		f.note(args.Path)
		content, err := os.ReadFile(args.Path)
		if err == nil && !utf8.Valid(content) {
			err = fmt.Errorf("%s is not UTF-8: save it with that encoding", filepath.Base(args.Path))
		}
		loader := filekinds.CodeLoader(args.Path)
		if err != nil || loader == api.LoaderNone {
			return api.OnLoadResult{}, err
		}
		// So that a checkout on Windows gives the same ref.
		text := strings.ReplaceAll(strings.TrimPrefix(string(content), "\ufeff"), "\r\n", "\n")
		return api.OnLoadResult{Contents: &text, Loader: loader}, nil
	})
}

func (f *ownFiles) note(path string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.paths = append(f.paths, path)
}

// loadWasm makes the import of a .wasm file a WebAssembly.Module, as it is on Cloudflare Workers.
func loadWasm(path string) (api.OnLoadResult, error) {
	content, err := os.ReadFile(path)
	const module = `import { Buffer } from "node:buffer"; export default new WebAssembly.Module(Buffer.from(%q, "base64"));`
	return api.OnLoadResult{Contents: new(fmt.Sprintf(module, base64.StdEncoding.EncodeToString(content))), Loader: api.LoaderJS}, err
}

func inPackage(path string) bool {
	return slices.Contains(strings.Split(filepath.ToSlash(path), "/"), "node_modules")
}
