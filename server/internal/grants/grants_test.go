package grants_test

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paddock-sandbox/paddock/server/internal/nodetest"
)

// mock is an origin on loopback. It redirects ?to=URL, with ?status or 302, and else answers in gzip.
type mock struct {
	URL, Host string

	mu   sync.Mutex
	seen []*http.Request
}

func newMock(t *testing.T) *mock {
	m := &mock{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		m.mu.Lock()
		m.seen = append(m.seen, r.Clone(t.Context()))
		m.mu.Unlock()
		if to := r.URL.Query().Get("to"); to != "" {
			status, _ := strconv.Atoi(r.URL.Query().Get("status"))
			http.Redirect(w, r, to, max(status, http.StatusFound))
			return
		}
		body, _ := io.ReadAll(r.Body)
		w.Header().Set("Content-Encoding", "gzip")
		w.Header().Set("Content-Type", "text/plain")
		packed := gzip.NewWriter(w)
		_, _ = fmt.Fprintf(packed, "%s %s", r.Method, body)
		_ = packed.Close()
	}))
	t.Cleanup(server.Close)
	m.URL, m.Host = server.URL, strings.TrimPrefix(server.URL, "http://")
	return m
}

func (m *mock) requests() []*http.Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.seen
}

func (m *mock) redirect(to string) string { return m.URL + "/?to=" + url.QueryEscape(to) }

// caller makes the call that its body describes.
const caller = `(msg, ctx) => { const call = JSON.parse(msg.body); return ctx.request(call.grant ?? "api", call).body }`

func to(url string) string { return fmt.Sprintf(`{"url": %q}`, url) }

func httpOut(extra string, hosts ...string) string {
	list, _ := json.Marshal(hosts)
	return fmt.Sprintf(`{"grants": {"api": {"httpOut": {"hosts": %s %s}}}}`, list, extra)
}

func TestADenialNamesTheFixAndSendsNothing(t *testing.T) {
	t.Parallel()
	n, allowed, other := nodetest.Start(t, "--egress-allow=127.0.0.0/8"), newMock(t), newMock(t)
	n.Mount("h", caller, httpOut("", allowed.Host))
	for call, hint := range map[string]string{
		`{"grant": "apj", "url": "` + allowed.URL + `"}`:     `Did you mean "api"?`,
		`{"grant": "billing", "url": "` + allowed.URL + `"}`: `Add "billing": {"httpOut": {"hosts": ["` + allowed.Host + `"]}}`,
		to(other.URL): `Add "` + other.Host + `"`,
		to("http://" + allowed.Host + "@" + other.Host): `Add "` + other.Host + `"`,
		to("/relative"): "whole URL",
	} {
		p := n.Failure("/h", call)
		assert.Equal(t, "capability_denied", p.Code, call)
		assert.Contains(t, p.Hint, hint)
		assert.Equal(t, "capability_denied", n.Trace(p.TraceId)[0].Outbound.GetCode())
	}
	assert.Empty(t, append(allowed.requests(), other.requests()...))
}

func TestPrivateAddressesAreTheOperatorsToAllow(t *testing.T) {
	t.Parallel()
	n, m := nodetest.Start(t), newMock(t)
	byName := strings.Replace(m.URL, "127.0.0.1", "localhost", 1)
	trusted := n.PutTenant("trusted", `{"egressAllow": ["127.0.0.1"]}`)
	trusted.Mount("h", caller, httpOut("", m.URL, byName))
	n.Mount("h", caller, httpOut("", m.URL, byName))

	// The trusted tenant goes first, so that its pooled connection is there to be misused.
	assert.Equal(t, "GET ", trusted.Answer("/h", to(m.URL)).GetText())
	for _, url := range []string{m.URL, byName} {
		assert.Contains(t, n.Failure("/h", to(url)).Hint, "--egress-allow")
	}
	trusted.PutTenant("trusted", "")
	assert.Equal(t, "capability_denied", trusted.Failure("/h", to(m.URL)).Code)
	assert.Len(t, m.requests(), 1)
}

func TestRedirects(t *testing.T) {
	t.Parallel()
	n, m, outside := nodetest.Start(t, "--egress-allow=127.0.0.1", "--outbound-calls=3"), newMock(t), newMock(t)
	n.Mount("h", caller, httpOut("", m.Host))
	post := func(url string) string { return fmt.Sprintf(`{"url": %q, "method": "POST", "body": "sent"}`, url) }

	assert.Equal(t, "GET ", n.Answer("/h", post(m.redirect("/end"))).GetText())
	kept := n.Answer("/h", post(m.redirect("/end")+"&status=307"))
	assert.Equal(t, []any{"POST sent", uint32(2)}, []any{kept.GetText(), kept.Usage.OutboundCalls})
	assert.Equal(t, "outbound_calls", n.Failure("/h", to(m.redirect(m.redirect(m.redirect("/end"))))).Limit)
	assert.Contains(t, n.Failure("/h", to(m.redirect(outside.URL))).Detail, "a redirect to "+outside.Host)
	assert.Empty(t, outside.requests())

	all := m.requests()
	assert.Equal(t, all[0].RemoteAddr, all[1].RemoteAddr, "a redirect's connection is used again")
}

func TestCredentialsStayWithTheirOrigin(t *testing.T) {
	t.Parallel()
	n, first, second := nodetest.Start(t, "--egress-allow=127.0.0.1"), newMock(t), newMock(t)
	n.PutSecret("injected", "injected-value\n")
	n.PutSecret("own", "held/value")
	settings := httpOut(`, "inject": {"header": "x-key", "prefix": "Key ", "secret": "injected"}`, first.Host, second.Host)
	n.Mount("h", `(msg, ctx) => ctx.request("api", {
		url: msg.body.replace("/?", "/" + encodeURIComponent(ctx.secrets.HELD) + "?"),
		headers: {
			"x-key": "forged", authorization: "Basic abc", cookie: "a=1", "x-own": ctx.secrets.HELD, host: "forged.example", "x-note": "n",
		},
	}).body`,
		strings.Replace(settings, "{", `{"secrets": {"HELD": "own"}, `, 1))
	answer := n.Answer("/h", first.redirect(second.redirect(first.URL)))

	sent := first.requests()[0]
	assert.Equal(t, []string{"Key injected-value", "Basic abc", "held/value", first.Host},
		[]string{strings.Join(sent.Header["X-Key"], ","), sent.Header.Get("Authorization"), sent.Header.Get("X-Own"), sent.Host})
	assert.Equal(t, "00-"+answer.TraceId+"-"+answer.SpanId+"-01", sent.Header.Get("Traceparent"))
	for _, later := range []*http.Request{second.requests()[0], first.requests()[1]} {
		assert.NotRegexp(t, "-value|/value|Authorization|Cookie", fmt.Sprint(later.Header))
		assert.Equal(t, "n", later.Header.Get("X-Note"))
	}
	call := n.Trace(answer.TraceId)[0].Outbound
	assert.Equal(t, []any{"api", first.URL + "/***", uint32(200), uint32(2)}, []any{call.Grant, call.Url, call.Status, call.Redirects})

	n.REST("DELETE", "T/secrets/injected", "").Problem(409, "conflict")
	n.REST("PUT", "T/secrets/injected", `{"value": "two\nlines"}`).Problem(422, "validation_failed")
	require.NoError(t, n.Stop())
	files, err := filepath.Glob(n.Data + "/*.db*")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		content, err := os.ReadFile(file)
		require.NoError(t, err)
		assert.NotRegexp(t, "injected-value|held.{1,3}value", string(content), file)
	}
}

func TestANetworkFailureIsATypeError(t *testing.T) {
	t.Parallel()
	hangsUp := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	t.Cleanup(hangsUp.Close)
	n := nodetest.Start(t, "--egress-allow=127.0.0.1")
	n.Mount("h", caller, httpOut("", hangsUp.URL))
	p := n.Failure("/h", to(hangsUp.URL+"/?key=private"))
	assert.Regexp(t, "^handle rejected: TypeError", p.Detail)
	assert.NotContains(t, fmt.Sprint(n.Trace(p.TraceId)), "private")
}

func TestPrefix(t *testing.T) {
	t.Parallel()
	n := nodetest.Start(t, "--concurrency=1")
	n.Mount("stock", `(msg) => { if (msg.url.endsWith("/throw")) throw new Error("inner"); return {status: 404, body: msg.url} }`,
		`{"access": "internal"}`)
	n.Mount("admin", `() => "private"`, "")
	n.Mount("h", caller, `{"grants": {"api": {"prefix": {"path": "/stock/"}}}}`)

	answer := n.Answer("/h", to("/a/../b?c=1"))
	assert.Equal(t, "/stock/b?c=1", answer.GetText())
	callee := n.Trace(answer.TraceId)[0]
	assert.Equal(t, []string{"stock", answer.SpanId}, []string{callee.Service, callee.ParentSpanId})
	assert.Regexp(t, "^handle rejected: .*inner", n.Failure("/h", to("/throw")).Detail)
	for _, url := range []string{
		"/../admin", "%2e%2e/admin", "/..%2fadmin", "http://localhost/admin", "//localhost/admin", "http://localhost/50%",
	} {
		assert.Equal(t, "capability_denied", n.Failure("/h", to(url)).Code, url)
	}
}
