package main

import (
	"bufio"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/paddock-sandbox/paddock/gen/paddock/v1"
	"github.com/paddock-sandbox/paddock/server/internal/nodetest"
	"github.com/paddock-sandbox/paddock/server/internal/pgtest"
)

// With this variable set, the test binary is the command.
const asCommand = "TEST_AS_PADDOCK"

func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		main()
	}
	pgtest.Main(m)
}

// server is `paddock serve` in a process of its own.
type server struct {
	*nodetest.Client
	cmd *exec.Cmd
}

func serve(t *testing.T, data string, flags ...string) server {
	cmd := exec.Command(os.Args[0], append([]string{"serve", "--data", data, "--listen=127.0.0.1:0", "--gateway=127.0.0.1:0"}, flags...)...)
	cmd.Env = []string{asCommand + "=1", "PADDOCK_OPERATOR_TOKEN=" + nodetest.OperatorToken}
	stderr, err := cmd.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill() // most tests have ended it
		_ = cmd.Wait()
	})
	serving, said := regexp.MustCompile(`api=(\S+) gateway=(\S+)`), ""
	for lines := bufio.NewScanner(stderr); lines.Scan(); said += lines.Text() {
		if urls := serving.FindStringSubmatch(lines.Text()); urls != nil {
			go func() { _, _ = io.Copy(os.Stderr, stderr) }() // It is shown if a test fails.
			return server{nodetest.NewClient(t, urls[1], urls[2]), cmd}
		}
	}
	require.FailNow(t, "the server did not start", said)
	return server{}
}

func TestAKillLosesNoAcknowledgedWrite(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	s := serve(t, data)
	for round := range 4 {
		name := "m" + strconv.Itoa(round)
		s.Mount(name, `(msg, ctx) => msg.body ? ctx.state.put("n", msg.body) : ctx.state.get("n")`, "")
		caller := s.WithRole("invoke")
		logged := caller.Answer("/"+name, "0").TraceId
		require.NotEmpty(t, s.Trace(logged))

		process, acknowledged := s.cmd.Process, -1
		time.AfterFunc(time.Duration(50+37*round)*time.Millisecond, func() { _ = process.Kill() })
		for err := error(nil); err == nil; _, err = caller.Invoke("/"+name, strconv.Itoa(acknowledged+1)) {
			acknowledged++
		}
		require.ErrorContains(t, s.cmd.Wait(), "killed")

		s = serve(t, data)
		kept, err := strconv.Atoi(s.As(caller.Token).Answer("/"+name, "").GetText())
		require.NoError(t, err)
		assert.GreaterOrEqual(t, kept, acknowledged)
		assert.NotEmpty(t, s.Trace(logged))
	}
}

func TestSIGTERMFailsReadinessDrainsAndFlushes(t *testing.T) {
	t.Parallel()
	arrived, release := make(chan struct{}), make(chan struct{})
	mock := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		close(arrived)
		select {
		case <-release:
		case <-r.Context().Done():
		}
	}))
	t.Cleanup(mock.Close)
	data := t.TempDir()
	s := serve(t, data, "--egress-allow=127.0.0.1", "--drain-delay=3s")
	s.Mount("slow", `(_, ctx) => { ctx.request("fetch", {url: "`+mock.URL+`"}); console.log("finished") }`,
		`{"grants": {"fetch": {"httpOut": {"hosts": ["`+mock.URL+`"]}}}}`)
	tail, err := s.Sandbox.TailLogs(t.Context(), &pb.TailLogsRequest{Tenant: "default"})
	require.NoError(t, err)
	require.True(t, tail.Receive(), tail.Err())
	inFlight := make(chan error)
	go func() {
		_, err := s.Invoke("/slow", "")
		inFlight <- err
	}()
	<-arrived

	require.NoError(t, s.cmd.Process.Signal(syscall.SIGTERM))
	require.NoError(t, s.cmd.Process.Signal(syscall.SIGINT), "as from a wrapper that passes a signal on")
	require.Eventually(t, func() bool { return s.REST("GET", "/readyz", "").Status == 503 }, 30*time.Second, 10*time.Millisecond)
	for tail.Receive() {
		assert.Empty(t, tail.Msg().Records)
	}
	assert.True(t, nodetest.Problem(t, tail.Err()).GetRetryable(), "tails end once the delay is over")
	close(release)
	require.NoError(t, <-inFlight)
	require.NoError(t, s.cmd.Wait())
	assert.Len(t, serve(t, data).Logs(&pb.GetLogsRequest{Q: "finished"}), 1)
}
