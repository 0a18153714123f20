package gateway_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/paddock-sandbox/paddock/gen/paddock/v1"
	"github.com/paddock-sandbox/paddock/server/internal/nodetest"
)

const public = `{"access": "public"}`

func TestTenantsByHost(t *testing.T) {
	t.Parallel()
	n := nodetest.Start(t, "--gateway-url=https://Run.example")
	const handler = `{fetch: (request) => new Response(request.url + " " + request.headers.get("x-paddock-base-path"))}`
	n.Mount("h", handler, public)
	assert.Equal(t, "https://acme.run.example/a", n.PutTenant("acme", "").Mount("a", handler, public).Url)

	for host, path := range map[string]string{"run.example": "/h", "[::1]:80": "/h", "10.0.0.1": "/h", "ACME.run.example.:8443": "/a"} {
		assert.Regexp(t, "^https://.*"+path+`/x\?q=1 `+path+"$", n.Gateway("GET", "/other/.."+path+"//%78?q=1", "", "Host", host).OK())
	}
	for _, host := range []string{"localhost", "nobody.run.example", "x.acme.run.example", "acme.run.example.net", "acme.run.example"} {
		n.Gateway("GET", "/h", "", "Host", host).Problem(404, "not_found")
	}
}

func TestAccess(t *testing.T) {
	t.Parallel()
	n := nodetest.Start(t)
	const headers = `(msg) => msg.headers`
	n.Mount("root", headers, `{"path": "/", "access": "public"}`)
	n.Mount("closed", headers, "")
	n.Mount("inner", headers, `{"access": "internal"}`)
	own, foreign := "Bearer "+n.WithRole("invoke").Token, "Bearer "+n.PutTenant("other", "").WithRole("admin").Token

	n.Gateway("GET", "/closed", "").Problem(401, "unauthorized")
	n.Gateway("GET", "/x/../%63losed", "").Problem(401, "unauthorized")
	n.Gateway("GET", "/closed", "", "Authorization", foreign).Problem(403, "forbidden")
	n.Gateway("GET", "/inner", "", "Authorization", own).Problem(404, "not_found")
	assert.Equal(t, "not_found", n.Failure("/inner", "").Code)

	for path, token := range map[string]string{"/closed": own, "/": foreign, "/x": "bearer " + nodetest.OperatorToken} {
		seen := n.Gateway("GET", path, "", "Authorization", token, "X-Paddock-Base-Path", "/forged", "X-Paddock-Role", "admin").OK()
		assert.NotRegexp(t, "authorization|forged|x-paddock-role", seen)
	}
	assert.Contains(t, n.Gateway("GET", "/", "", "Authorization", "Bearer the-app's-own").OK(), "the-app's-own")
}

func TestAHandlerCannotSpeakForPaddockOrOtherTenants(t *testing.T) {
	t.Parallel()
	n := nodetest.Start(t)
	const handler = `() => ({body: "<html>", headers: {
		"x-trace-id": "forged", "x-paddock-error": "internal", "content-length": "1", "transfer-encoding": "chunked",
		"connection": "x-hop", "x-hop": "1", "upgrade": "websocket", "clear-site-data": '"cookies"',
		"set-cookie": ["a=1; Domain=localhost; Path=/", "b=2;  domain = .acme.localhost", "Domain=3"]}})`
	for client, cookie := range map[*nodetest.Client]string{n.Client: "b=2", n.PutTenant("acme", ""): "b=2;  domain = .acme.localhost"} {
		client.Mount("h", handler, public)
		response := client.Gateway("GET", "/h", "")
		assert.Equal(t, "<html>", response.OK())
		assert.Regexp(t, "^[0-9a-f]{32}$", strings.Join(response.Header["X-Trace-Id"], ""))
		for _, name := range []string{"X-Paddock-Error", "X-Hop", "Upgrade", "Clear-Site-Data"} {
			assert.NotContains(t, response.Header, name)
		}
		assert.Equal(t, []string{"a=1; Path=/", cookie, "Domain=3"}, response.Header["Set-Cookie"])

		head := client.Gateway("HEAD", "/h", "")
		assert.Equal(t, []string{"", "6"}, []string{head.OK(), head.Header.Get("Content-Length")})
	}
}

func TestCORSCoversPreflightsAndProblems(t *testing.T) {
	t.Parallel()
	n := nodetest.Start(t)
	n.Mount("h", `() => ({body: "", headers: {"access-control-allow-origin": "*"}})`, `{"cors": {"origins": ["https://App.example:443/"]}}`)
	for origin, want := range map[string]string{"https://app.example": "https://app.example", "https://other.example": ""} {
		preflight := n.Gateway("OPTIONS", "/h", "", "Origin", origin,
			"Access-Control-Request-Method", "PUT", "Access-Control-Request-Headers", "authorization")
		refused := n.Gateway("GET", "/h", "", "Origin", origin)
		answered := n.Gateway("GET", "/h", "", "Origin", origin, "Authorization", "Bearer "+n.Token)
		assert.Equal(t, []int{204, 401, 200}, []int{preflight.Status, refused.Status, answered.Status})
		for _, response := range []nodetest.Response{preflight, refused, answered} {
			assert.Equal(t, want, strings.Join(response.Header["Access-Control-Allow-Origin"], ","))
			assert.Contains(t, response.Header.Get("Vary"), "Origin")
		}
	}
}

func gzipped(t *testing.T, text string) string {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, err := io.WriteString(writer, text)
	require.NoError(t, errors.Join(err, writer.Close()))
	return packed.String()
}

func TestBodiesAreCappedAfterInflation(t *testing.T) {
	t.Parallel()
	n := nodetest.Start(t, "--body=2MiB")
	n.Mount("h", `(msg) => ({body: msg.bytes, headers: {"x-encoding": msg.headers["content-encoding"] ?? "none"}})`, public)
	full := strings.Repeat("\x00\xc8\xff\n", 2<<20/4)

	assert.True(t, n.Gateway("POST", "/h", full).OK() == full)
	inflated := n.Gateway("POST", "/h", gzipped(t, full), "Content-Encoding", "gzip")
	assert.True(t, inflated.OK() == full)
	assert.Equal(t, "none", inflated.Header.Get("X-Encoding"))
	bomb := n.Gateway("POST", "/h", gzipped(t, full+"x"), "Content-Encoding", "gzip")
	assert.EqualValues(t, 2<<20, bomb.Problem(413, "payload_too_large").GetCap())
	n.Gateway("POST", "/h", "not gzip at all", "Content-Encoding", "gzip").Problem(400, "bad_request")
	assert.Contains(t, n.Gateway("POST", "/h", "x", "Content-Encoding", "lzma").Problem(400, "bad_request").Detail, "lzma")
	assert.Contains(t, n.REST("GET", "/metrics", "").OK(), "\npaddock_buffered_body_bytes 0\n")
}

func TestBodiesCountAgainstTheNode(t *testing.T) {
	t.Parallel()
	n := nodetest.Start(t, "--max-buffered=100KiB")
	n.Mount("h", `() => 1`, public)
	refused := n.Gateway("POST", "/h", strings.Repeat("x", 90<<10))
	p := refused.Problem(503, "limit_exceeded")
	assert.Equal(t, []any{"node_capacity", true, "1"}, []any{p.Limit, p.GetRetryable(), refused.Header.Get("Retry-After")})
	assert.Equal(t, "node_capacity", n.Failure("/h", strings.Repeat("x", 90<<10)).Limit)
	n.Gateway("POST", "/h", strings.Repeat("x", 50<<10)).OK()
}

func TestAStreamFlowsAndItsFailureAbortsTheConnection(t *testing.T) {
	t.Parallel()
	endings := make(chan bool, 1)
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, "first")
		w.(http.Flusher).Flush()
		select {
		case <-r.Context().Done():
		case clean := <-endings:
			if !clean {
				panic(http.ErrAbortHandler)
			}
			_, _ = io.WriteString(w, strings.Repeat("x", 100<<10))
		}
	}))
	t.Cleanup(upstream.Close)
	n := nodetest.Start(t, "--egress-allow=127.0.0.1", "--body=1KiB")
	n.Mount("h", `{fetch: () => fetch("`+upstream.URL+`")}`,
		`{"access": "public", "grants": {"fetch": {"httpOut": {"hosts": ["`+upstream.URL+`"]}}}}`)

	for _, clean := range []bool{true, false} {
		response, err := http.Get(n.GatewayURL + "/h")
		require.NoError(t, err)
		_, err = io.ReadFull(response.Body, make([]byte, len("first")))
		require.NoError(t, err, "the first chunk comes while the upstream still waits")
		endings <- clean
		rest, err := io.ReadAll(response.Body)
		require.NoError(t, response.Body.Close())
		records := n.Trace(response.Header.Get("X-Trace-Id"))
		if clean {
			assert.NoError(t, err)
			assert.Len(t, rest, 100<<10)
		} else {
			assert.ErrorIs(t, err, io.ErrUnexpectedEOF)
			assert.Equal(t, "error", records[len(records)-1].Severity)
		}
	}
}

func TestAnEscapedSlashSeparatesNothing(t *testing.T) {
	t.Parallel()
	n := nodetest.Start(t)
	n.Mount("open", `(msg) => msg.url`, `{"access": "public"}`)
	n.Mount("other", `() => "other"`, `{"access": "public"}`)
	for odd, escaped := range map[string]string{"": "", "|": "%7C", "é": "%C3%A9", "{": "%7B", `"`: "%22"} {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, n.GatewayURL, nil)
		require.NoError(t, err)
		request.URL.Opaque = "/open/..%2Fother/x" + odd
		response, err := n.HTTP.Do(request)
		require.NoError(t, err)
		text, err := io.ReadAll(response.Body)
		require.NoError(t, errors.Join(err, response.Body.Close()))
		assert.Equal(t, "/open/..%2Fother/x"+escaped, string(text))
	}
}

func TestCallersWhoDoNotReadOpenNoBreaker(t *testing.T) {
	t.Parallel()
	n := nodetest.Start(t, "--wall-clock=2s", "--breaker-threshold=1")
	n.Mount("file", `() => new Response(new ReadableStream({ pull: (out) => out.enqueue(new Uint8Array(1 << 20)) }))`, public)
	n.Mount("h", `() => "fine"`, public)
	response, err := http.Get(n.GatewayURL + "/file")
	require.NoError(t, err)
	defer response.Body.Close()
	var records []*pb.LogRecord
	require.Eventually(t, func() bool {
		records = n.Trace(response.Header.Get("X-Trace-Id"))
		return len(records) > 0
	}, time.Minute, 50*time.Millisecond)
	assert.Contains(t, records[len(records)-1].Problem.GetHint(), "no breach")
	assert.Equal(t, "fine", n.Gateway("GET", "/h", "").OK())
}
