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
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/structpb"

	pb "github.com/paddock-sandbox/paddock/gen/paddock/v1"
	"github.com/paddock-sandbox/paddock/sandbox"
	"github.com/paddock-sandbox/paddock/server/internal/archive"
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
	case *pb.InvokeRequest, *pb.AddJobRequest:
		return []string{"text", "data"}
	case *pb.DeployRequest:
		return []string{"source", "wasm", "file", "files"}
	case *pb.RunRequest:
		return []string{"text", "data", "source", "files"}
	}
	return nil
}

func errTooComplex(size int) error {
	f := problem.TooLarge(limitMessage, "the message", int64(size), maxJSONBytes)
	f.Detail += ": send a JSON body of over 1 MiB as text, with a content-type header"
	return f
}

func errMalformed(why string) error {
	return sandbox.Failf(sandbox.CodeBadRequest, "malformed request: %s", why)
}

// protoCodec is Connect's own, but for the check of size and the form of errors.
type protoCodec struct{}

func (protoCodec) Name() string { return "proto" }

func (protoCodec) Marshal(message any) ([]byte, error) { return proto.Marshal(message.(proto.Message)) }

func (protoCodec) MarshalAppend(to []byte, message any) ([]byte, error) {
	return proto.MarshalOptions{}.MarshalAppend(to, message.(proto.Message))
}

func (protoCodec) Unmarshal(data []byte, into any) error {
	request := into.(decodable)
	request.setErr(decodeProto(data, request.proto()))
	return nil
}

func decodeProto(data []byte, message proto.Message) error {
	// A Value takes up to six times the bytes of its JSON, for an array of digits.
	if size := len(data); size > maxSettingsBytes {
		bulk, fields := protoBulk(data, message)
		if fields > sandbox.MaxFiles+1 { // each file is a field, and a body is one more
			return archive.TooManyFiles(fields)
		}
		if size-bulk > 6*maxSettingsBytes {
			return errTooComplex(size)
		}
	}
	if (proto.UnmarshalOptions{DiscardUnknown: true}).Unmarshal(data, message) != nil {
		return errMalformed(fmt.Sprintf("it is not a %s in protobuf's binary form, with text in UTF-8", proto.MessageName(message)))
	}
	return nil
}

func protoBulk(data []byte, message proto.Message) (bulk, fields int) {
	isBulk := map[protowire.Number]bool{}
	for _, name := range bulkFields(message) {
		isBulk[message.ProtoReflect().Descriptor().Fields().ByJSONName(name).Number()] = true
	}
	for {
		number, _, size := protowire.ConsumeField(data)
		if size < 0 {
			return bulk, fields
		}
		data = data[size:]
		if isBulk[number] {
			bulk += size
			fields++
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
	request := into.(decodable)
	request.setErr(decodeJSON(data, request.proto()))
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
	data = bytes.TrimPrefix(data, []byte("\uFEFF"))
	if len(data) == 0 {
		return nil
	}
	if len(data) > maxSettingsBytes {
		var bulk struct {
			Text, Data, Source, Wasm jsonLength
			Files                    jsonFiles
		}
		if err := json.Unmarshal(data, &bulk); err != nil {
			return errMalformed(problem.ExplainJSON(data, err))
		}
		if bulk.Files.count > sandbox.MaxFiles {
			return archive.TooManyFiles(bulk.Files.count)
		}
		if size := len(data) - int(bulk.Text+bulk.Data+bulk.Source+bulk.Wasm) - bulk.Files.size; size > maxSettingsBytes {
			return errTooComplex(size)
		}
	}
	if err := protojson.Unmarshal(data, message); err != nil {
		if _, secret := message.(*pb.PutSecretRequest); secret { // err may quote the value
			return errMalformed(`send a secret as the JSON {"value": "…"}, with no other field`)
		}
		return errMalformed(problem.ExplainJSON(data, err))
	}
	if request, ok := message.(httpRequest); ok && request.GetJson() != nil {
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

// jsonFiles measures an object, and counts its members as far as one past the most.
type jsonFiles struct{ size, count int }

func (f *jsonFiles) UnmarshalJSON(object []byte) error {
	f.size += len(object)
	members := json.NewDecoder(bytes.NewReader(object))
	_, err := members.Token()
	for ; err == nil && members.More() && f.count <= sandbox.MaxFiles; f.count++ {
		if _, err = members.Token(); err == nil {
			err = members.Decode(new(jsonLength))
		}
	}
	return nil // What is malformed is explained when the message is decoded.
}

// httpRequest is a message that describes a request for a handler.
type httpRequest interface {
	proto.Message
	GetJson() *structpb.Value
	GetHeaders() map[string]string
}

// keepJSONText gives the handler a caller's JSON as it was written, since a Value would round large
// integers and lose the order of keys.
func keepJSONText(data []byte, request httpRequest) error {
	var sent struct{ JSON json.RawMessage }
	if err := json.Unmarshal(data, &sent); err != nil {
		return errMalformed(problem.ExplainJSON(data, err))
	}
	if len(sent.JSON) > maxJSONBytes {
		return errTooComplex(len(sent.JSON))
	}
	message := request.ProtoReflect()
	fields := message.Descriptor().Fields()
	message.Set(fields.ByName("data"), protoreflect.ValueOfBytes(sent.JSON))
	for name := range request.GetHeaders() {
		if strings.EqualFold(name, "content-type") {
			return nil
		}
	}
	headers := message.Mutable(fields.ByName("headers")).Map()
	headers.Set(protoreflect.ValueOfString("content-type").MapKey(), protoreflect.ValueOfString("application/json"))
	return nil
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
	g.inflated += n
	if g.inflated > maxInflatedBytes {
		return 0, fmt.Errorf("a compressed message may inflate to %d bytes: send a larger one uncompressed", maxInflatedBytes)
	}
	return n, err
}
