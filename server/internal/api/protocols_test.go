package api_test

import (
	"encoding/base64"
	"encoding/binary"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"connectrpc.com/grpcreflect"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"

	pb "github.com/paddock-sandbox/paddock/gen/paddock/v1"
	"github.com/paddock-sandbox/paddock/server/internal/nodetest"
)

func enveloped(message []byte) string {
	return string(binary.BigEndian.AppendUint32([]byte{0}, uint32(len(message)))) + string(message)
}

func nextEnvelope(t *testing.T, stream io.Reader) []byte {
	var head [5]byte
	_, err := io.ReadFull(stream, head[:])
	require.NoError(t, err)
	message := make([]byte, binary.BigEndian.Uint32(head[1:]))
	_, err = io.ReadFull(stream, message)
	require.NoError(t, err)
	return message
}

func TestGRPCWebInTextMode(t *testing.T) {
	t.Parallel()
	n := nodetest.Start(t)
	n.Mount("h", `(msg) => msg.body + "!"`, "")
	call := func(c *nodetest.Client, text string) nodetest.Response {
		return c.REST("POST", "/paddock.v1.SandboxService/Invoke", text, "Content-Type", "application/grpc-web-text")
	}
	request, err := proto.Marshal(&pb.InvokeRequest{Tenant: "default", Url: "/h", Body: &pb.InvokeRequest_Text{Text: "hello"}})
	require.NoError(t, err)
	text := base64.StdEncoding.EncodeToString([]byte(enveloped(request)))

	response, decoded := call(n.Client, text), ""
	assert.Regexp(t, `^application/grpc-web-text`, response.Header.Get("Content-Type"))
	for _, chunk := range regexp.MustCompile(`[^=]+=*`).FindAllString(response.OK(), -1) {
		bytes, err := base64.StdEncoding.DecodeString(chunk)
		require.NoError(t, err)
		decoded += string(bytes)
	}
	stream, answer := strings.NewReader(decoded), &pb.InvokeResponse{}
	require.NoError(t, proto.Unmarshal(nextEnvelope(t, stream), answer))
	assert.Equal(t, "hello!", answer.GetText())
	assert.Contains(t, string(nextEnvelope(t, stream)), "grpc-status: 0")

	assert.Equal(t, "16", call(n.As(""), text).Header.Get("Grpc-Status"))
	assert.Equal(t, "3", call(n.Client, "not base64").Header.Get("Grpc-Status"))
}

func TestEndlessStreamsDoNotHoldUpAStop(t *testing.T) {
	t.Parallel()
	n := nodetest.Start(t, "--drain-timeout=1h")
	watch := func(service string) io.Reader {
		body := strings.NewReader(enveloped([]byte(`{"service": "` + service + `"}`)))
		response, err := n.HTTP.Post(n.APIURL+"/grpc.health.v1.Health/Watch", "application/connect+json", body)
		require.NoError(t, err)
		t.Cleanup(func() { _ = response.Body.Close() })
		return response.Body
	}
	known, unknown := watch("paddock.v1.SandboxService"), watch("nothing")
	assert.Regexp(t, `[_"]SERVING"`, string(nextEnvelope(t, known)))
	assert.Contains(t, string(nextEnvelope(t, unknown)), `SERVICE_UNKNOWN"`)
	assert.Equal(t, http.StatusNotFound,
		n.REST("POST", "/grpc.health.v1.Health/Check", `{"service": "nothing"}`, "Content-Type", "application/json").Status)
	reflection := grpcreflect.NewClient(n.HTTP, n.APIURL).NewStream(t.Context())
	_, err := reflection.ListServices()
	require.NoError(t, err)

	require.NoError(t, n.Stop())
	assert.JSONEq(t, "{}", string(nextEnvelope(t, unknown)), "it stayed open, and ended without an error")
}

func TestNoAnswerSpeaksOfGo(t *testing.T) {
	t.Parallel()
	n := nodetest.Start(t)
	for want, response := range map[string]nodetest.Response{
		"line 1, column 1: this is not JSON": n.REST("PUT", "T/mounts/a", "x"),
		`unknown query parameter "nope"`:     n.REST("GET", "T/logs?nope=1", ""),
		"has a value of the wrong kind":      n.REST("GET", "T/logs?pageSize=x", ""),
		"must be a whole number":             n.REST("POST", "T/invoke", "{}", "Connect-Timeout-Ms", "x"),
		"in protobuf's binary form": n.REST("POST", "/paddock.v1.SandboxService/Invoke", "xyz",
			"Content-Type", "application/proto"),
	} {
		assert.Contains(t, response.Problem(400, "bad_request").Detail, want)
	}
	reference := n.REST("GET", "/openapi.yaml", "").OK()
	assert.Contains(t, reference, "code:NAME@VERSION")
	assert.NotContains(t, reference, "(buf.validate")
}
