package sandbox

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWasmEnvironment(t *testing.T) {
	s := newSandbox(t, Config{})
	program := guestOn(t, s, EngineWasm)
	inv := invocation(program, "/shop/%65nv?q=%C3%A9")
	inv.Config, inv.Secrets = []byte(`{"HTTP_MODE":"live","number":1}`), map[string]string{"KEY": "k"}
	inv.Request.Origin, inv.Request.RemoteAddress = "https://acme.example", "192.0.2.7"
	inv.Request.Header = http.Header{"X-Paddock-Base-Path": {"/shop"}, "Mode": {"test"}, "X_user": {"root"}, "Cookie": {"a=1", "b=2"}}
	env := answer(t, s, inv)
	assert.Subset(t, strings.Split(env, "\n"), []string{
		"SCRIPT_NAME=/shop", "PATH_INFO=/env", "QUERY_STRING=q=%C3%A9", "REQUEST_METHOD=GET", "SERVER_PORT=443",
		"HTTP_COOKIE=a=1; b=2", "HTTP_MODE=live", "KEY=k", "REMOTE_ADDR=192.0.2.7",
	})
	assert.NotRegexp(t, "HTTP_X_USER|number|GOMAXPROCS", env)
	for i := range 5000 {
		inv.Request.Header.Set(fmt.Sprint("H", i), "v")
	}
	assert.Equal(t, 5000, strings.Count(answer(t, s, inv), "=v\n"))
	assert.Equal(t, "no files", answer(t, s, invocation(program, "/file")))

	for url, detail := range map[string]string{
		"/bad-pointer": "outside the memory", "/bad-level": "level 9", "/silent": "without CGI headers",
	} {
		assert.Regexp(t, "^handle rejected: .*"+detail, failure(t, s, invocation(program, url)).Detail)
	}
}

// The guest prints the request's body, three bytes at a time.
func TestWasmOutput(t *testing.T) {
	s := newSandbox(t, Config{})
	program := guestOn(t, s, EngineWasm)
	printing := func(output string) *Invocation {
		inv := invocation(program, "/print")
		inv.Request.Body = []byte(output)
		return inv
	}
	for output, want := range map[string]Result{
		"a: 1\n\nx\n\ny": {Status: 200, Header: http.Header{"A": {"1"}}, Body: []byte("x\n\ny")},
		"STATUS: 404 Gone\r\na: 1\r\nA: 2\r\n\r\n": {Status: 404, Header: http.Header{"A": {"1", "2"}}},
		"Location: /b\n\n":                         {Status: 302, Header: http.Header{"Location": {"/b"}}},
	} {
		got, err := s.Invoke(t.Context(), printing(output))
		require.NoError(t, err)
		assert.Equal(t, want, Result{Status: got.Status, Header: got.Header, Body: got.Body})
	}
	for output, detail := range map[string]string{
		"hello": "without an empty line", "hello\n\n": "bad CGI headers", "\nhello": "starts with an empty line",
		"Status: 99\n\n": "not from 200 to 599", strings.Repeat("x", 200<<10): "no end to the CGI headers",
	} {
		f := failure(t, s, printing(output))
		assert.Regexp(t, "^handle rejected: .*"+detail, f.Detail)
		for _, frame := range f.Stack {
			assert.Contains(t, frame.File, "guest.c", "the C library's frames are left out")
		}
	}
}

func TestWasmThatCannotRun(t *testing.T) {
	s := newSandbox(t, Config{})
	fromC := func(source string, flags ...string) []byte {
		file := filepath.Join(t.TempDir(), "case.c")
		require.NoError(t, os.WriteFile(file, []byte(source), 0o600))
		return buildC(t, file, flags...)
	}
	const empty = "int main() {}"
	for detail, module := range map[string][]byte{
		"not a binary Wasm module": []byte("(module)"),
		"component":                []byte("\x00asm\x0d\x00\x01\x00"),
		"invalid Wasm module":      fromC(empty)[:40],
		"no _start":                []byte("\x00asm\x01\x00\x00\x00"),
		`unknown import "mystery"`: fromC("void mystery(); int main() { mystery(); }", "-Wl,--allow-undefined"),
		`"log" .* has the type`:    fromC(`__attribute__((import_module("paddock_v1"), import_name("log"))) void f(); int main() { f(); }`),
	} {
		_, err := s.Compile(t.Context(), Source{Engine: EngineWasm, Bytes: module})
		assert.Regexp(t, "^bundle error: .*"+detail, AsFailure(err).Detail)
		assert.NotEmpty(t, AsFailure(err).Hint)
	}

	evaluate := func(module []byte) error {
		_, err := s.Evaluate(t.Context(), invocation(compileWasm(t, s, module), ""))
		return err
	}
	assert.NoError(t, evaluate(fromC(empty, "-Wl,--max-memory=2147483648")))
	assert.Equal(t, LimitMemory, AsFailure(evaluate(fromC(empty, "-Wl,--initial-memory=268435456"))).Limit)
	assert.Regexp(t, "^bundle error: .*cannot be instantiated", AsFailure(evaluate(fromC(empty, "-Wl,--import-memory"))).Detail)

	// (table 1 funcref) (func (export "_start") (loop (drop (table.grow 0 (ref.null func) (i32.const 1000000))) (br 0)))
	growsATable := "\x00asm\x01\x00\x00\x00\x01\x04\x01\x60\x00\x00\x03\x02\x01\x00\x04\x04\x01\x70\x00\x01\x07\x0a\x01\x06_start\x00\x00" +
		"\x0a\x13\x01\x11\x00\x03\x40\xd0\x70\x41\xc0\x84\x3d\xfc\x0f\x00\x1a\x0c\x00\x0b\x0b"
	assert.Equal(t, LimitMemory, failure(t, s, invocation(compileWasm(t, s, []byte(growsATable)), "/")).Limit)
}

func TestGoFailuresNameTheirCause(t *testing.T) {
	s := newSandbox(t, Config{})
	program := compileWasm(t, s, buildGo(t, "./testdata/panics"))
	f := failure(t, s, invocation(program, "/"))
	assert.Regexp(t, "^handle rejected: .*index out of range", f.Detail)
	require.Len(t, f.Stack, 2)
	assert.Equal(t, []any{"main.pick", trapLine(t, "testdata/panics/main.go")}, []any{f.Stack[0].Function, f.Stack[0].Line})

	inv := invocation(program, "/recurse")
	inv.Limits.MemoryBytes = 32 << 20
	assert.Regexp(t, "^memory_bytes: .*call stack", failure(t, s, inv).Detail)

	for url, words := range map[string]string{
		"/print": "bad CGI headers", "/file": "has no files", "/dial": "has no sockets",
	} {
		f := failure(t, s, invocation(program, url))
		assert.Regexp(t, words, f.Detail+f.Hint)
		require.NotEmpty(t, f.Stack, url)
		assert.Regexp(t, `^main\.`, f.Stack[0].Function)
	}
}

func TestGoExample(t *testing.T) {
	s, host := newSandbox(t, Config{}), new(testHost)
	inv := invocation(compileWasm(t, s, buildGo(t, "../sdk/examples/wasm-go")), "/?sku=tea")
	inv.Host, inv.Config = host, []byte(`{"prices":"http://api.test","currency":"EUR"}`)
	assert.JSONEq(t, `{"quote":1,"cents":250,"currency":"EUR"}`, answer(t, s, inv))
	assert.JSONEq(t, `{"quote":2,"cents":250,"currency":"EUR"}`, answer(t, s, inv))
	assert.Equal(t, "info quote 1 is for tea", host.lines[0])

	inv.Host = nil
	f := failure(t, s, inv)
	assert.Equal(t, []any{CodeCapabilityDenied, "fetch"}, []any{f.Code, f.Capability})
	require.NotEmpty(t, f.Stack)
	assert.Contains(t, f.Stack[0].File, "wasm-go/main.go")
}

func TestCExample(t *testing.T) {
	s, host := newSandbox(t, Config{}), new(testHost)
	program := compileWasm(t, s, buildC(t, "../sdk/examples/wasm-c/primes.c"))
	assert.JSONEq(t, `{"primes":168}`, answer(t, s, invocation(program, "/?n=1000")))

	inv := invocation(program, "/")
	inv.Host = host
	result, err := s.Invoke(t.Context(), inv)
	require.NoError(t, err)
	assert.Equal(t, 400, result.Status)
	assert.Equal(t, []string{"warn a request without a usable n"}, host.lines)
}

func TestWasmSleepsUntilATime(t *testing.T) {
	s := newSandbox(t, Config{})
	program := compileWasm(t, s, buildC(t, "testdata/sleeps.c"))
	assert.Equal(t, "realtime 3600, monotonic 3600, past 0, relative 3600, earliest 1 of 1, stdin 1",
		answer(t, s, invocation(program, "/")))
}
