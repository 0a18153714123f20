package cli

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestRun(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	s.write("lib.ts", `export const twice = (n: number) => 2 * n`)
	s.write("sum.ts", `import { twice } from "./lib"; console.log("adding"); console.warn("aside"); export default twice(+process.env.N)`)
	assert.Equal(t, "adding\n42", s.ok("run", "sum.ts", "--config", "N=21"))

	s.write("bad.js", "console.log('hi');\nfor (;;);")
	assert.Regexp(t, `(?s)hi\n.*wall_clock_ms.*> +2 \| for.*fix`, s.fails("run", "bad.js", "--limit", "wall_clock_ms=300ms"))
	s.write("absent.js", `import "left-pad"`)
	assert.Contains(t, s.fails("run", "absent.js"), "offers no packages")

	s.stdin = `export default (msg: any) => msg.url + msg.body.n`
	assert.Equal(t, "/at1", s.ok("run", "-", "--path", "/at", "-d", `{"n": 1}`))
	assert.Contains(t, s.ok("run", "-", "-d", "{}", "--json"), `"spanId"`)
}

func TestRunOpensTheSocketsThatItIsAllowed(t *testing.T) {
	t.Parallel()
	peer := httptest.NewServer(http.NotFoundHandler())
	defer peer.Close()
	s := &shell{T: t, dir: t.TempDir(), env: []string{}}
	s.write("a.js", `const { hostname, port } = new URL(process.env.PEER);
		const socket = require("net").connect(port, hostname).on("data", (reply) => console.log(__filename, String(reply).split(" ")[1]));
		socket.end("GET / HTTP/1.0\r\n\r\n")`)
	run := []string{"run", "a.js", "--node", "--config", "PEER=" + peer.URL, "--allow"}
	assert.Equal(t, "/handler.js 404\n", s.ok(append(run, "tcp://"+peer.Listener.Addr().String())...))
	assert.Contains(t, s.fails(append(run, peer.Listener.Addr().String())...), "--allow tcp://")
}

func TestRunStartsAServerIfThereIsNone(t *testing.T) {
	t.Parallel()
	s := &shell{T: t, dir: t.TempDir(), env: []string{}}
	s.write("shared/package.json", `{"dependencies": {"greet": "1"}}`)
	s.write("shared/node_modules/greet/package.json", `{"version": "1.0.0"}`)
	s.write("shared/node_modules/greet/index.js", `export default "hello"`)
	s.write("a.js", `import word from "greet"; console.log(word)`)
	assert.Equal(t, "hello\n", s.ok("run", "a.js", "--modules", "shared"))
	assert.Contains(t, s.fails("run", "a.js", "--url", "http://127.0.0.1:1", "--token", "t"), "no answer from Paddock's API")
}
