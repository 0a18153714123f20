package nodetest

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	pb "github.com/paddock-sandbox/paddock/gen/paddock/v1"
)

// Response is a plain HTTP answer.
type Response struct {
	Status int
	Header http.Header
	Body   string

	t testing.TB
}

// REST calls the API over HTTP/1.1 with the client's token. A path that starts with T/ is below the
// client's tenant. headers are names and values in turn.
func (c *Client) REST(method, path, body string, headers ...string) Response {
	c.t.Helper()
	if rest, ok := strings.CutPrefix(path, "T"); ok {
		path = "/v1/tenants/" + c.Tenant + rest
	}
	if c.Token != "" {
		headers = append([]string{"Authorization", "Bearer " + c.Token}, headers...)
	}
	return c.send(method, c.APIURL+path, body, headers)
}

// Gateway calls the client's tenant on the gateway, with no token but one in headers.
func (c *Client) Gateway(method, path, body string, headers ...string) Response {
	c.t.Helper()
	if c.Tenant != "default" {
		headers = append([]string{"Host", c.Tenant + ".localhost"}, headers...)
	}
	return c.send(method, c.GatewayURL+path, body, headers)
}

func (c *Client) send(method, url, body string, headers []string) Response {
	c.t.Helper()
	request, err := http.NewRequestWithContext(c.t.Context(), method, url, strings.NewReader(body))
	require.NoError(c.t, err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := c.h1.RoundTrip(request)
	require.NoError(c.t, err)
	text, err := io.ReadAll(response.Body)
	require.NoError(c.t, err)
	require.NoError(c.t, response.Body.Close())
	return Response{Status: response.StatusCode, Header: response.Header, Body: string(text), t: c.t}
}

// OK requires status 200, and returns the body.
func (r Response) OK() string {
	r.t.Helper()
	require.Equal(r.t, http.StatusOK, r.Status, r.Body)
	return r.Body
}

// Into requires status 200, and decodes the body.
func (r Response) Into(message proto.Message) {
	r.t.Helper()
	require.NoError(r.t, protojson.Unmarshal([]byte(r.OK()), message))
}

// Problem requires a well-formed problem with a status and a code, and returns it.
func (r Response) Problem(status int, code string) *pb.Problem {
	r.t.Helper()
	require.Equal(r.t, status, r.Status, r.Body)
	require.Equal(r.t, "application/problem+json", r.Header.Get("Content-Type"), r.Body)
	p := &pb.Problem{}
	require.NoError(r.t, protojson.Unmarshal([]byte(r.Body), p))
	require.Equal(r.t, code, p.Code, r.Body)
	require.Equal(r.t, code, r.Header.Get("X-Paddock-Error"))
	require.EqualValues(r.t, status, p.Status)
	require.NotNil(r.t, p.Retryable)
	require.Regexp(r.t, "^[0-9a-f]{32}$", p.TraceId)
	require.Equal(r.t, p.TraceId, r.Header.Get("X-Trace-Id"))
	return p
}
