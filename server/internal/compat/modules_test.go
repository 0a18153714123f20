package compat_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paddock-sandbox/paddock/internal/nodemodules"
)

func TestModulesDoWhatNodesDo(t *testing.T) {
	t.Parallel()
	n, upstream := start(t), httptest.NewServer(http.HandlerFunc(answerByPath))
	t.Cleanup(upstream.Close)
	for _, name := range []string{"crypto", "events", "http", "stream", "text", "util", "zlib"} {
		t.Run(name, func(t *testing.T) {
			source := forNode(t, "modules/"+name+".ts")
			mount(t, n, name, source, reaching(t, "httpOut", upstream.URL, ""))
			var got map[string]string
			require.NoError(t, json.Unmarshal([]byte(n.For(t).Gateway("GET", "/"+name, "").OK()), &got))
			want := onNode(t, source, upstream.URL)
			require.NotEmpty(t, want)
			for which := range want {
				assert.NotRegexp(t, "^threw", want[which], "the case %q is broken", which)
				assert.Equal(t, want[which], got[which], which)
			}
		})
	}
}

func answerByPath(w http.ResponseWriter, r *http.Request) {
	switch r.URL.Path {
	case "/moved":
		http.Redirect(w, r, "/echo", http.StatusFound)
	case "/drop":
		panic(http.ErrAbortHandler)
	case "/never":
		<-r.Context().Done()
	default:
		w.Header()["Set-Cookie"], w.Header()["X-Note"] = []string{"a=1", "b=2"}, []string{r.Header.Get("X-Note"), "again"}
		body, _ := io.ReadAll(r.Body)
		_, _ = fmt.Fprint(w, r.Method, r.URL, r.Header["Authorization"], string(body))
	}
}

// onNode runs a bundle's handler on Node.
func onNode(t *testing.T, source, upstream string) (seen map[string]string) {
	t.Helper()
	const run = `const { default: handler } = await import(process.argv[1]); console.log(JSON.stringify(await handler()))`
	file := t.TempDir() + "/cases.mjs"
	require.NoError(t, os.WriteFile(file, []byte(strings.Replace(source, `import "`+nodemodules.Globals+`";`, "", 1)), 0o600))
	node := exec.CommandContext(t.Context(), "node", "--input-type=module", "--eval", run, file)
	node.Env, node.Stderr = append(os.Environ(), "URL="+upstream), t.Output()
	output, err := node.Output()
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(output, &seen))
	return seen
}

func TestTheMachineIsEmptyAndNothingPretends(t *testing.T) {
	t.Parallel()
	n := start(t)
	for call, want := range map[string]struct{ detail, hint string }{
		`require("fs").readFileSync("/handler.js")`:       {"ENOENT", "no files"},
		`require("fs/promises").writeFile("/tmp/a", "a")`: {"EROFS", "ctx.state"},
		`require("child_process").execSync("true")`:       {"child_process.execSync", "starts no process"},
		`new (require("worker_threads").Worker)("a.js")`:  {"worker_threads.Worker", "one thread"},
		`require("dns").promises.resolveMx("a.test")`:     {"dns.resolveMx", "by its name"},
		`require("vm").runInNewContext("1")`:              {"vm.runInNewContext", "one set of globals"},
		`require("http").createServer().listen(80)`:       {"Listening", "top level"},
		`require("crypto").getDiffieHellman("modp14")`:    {"crypto.getDiffieHellman", "Use a package"},
		`new Promise((_, fail) => require("tls").connect({ socket: new (require("stream").PassThrough)() }).on("error", fail))`: {
			"TLS on this stream", "node:net",
		},
		`require("sqlite3")`: {"sqlite3", "bundle"},
		`process.exit(1)`:    {"process.exit", "by answering"},
	} {
		mount(t, n, "h", `import "paddock:node";`+"\nexport default () => "+call, "")
		p := n.Failure("/h", "")
		assert.Contains(t, p.Detail, want.detail)
		assert.Contains(t, p.Hint, want.hint, call)
		require.NotEmpty(t, p.Stack, call)
		assert.EqualValues(t, 2, p.Stack[0].Line, call)
	}
	mount(t, n, "h", `import fs from "fs"; import os from "os"; export default () => [fs.readdirSync("/"), os.hostname(), os.cpus()]`, "")
	assert.JSONEq(t, `[[], "localhost", []]`, n.Gateway("GET", "/h", "").OK())
}

func TestTheManualListsEveryModule(t *testing.T) {
	page, err := os.ReadFile("../../../docs/node.md")
	require.NoError(t, err)
	_, section, _ := strings.Cut(string(page), "\n## The modules\n")
	section, _, _ = strings.Cut(section, "\n## ")
	var listed []string
	for _, cell := range regexp.MustCompile(`(?m)^\|[^|]*`).FindAllString(section, -1) {
		for _, name := range regexp.MustCompile("`([^`]+)`").FindAllStringSubmatch(cell, -1) {
			listed = append(listed, name[1])
		}
	}
	assert.ElementsMatch(t, nodemodules.Offered(), listed)
}
