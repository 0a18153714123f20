package api

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"connectrpc.com/connect"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	pb "github.com/paddock-sandbox/paddock/gen/paddock/v1"
	"github.com/paddock-sandbox/paddock/sandbox"
	"github.com/paddock-sandbox/paddock/server/internal/problem"
)

const (
	// maxJSONBytes bounds a body that travels as a Value, which decodes to many times its size.
	maxJSONBytes = 1 << 20
	// maxSettingsBytes bounds a message apart from the text or bytes of a body or a bundle.
	maxSettingsBytes = maxJSONBytes + 256<<10
	// maxInflatedBytes bounds a gRPC message that came compressed, since no hold is charged for it.
	maxInflatedBytes = 4 << 20

	limitMessage = "message_bytes"
)

// bulkFields are those that cost no more memory decoded than encoded.
func bulkFields(message proto.Message) []string {
	switch message.(type) {
	case *pb.InvokeRequest:
		return []string{"text", "data"}
	case *pb.DeployRequest:
		return []string{"source", "wasm", "file"}
	}
	return nil
}

func errTooComplex(size int) error {
	f := problem.TooLarge(limitMessage, "the message", int64(size), maxJSONBytes)
	f.Detail += ": send a JSON body of over 1 MiB as text, with a content-type header"
	return f
}

func errMalformed(err error) error {
	// The protobuf module varies the space after its name, so that nobody relies on its messages.
	return sandbox.Failf(sandbox.CodeBadRequest, "malformed request: %s", strings.TrimLeft(strings.TrimPrefix(err.Error(), "proto:"), " \u00a0"))
}

// protoCodec is Connect's own, but for the check of size and the form of errors.
type protoCodec struct{}

func (protoCodec) Name() string { return "proto" }

func (protoCodec) Marshal(message any) ([]byte, error) { return proto.Marshal(message.(proto.Message)) }

func (protoCodec) MarshalAppend(to []byte, message any) ([]byte, error) {
	return proto.MarshalOptions{}.MarshalAppend(to, message.(proto.Message))
}

func (protoCodec) Unmarshal(data []byte, into any) error {
	message := into.(proto.Message)
	// A Value takes up to six times the bytes of its JSON, for an array of digits.
	if size := len(data); size > maxSettingsBytes && size-protoBulk(data, message) > 6*maxSettingsBytes {
		deferFailure(message, errTooComplex(size))
	} else if err := (proto.UnmarshalOptions{DiscardUnknown: true}).Unmarshal(data, message); err != nil {
		deferFailure(message, errMalformed(err))
	}
	return nil
}

func protoBulk(data []byte, message proto.Message) (bulk int) {
	isBulk := map[protowire.Number]bool{}
	for _, name := range bulkFields(message) {
		isBulk[message.ProtoReflect().Descriptor().Fields().ByJSONName(name).Number()] = true
	}
	for {
		number, _, size := protowire.ConsumeField(data)
		if size < 0 {
			return bulk
		}
		if data = data[size:]; isBulk[number] {
			bulk += size
		}
	}
}

// jsonCodec refuses unknown fields, which Connect's own drops.
type jsonCodec struct{ name string }

func (c jsonCodec) Name() string { return c.name }

func (jsonCodec) Marshal(message any) ([]byte, error) {
	return protojson.Marshal(message.(proto.Message))
}

func (jsonCodec) Unmarshal(data []byte, into any) error {
	if err := decodeJSON(data, into.(proto.Message)); err != nil {
		deferFailure(into.(proto.Message), err)
	}
	return nil
}

// restCodec is jsonCodec for the transcoder, whose errors reach the exchange as they are.
type restCodec struct{}

func (restCodec) Name() string { return "json" }

func (restCodec) MarshalAppend(to []byte, message proto.Message) ([]byte, error) {
	return protojson.MarshalOptions{}.MarshalAppend(to, message)
}

func (restCodec) Unmarshal(data []byte, into proto.Message) error {
	if err := decodeJSON(data, into); err != nil {
		return errors.New(sandbox.AsFailure(err).Detail)
	}
	return nil
}

func decodeJSON(data []byte, message proto.Message) error {
	if data = bytes.TrimPrefix(data, []byte("\uFEFF")); len(data) == 0 {
		return nil
	}
	if len(data) > maxSettingsBytes {
		var bulk struct{ Text, Data, Source, Wasm jsonLength }
		if err := json.Unmarshal(data, &bulk); err != nil {
			return errMalformed(err)
		}
		if size := len(data) - int(bulk.Text+bulk.Data+bulk.Source+bulk.Wasm); size > maxSettingsBytes {
			return errTooComplex(size)
		}
	}
	if err := protojson.Unmarshal(data, message); err != nil {
		if _, secret := message.(*pb.PutSecretRequest); secret { // err may quote the value
			return errMalformed(errors.New(`send a secret as the JSON {"value": "…"}, with no other field`))
		}
		return errMalformed(err)
	}
	if request, ok := message.(*pb.InvokeRequest); ok && request.GetJson() != nil {
		return keepJSONText(data, request)
	}
	return nil
}

// jsonLength measures a member without keeping it.
type jsonLength int

func (n *jsonLength) UnmarshalJSON(member []byte) error {
	*n = jsonLength(len(member))
	return nil
}

// keepJSONText gives the handler a caller's JSON as it was written, since a Value would round large
// integers and lose the order of keys.
func keepJSONText(data []byte, request *pb.InvokeRequest) error {
	var sent struct{ JSON json.RawMessage }
	if err := json.Unmarshal(data, &sent); err != nil {
		return errMalformed(err)
	}
	if len(sent.JSON) > maxJSONBytes {
		return errTooComplex(len(sent.JSON))
	}
	request.Body = &pb.InvokeRequest_Data{Data: sent.JSON}
	for name := range request.Headers {
		if strings.EqualFold(name, "content-type") {
			return nil
		}
	}
	proto.Merge(request, &pb.InvokeRequest{Headers: map[string]string{"content-type": "application/json"}})
	return nil
}

// Connect strips a codec's error of its details, and raises it before any interceptor runs. So a
// codec does not fail: it leaves the failure in the message's unknown fields, which no caller can
// fill because both codecs drop or refuse them, and the guard raises it.
func deferFailure(message proto.Message, err error) {
	encoded, _ := proto.Marshal(problem.New(sandbox.AsFailure(err), "", "")) // its text is valid UTF-8
	proto.Reset(message)
	message.ProtoReflect().SetUnknown(encoded)
}

func decodingFailure(message proto.Message) error {
	encoded := message.ProtoReflect().GetUnknown()
	if len(encoded) == 0 {
		return nil
	}
	var p pb.Problem
	if err := proto.Unmarshal(encoded, &p); err != nil {
		return err
	}
	return &sandbox.Failure{Code: sandbox.Code(p.Code), Detail: p.Detail, Limit: p.Limit, Observed: int64(p.GetObserved()), Cap: int64(p.GetCap())}
}

// withBoundedGzip covers messages that are compressed one by one, as in gRPC. A body that is
// compressed whole is inflated under its own cap before it comes here.
func withBoundedGzip() connect.HandlerOption {
	return connect.WithCompression("gzip",
		func() connect.Decompressor { return &boundedGzip{} },
		func() connect.Compressor { return gzip.NewWriter(io.Discard) })
}

type boundedGzip struct {
	gzip.Reader
	inflated int
}

func (g *boundedGzip) Reset(source io.Reader) error {
	g.inflated = 0
	return g.Reader.Reset(source)
}

func (g *boundedGzip) Read(buffer []byte) (int, error) {
	n, err := g.Reader.Read(buffer)
	if g.inflated += n; g.inflated > maxInflatedBytes {
		return 0, fmt.Errorf("a compressed message may inflate to %d bytes: send a larger one uncompressed", maxInflatedBytes)
	}
	return n, err
}
