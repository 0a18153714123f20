package node_test

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"connectrpc.com/connect"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/paddock-sandbox/paddock/gen/paddock/v1"
	"github.com/paddock-sandbox/paddock/server/internal/node"
	"github.com/paddock-sandbox/paddock/server/internal/nodetest"
	"github.com/paddock-sandbox/paddock/server/internal/pgtest"
	"github.com/paddock-sandbox/paddock/server/internal/store"
	"github.com/paddock-sandbox/paddock/server/internal/vault"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func startError(t *testing.T, flags ...string) error {
	n, err := node.Start(t.Context(), nodetest.Config(t, flags...), slog.New(slog.DiscardHandler))
	if err == nil {
		require.NoError(t, n.Close(t.Context()))
	}
	return err
}

func TestABadStartNamesItsCause(t *testing.T) {
	t.Parallel()
	running := nodetest.Start(t)
	for flag, cause := range map[string]string{
		"--data=" + running.Data:                                     "in use by another server",
		"--gateway=" + strings.TrimPrefix(running.APIURL, "http://"): "already in use: stop what has it, or choose another with --gateway",
		"--domain=*.example.com":                                     "--domain",
		"--memory=1KiB":                                              "--memory",
		"--wall-clock=0":                                             "--wall-clock",
		"--features=js,lua":                                          `"lua"`,
		"--egress-allow=db":                                          "--egress-allow",
		"--secret-key=short":                                         "32 bytes",
		"--tls-cert=cert.pem":                                        "--tls-key",
		"--gateway-url=run.example":                                  "--gateway-url",
		"--database=mysql://db":                                      "--database",
	} {
		assert.ErrorContains(t, startError(t, flag), cause)
	}
	running.REST("GET", "T", "").OK()
}

func TestTheOperatorsTokenIsMadeOnceAndKeptPrivate(t *testing.T) {
	t.Parallel()
	first := nodetest.Start(t, "--operator-token=", "--data="+filepath.Join(t.TempDir(), "new"))
	token, err := node.ReadOperatorToken(first.Data)
	require.NoError(t, err)
	files, err := filepath.Glob(first.Data + "/*")
	require.NoError(t, err)
	for _, name := range append(files, first.Data) {
		info, err := os.Stat(name)
		require.NoError(t, err)
		assert.Zero(t, info.Mode().Perm()&0o077, name)
	}
	require.NoError(t, first.Stop())
	nodetest.Start(t, "--operator-token=", "--data="+first.Data).As(token).REST("GET", "/v1/tenants", "").OK()
}

func TestABackupOfALiveNodeRestores(t *testing.T) {
	t.Parallel()
	key := "--secret-key=" + vault.NewKey()
	live := nodetest.Start(t, key)
	live.PutSecret("key", "value")
	live.Mount("h", `async (msg, ctx) => msg.body ? ctx.state.put("k", msg.body) : await ctx.state.get("k") + ctx.secrets.KEY`,
		`{"secrets": {"KEY": "key"}}`)
	token := live.WithRole("invoke").Token
	traceID := live.Answer("/h", "kept ").TraceId
	require.NotEmpty(t, live.Trace(traceID))

	live.REST("POST", "T/jobs", `{"url": "/h", "delayMs": 3600000, "key": "a-waiting-job"}`).OK()

	backup := filepath.Join(t.TempDir(), "backups", "monday")
	require.NoError(t, store.Backup(t.Context(), live.Data, backup))
	live.Answer("/h", "too late")
	assert.ErrorContains(t, store.Backup(t.Context(), live.Data, backup), "exists already")
	assert.ErrorContains(t, store.Backup(t.Context(), t.TempDir(), backup+"2"), "no SQLite data")

	assert.ErrorContains(t, startError(t, "--data="+backup), "PADDOCK_SECRET_KEY")
	assert.NoFileExists(t, filepath.Join(backup, "secret-key"))
	copied, err := os.Stat(filepath.Join(backup, "paddock.db"))
	require.NoError(t, err)
	assert.EqualValues(t, 0o600, copied.Mode().Perm())
	restored := nodetest.Start(t, "--data="+backup, key)
	assert.Equal(t, "kept value", restored.As(token).Answer("/h", "").GetText())
	assert.NotEmpty(t, restored.Trace(traceID))
	assert.Contains(t, restored.REST("GET", "T/jobs", "").OK(), "a-waiting-job")
	require.NoError(t, restored.Stop())

	keyless := nodetest.Start(t, "--data="+backup, "--reset-secret-key")
	assert.Contains(t, keyless.Failure("/h", "").Detail, `no secret "key"`)
	keyless.PutSecret("key", "anew")
	assert.Equal(t, "kept anew", keyless.Answer("/h", "").GetText())
}

func TestTLSOnBothPorts(t *testing.T) {
	t.Parallel()
	lender := httptest.NewTLSServer(nil) // for its certificate, which is valid for 127.0.0.1
	t.Cleanup(lender.Close)
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	require.NoError(t, err)
	file := filepath.Join(t.TempDir(), "pair.pem")
	pair := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...)
	require.NoError(t, os.WriteFile(file, pair, 0o600))
	n := nodetest.Start(t, "--tls-cert="+file, "--tls-key="+file)

	roots := x509.NewCertPool()
	roots.AddCert(lender.Certificate())
	client := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, ForceAttemptHTTP2: true}}
	for url, status := range map[string]int{n.APIURL + "/readyz": 200, n.GatewayURL: 404} {
		response, err := client.Get(url)
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		assert.Equal(t, []any{"https", 2, status}, []any{response.Request.URL.Scheme, response.ProtoMajor, response.StatusCode})
		require.NoError(t, os.WriteFile(file, []byte("half written"), 0o600))
	}
}

// The benchmarks include their client's own work.
func BenchmarkHello(b *testing.B) {
	n := nodetest.Start(b)
	n.Mount("h", `() => ({hello: "world"})`, `{"access": "public"}`)
	grpc := n.Over(connect.WithGRPC())
	for name, call := range map[string]func(){
		"gateway": func() { n.Gateway("GET", "/h", "") },
		"grpc": func() {
			_, err := grpc.Sandbox.Invoke(b.Context(), &pb.InvokeRequest{Tenant: "default", Url: "/h"})
			assert.NoError(b, err)
		},
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			b.SetParallelism(8)
			b.RunParallel(func(loop *testing.PB) {
				for loop.Next() {
					call()
				}
			})
		})
	}
}
