package api_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/paddock-sandbox/paddock/gen/paddock/v1"
	"github.com/paddock-sandbox/paddock/server/internal/nodetest"
)

func deployFiles(t *testing.T, c *nodetest.Client, entry string, files map[string]string) (string, error) {
	deployed, err := c.Sandbox.Deploy(t.Context(), &pb.DeployRequest{Tenant: c.Tenant, Name: "app", Filename: entry, Files: files})
	return deployed.GetRef(), err
}

func invokeRef(t *testing.T, c *nodetest.Client, ref string) (string, error) {
	answer, err := c.Sandbox.Invoke(t.Context(), &pb.InvokeRequest{Tenant: c.Tenant, Ref: ref, Raw: true})
	return string(answer.GetData()), err
}

func getCode(t *testing.T, c *nodetest.Client, ref string) *pb.GetCodeResponse {
	got, err := c.Code.GetCode(t.Context(), &pb.GetCodeRequest{Tenant: c.Tenant, Name: "app", Version: ref[len("code:app@"):]})
	require.NoError(t, err)
	return got
}

func TestSeveralFiles(t *testing.T) {
	t.Parallel()
	n := nodetest.Start(t)
	files := map[string]string{
		"src/main.ts": `import { a } from "./lib"; import b from "../b.js"; import data from "./data.json"; import query from "./q.sql";
			export default async () => [a, b, data.n, query, (await import("./lib/late.mjs")).default]`,
		"src/lib/index.ts": "\ufeffexport const a: string = 'ä';\r\n", "b.ts": "export default 2 as number",
		"src/data.json": "\ufeff{\"n\": 3}",
		"src/q.sql":     "select", "src/lib/late.mjs": "export default 5",
	}
	ref, err := deployFiles(t, n.Client, "./src/main.ts", files)
	require.NoError(t, err)
	body, err := invokeRef(t, n.Client, ref)
	require.NoError(t, err)
	assert.JSONEq(t, `["ä", 2, 3, "select", 5]`, body)
	assert.Equal(t, files, getCode(t, n.Client, ref).Files)

	again, _ := deployFiles(t, n.Client, "src/main.ts", maps.Clone(files))
	files["b.ts"] += " "
	changed, _ := deployFiles(t, n.Client, "src/main.ts", files)
	assert.Equal(t, ref, again)
	assert.NotEqual(t, ref, changed)
	single, _ := deployFiles(t, n.Client, "", map[string]string{"app.js": "export default () => 1"})
	assert.Equal(t, n.Deploy("app", "export default () => 1"), single)

	for text, want := range map[string]string{
		"\nconst = 1":                          "SyntaxError",
		"\nthrow new Error('late')":            "late",
		"\nimport './Index'":                   "same letter case.*b.ts",
		"\nimport { no } from '../../b'; no()": `No matching export in "b.ts"`,
		"\nimport '../../../go.mod'":           "cannot import",
		"\nimport '/etc/hostname'":             "cannot import",
	} {
		files["src/lib/index.ts"] = "export const a = 1;" + text
		_, err := deployFiles(t, n.Client, "src/main.ts", files)
		p := nodetest.Problem(t, err)
		assert.Regexp(t, "^bundle error: .*"+want, p.Detail+p.Hint)
		assert.Equal(t, "src/lib/index.ts:2", fmt.Sprint(p.Stack[0].File, ":", p.Stack[0].Line), text)
	}
}

func packagesFolder(t *testing.T) string {
	folder := t.TempDir()
	for name, content := range map[string]string{
		"package.json": "\ufeff" + `{"dependencies": {"shapes": "*", "@acme/tools": "*", "plain": "*", "broken": "*"}}`,
		"secret.js":    `export default "the operator's"`,

		"node_modules/shapes/package.json": `{"version": "1.2.3", "exports": {".": {"import": "./es.js", "require": "./cjs.js"}}}`,
		"node_modules/shapes/es.js": `export class Shape {}; export default "shapes"; export const count = { uses: 0 };
			export async function fail() { await 0; throw new Error("inside") }`,
		"node_modules/shapes/cjs.js":            `exports.Shape = class {}`,
		"node_modules/@acme/tools/package.json": `{"version": "2.0.0"}`,
		"node_modules/@acme/tools/make.js":      `import { Shape } from "shapes"; import "hidden"; export const make = () => new Shape()`,
		"node_modules/plain/package.json":       `{"version": "3.0.0"}`,
		"node_modules/plain/index.js":           `module.exports = () => require("node:buffer").Buffer.from("a").length`,
		"node_modules/broken/package.json":      `{"version": "0.0.1"}`,
		"node_modules/broken/index.js":          `import "absent"`,
		"node_modules/hidden/index.js":          ``,
	} {
		path := filepath.Join(folder, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	}
	return folder
}

func TestTheOperatorsPackages(t *testing.T) {
	t.Parallel()
	folder := packagesFolder(t)
	n := nodetest.Start(t, "--modules="+folder)
	assert.Contains(t, n.WithRole("read").REST("GET", "/v1/modules", "").OK(), "1.2.3")

	const uses = `import name, { Shape, count } from "shapes"; import { make } from "@acme/tools/make"; import plain from "plain";
		export default async () =>
			[name, make() instanceof Shape, count.uses++, plain(), require("plain")(), (await import("shapes")).default]`
	const want = `["shapes",true,0,1,1,"shapes"]`
	for _, filename := range []string{"a.js", "a.mjs", "a.ts"} {
		answer := runOnce(t, n.Client, uses, fmt.Sprintf(`"filename": %q`, filename))
		assert.Equal(t, want, string(answer.GetData()), answer.Problem)
	}
	stack := runOnce(t, n.Client, "import { fail } from 'shapes';\nawait fail()", "").Problem.GetStack()
	require.Len(t, stack, 2)
	assert.Equal(t, "node_modules/shapes/es.js:2 run.js:2",
		fmt.Sprint(stack[0].File, ":", stack[0].Line, " ", stack[1].File, ":", stack[1].Line))

	for _, specifier := range []string{
		"hidden", "shapes/cjs.js", "plain/../../secret.js", "plain/../hidden", folder + "/secret.js", "./secret.js",
	} {
		p := runOnce(t, n.Client, fmt.Sprintf("import %q", specifier), "").Problem
		assert.Contains(t, p.GetDetail(), "bundle error: cannot import", specifier)
	}
	assert.Contains(t, runOnce(t, n.Client, `require("hidden")`, "").Problem.GetHint(), "@acme/tools 2.0.0, broken 0.0.1, plain 3.0.0")
	broken := runOnce(t, n.Client, `import "broken"`, "").Problem
	assert.Contains(t, broken.GetHint(), "operator's packages (broken)")
	assert.NotContains(t, broken.String(), folder)

	const mentions = `export default () => 'import x from "shapes"'`
	assert.Equal(t, nodetest.Start(t).Deploy("app", mentions), n.Deploy("app", mentions))

	ref := n.Deploy("app", uses)
	require.NoError(t, n.Stop())
	require.NoError(t, os.WriteFile(folder+"/node_modules/plain/index.js", []byte(`module.exports = () => "changed"`), 0o600))
	n = nodetest.Start(t, "--data="+n.Data, "--modules="+folder)
	body, err := invokeRef(t, n.Client, ref)
	require.NoError(t, err)
	assert.Equal(t, want, body)
	assert.NotEqual(t, ref, n.Deploy("app", uses))
	got := getCode(t, n.Client, ref)
	assert.Equal(t, []any{uses, "shapes", "1.2.3"}, []any{got.GetSource(), got.Code.Modules[2].Name, got.Code.Modules[2].Version})
}
