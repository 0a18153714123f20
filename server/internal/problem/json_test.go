package problem

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"pgregory.net/rapid"

	pb "github.com/paddock-sandbox/paddock/gen/paddock/v1"
)

func TestBadJSONIsExplainedInPlainWords(t *testing.T) {
	for _, c := range []struct {
		into       proto.Message
		text, want string
	}{
		{&pb.Mount{}, "x", `line 1, column 1: this is not JSON, because of the 'x'`},
		{&pb.Mount{}, "{\n\"é\": 1,}", `line 2, column 8: this is not JSON, because of the '}'`},
		{&pb.Mount{}, `{"path":`, "the JSON ends too early"},
		{&pb.Mount{}, "", "the JSON ends too early"},
		{&pb.Mount{}, "[]", "line 1, column 1: a value of another kind is needed, not ["},
		{&pb.Mount{}, `{"nope": 1}`, `line 1, column 2: unknown field "nope"`},
		{&pb.Mount{}, `{"path": 1}`, "line 1, column 10: a string is needed for path: 1"},
		{&pb.Mount{}, `{"reuse": 1}`, "line 1, column 11: true or false is needed for reuse: 1"},
		{&pb.Limits{}, `{"cpuMs": -1}`, "line 1, column 11: a whole number that is not negative is needed for cpuMs: -1"},
		{&pb.Limits{}, `{"logBytes": "x"}`, `line 1, column 14: a number is needed for logBytes: "x"`},
		{&pb.Token{}, `{"expireTime": "x"}`, `line 1, column 16: an RFC 3339 time such as 2030-01-31T09:00:00Z is needed, not "x"`},
		{&pb.InvokeRequest{}, `{"data": "!"}`, `line 1, column 10: base64 is needed for data: "!"`},
		{&pb.InvokeRequest{}, `{"text": "", "data": ""}`, `line 1, column 14: "data" is an alternative to a field that is set already`},
	} {
		assert.Equal(t, c.want, ExplainJSON([]byte(c.text), protojson.Unmarshal([]byte(c.text), c.into)))
	}
}

func TestAnyBadJSONIsExplained(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := []byte(rapid.StringMatching(`([{}\[\]:,"\\ \n1eé-]|"path"|"config"|null){0,12}`).Draw(t, "text"))
		if err := protojson.Unmarshal(text, &pb.Mount{}); err != nil {
			require.Regexp(t, `^(line \d+, column \d+: |the JSON )`, ExplainJSON(text, err))
		}
	})
}
