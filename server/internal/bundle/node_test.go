package bundle

import (
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paddock-sandbox/paddock/sandbox"
)

// withPackage runs a handler that answers with the exports of the package "p", which has these files.
func withPackage(t *testing.T, options Options, files map[string]string) (string, error) {
	t.Helper()
	project := fstest.MapFS{"entry.js": {Data: []byte(`import p from "p"; export default () => p`)}}
	for name, text := range files {
		project["node_modules/p/"+name] = &fstest.MapFile{Data: []byte(text)}
	}
	folder := t.TempDir()
	require.NoError(t, os.CopyFS(folder, project))
	built, err := Build(filepath.Join(folder, "entry.js"), options)
	require.NoError(t, err)
	return run(t, built)
}

func TestABuildThatNeedsAPageNamesItsPackageAndTheFlag(t *testing.T) {
	files := map[string]string{
		"package.json": `{"main": "node.js", "browser": "page.js"}`,
		"node.js":      `module.exports = [__dirname, typeof process.versions.node, setTimeout(() => {}).unref().hasRef()]`,
		"page.js":      `module.exports = document.title`,
	}
	_, err := withPackage(t, Options{}, files)
	require.Error(t, err)
	assert.Regexp(t, "the package p .* --node", sandbox.AsFailure(err).Hint)

	answer, err := withPackage(t, Options{Node: true}, files)
	require.NoError(t, err)
	assert.JSONEq(t, `["/", "string", false]`, answer)
}

func TestWithoutTheFlagAPackageSeesNoNode(t *testing.T) {
	const probe = `module.exports = [typeof __dirname, typeof process.versions.node, typeof setTimeout(() => {}), require("path").sep]`
	answer, err := withPackage(t, Options{}, map[string]string{"index.js": probe})
	require.NoError(t, err)
	assert.JSONEq(t, `["undefined", "undefined", "number", "/"]`, answer)
}

func TestWhatAPackageTriesToRequireFailsOnlyWhenItRuns(t *testing.T) {
	answer, err := withPackage(t, Options{Node: true}, map[string]string{"addon.node": "", "index.js": `
		const tries = [() => require("driver"), () => require("./addon.node"), (kind) => require("./build/" + kind + "/addon")];
		module.exports = tries.map((load) => { try { load("release") } catch (error) { return error.code } })`})
	require.NoError(t, err)
	assert.JSONEq(t, `["MODULE_NOT_FOUND", "MODULE_NOT_FOUND", "MODULE_NOT_FOUND"]`, answer)
}
