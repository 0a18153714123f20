package grants_test

import (
	"bufio"
	"fmt"
	"net"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paddock-sandbox/paddock/server/internal/nodetest"
)

// rawOrigin answers with the target of the request line, which net/http's server would often refuse.
// It redirects /moved, and never answers /silent.
func rawOrigin(t *testing.T) (url string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	answer := func(conn net.Conn) {
		defer conn.Close()
		lines, head := bufio.NewScanner(conn), []string{}
		for lines.Scan() && lines.Text() != "" {
			head = append(head, lines.Text())
		}
		if len(head) == 0 {
			return
		}
		switch target := strings.Fields(head[0])[1]; target {
		case "/silent":
			lines.Scan()
		case "/moved":
			_, _ = fmt.Fprint(conn, "HTTP/1.1 302 Found\r\nConnection: close\r\nLocation: /café|?q=é\r\n\r\n")
		default:
			_, _ = fmt.Fprint(conn, "HTTP/1.1 200 Quite Fine\r\nConnection: close\r\n\r\n", target)
		}
	}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go answer(conn)
		}
	}()
	return "http://" + listener.Addr().String()
}

func TestACallLeavesAsTheURLStandardWritesIt(t *testing.T) {
	t.Parallel()
	n, origin := nodetest.Start(t, "--egress-allow=127.0.0.1"), rawOrigin(t)
	n.Mount("request", `(msg, ctx) => ctx.request("api", {url: msg.body}).body`, httpOut("", origin))
	n.Mount("fetch", `async (msg, ctx) => (await ctx.fetcher("api")(msg.body)).text()`, httpOut("", origin))
	for path, want := range map[string]string{
		"/a%2Fb|c": "/a%2Fb|c", "/sale-50%-off?q=50%": "/sale-50%-off?q=50%", "//a/b?": "//a/b?",
		`/a\..\é b?é b#c`: "/%C3%A9%20b?%C3%A9%20b", "/moved": "/caf%C3%A9|?q=%C3%A9",
	} {
		for _, mount := range []string{"/request", "/fetch"} {
			assert.Equal(t, want, n.Answer(mount, origin+path).GetText(), mount)
		}
	}
}

func TestAReplyHasTheUpstreamsStatusText(t *testing.T) {
	t.Parallel()
	n, origin := nodetest.Start(t, "--egress-allow=127.0.0.1"), rawOrigin(t)
	n.Mount("h", `async (msg, ctx) => (await ctx.fetcher("api")(msg.body)).statusText`, httpOut("", origin))
	assert.Equal(t, "Quite Fine", n.Answer("/h", origin).GetText())
}

func TestACallsRecordIsInPlainWordsAndHasNoCredentials(t *testing.T) {
	t.Parallel()
	n, origin := nodetest.Start(t, "--egress-allow=127.0.0.1"), rawOrigin(t)
	n.Mount("aborts", `(msg, ctx) => ctx.fetcher("api")(msg.body, {signal: AbortSignal.timeout(20)}).catch(() => {})`, httpOut("", origin))
	call := n.Trace(n.Answer("/aborts", origin+"/silent").TraceId)[0].Outbound
	assert.Contains(t, call.GetError(), "the call was cancelled")

	n.Mount("h", caller, httpOut("", origin))
	for _, start := range []string{"http://", "http:", `HTTP:\\`} {
		url := start + "user:private@" + strings.TrimPrefix(origin, "http://") + "/50%"
		assert.NotContains(t, fmt.Sprint(n.Trace(n.Answer("/h", to(url)).TraceId)), "private")
	}
}
