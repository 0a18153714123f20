package nodetest

import (
	"cmp"
	"errors"
	"net/http"
	"testing"

	"connectrpc.com/connect"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protojson"

	pb "github.com/paddock-sandbox/paddock/gen/paddock/v1"
	rpc "github.com/paddock-sandbox/paddock/gen/paddock/v1/paddockv1connect"
)

// Client is one token's view of one tenant. Its helpers fail the test on an error that they do not return.
type Client struct {
	APIURL, GatewayURL string
	Tenant, Token      string
	// HTTP speaks HTTP/2 without TLS, and sends the token.
	HTTP *http.Client

	// The generated clients speak Connect, unless [Client.Over] says otherwise.
	Sandbox rpc.SandboxServiceClient
	Code    rpc.CodeServiceClient
	Mounts  rpc.MountServiceClient
	Tenants rpc.TenantServiceClient
	Tokens  rpc.TokenServiceClient
	Secrets rpc.SecretServiceClient

	t         testing.TB
	h1, h2    *http.Transport
	protocols []connect.ClientOption
}

// NewClient returns the operator's client for the tenant default.
func NewClient(t testing.TB, apiURL, gatewayURL string) *Client {
	h1, h2 := &http.Transport{DisableCompression: true, MaxIdleConnsPerHost: 64}, &http.Transport{Protocols: new(http.Protocols)}
	h2.Protocols.SetUnencryptedHTTP2(true)
	t.Cleanup(h1.CloseIdleConnections)
	t.Cleanup(h2.CloseIdleConnections)
	return (&Client{APIURL: apiURL, GatewayURL: gatewayURL, Tenant: "default", t: t, h1: h1, h2: h2}).As(OperatorToken)
}

// As returns a client that sends another token, or none.
func (c *Client) As(token string) *Client {
	d := *c
	d.Token, d.HTTP = token, &http.Client{Transport: bearer{token, c.h2}}
	d.Sandbox = rpc.NewSandboxServiceClient(d.HTTP, d.APIURL, d.protocols...)
	d.Code = rpc.NewCodeServiceClient(d.HTTP, d.APIURL, d.protocols...)
	d.Mounts = rpc.NewMountServiceClient(d.HTTP, d.APIURL, d.protocols...)
	d.Tenants = rpc.NewTenantServiceClient(d.HTTP, d.APIURL, d.protocols...)
	d.Tokens = rpc.NewTokenServiceClient(d.HTTP, d.APIURL, d.protocols...)
	d.Secrets = rpc.NewSecretServiceClient(d.HTTP, d.APIURL, d.protocols...)
	return &d
}

// Over returns a client that speaks another protocol.
func (c *Client) Over(options ...connect.ClientOption) *Client {
	d := *c
	d.protocols = options
	return d.As(c.Token)
}

// In returns a client for another tenant.
func (c *Client) In(tenant string) *Client {
	d := *c
	d.Tenant = tenant
	return &d
}

// For returns a client that reports to a subtest.
func (c *Client) For(t testing.TB) *Client {
	d := *c
	d.t = t
	return &d
}

type bearer struct {
	token string
	next  http.RoundTripper
}

func (b bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	if b.token != "" {
		r.Header.Set("Authorization", "Bearer "+b.token)
	}
	return b.next.RoundTrip(r)
}

// PutTenant puts a tenant with settings in JSON, and returns a client for it.
func (c *Client) PutTenant(name, settings string) *Client {
	c.t.Helper()
	request := &pb.PutTenantRequest{Tenant: name, Settings: &pb.Tenant{}}
	require.NoError(c.t, protojson.Unmarshal([]byte(cmp.Or(settings, "{}")), request.Settings))
	_, err := c.Tenants.PutTenant(c.t.Context(), request)
	require.NoError(c.t, err)
	return c.In(name)
}

// WithRole makes a token, and returns a client that sends it.
func (c *Client) WithRole(role string, mounts ...string) *Client {
	c.t.Helper()
	made, err := c.Tokens.CreateToken(c.t.Context(), &pb.CreateTokenRequest{Tenant: c.Tenant, Role: role, Mounts: mounts})
	require.NoError(c.t, err)
	return c.As(made.Token)
}

// PutSecret puts a secret.
func (c *Client) PutSecret(name, value string) {
	c.t.Helper()
	_, err := c.Secrets.PutSecret(c.t.Context(), &pb.PutSecretRequest{Tenant: c.Tenant, Name: name, Value: value})
	require.NoError(c.t, err)
}

// Deploy stores a module without evaluating it, and returns its ref.
func (c *Client) Deploy(name, source string) string {
	c.t.Helper()
	deployed, err := c.Sandbox.Deploy(c.t.Context(), &pb.DeployRequest{
		Tenant: c.Tenant, Name: name, Bundle: &pb.DeployRequest_Source{Source: source}, SkipEvaluation: true,
	})
	require.NoError(c.t, err)
	return deployed.Ref
}

// Mount deploys a handler, which is the module's default export, and mounts it with settings in
// JSON, at /NAME unless they give a path.
func (c *Client) Mount(name, handler, settings string) *pb.Mount {
	c.t.Helper()
	mount := &pb.Mount{}
	require.NoError(c.t, protojson.Unmarshal([]byte(cmp.Or(settings, "{}")), mount))
	mount.Path, mount.Ref = cmp.Or(mount.Path, "/"+name), c.Deploy(name, "export default "+handler)
	put, err := c.Mounts.PutMount(c.t.Context(), &pb.PutMountRequest{Tenant: c.Tenant, Name: name, Mount: mount})
	require.NoError(c.t, err)
	return put.Mount
}

// Invoke calls a URL, with text as the body unless it is empty.
func (c *Client) Invoke(url, text string) (*pb.InvokeResponse, error) {
	request := &pb.InvokeRequest{Tenant: c.Tenant, Url: url}
	if text != "" {
		request.Body = &pb.InvokeRequest_Text{Text: text}
	}
	return c.Sandbox.Invoke(c.t.Context(), request)
}

// Answer is Invoke for a call that must succeed.
func (c *Client) Answer(url, text string) *pb.InvokeResponse {
	c.t.Helper()
	response, err := c.Invoke(url, text)
	require.NoError(c.t, err)
	return response
}

// Failure is Invoke for a call that must fail.
func (c *Client) Failure(url, text string) *pb.Problem {
	c.t.Helper()
	_, err := c.Invoke(url, text)
	return Problem(c.t, err)
}

// Logs returns the records that a request matches.
func (c *Client) Logs(request *pb.GetLogsRequest) []*pb.LogRecord {
	c.t.Helper()
	request.Tenant = c.Tenant
	page, err := c.Sandbox.GetLogs(c.t.Context(), request)
	require.NoError(c.t, err)
	return page.Records
}

// Trace returns the records of a trace.
func (c *Client) Trace(id string) []*pb.LogRecord {
	c.t.Helper()
	return c.Logs(&pb.GetLogsRequest{TraceId: id, PageSize: 10000})
}

// Problem returns the one detail of a generated client's error.
func Problem(t testing.TB, err error) *pb.Problem {
	t.Helper()
	rpcError, ok := errors.AsType[*connect.Error](err)
	require.True(t, ok, "expected an RPC error, got %v", err)
	require.Len(t, rpcError.Details(), 1, "the error is %v", err)
	detail, err := rpcError.Details()[0].Value()
	require.NoError(t, err)
	require.IsType(t, &pb.Problem{}, detail)
	return detail.(*pb.Problem)
}
