// Package recording turns an invocation and its tape into a Recording, and back. It knows neither where
// recordings are kept, nor who may read them.
package recording

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	pb "github.com/paddock-sandbox/paddock/gen/paddock/v1"
	"github.com/paddock-sandbox/paddock/internal/mask"
	"github.com/paddock-sandbox/paddock/sandbox"
	"github.com/paddock-sandbox/paddock/server/internal/limits"
)

// FormatVersion is that of recordings, and of the files that hold them.
const FormatVersion = 1

// The values of a mount's record, beside "off".
const (
	Failures = "failures"
	All      = "all"
)

// IsOn says whether a mount's invocations need tapes.
func IsOn(mount *pb.Mount) bool { return mount.Record == Failures || mount.Record == All }

// New makes the recording of an invocation that has ended, without the given secrets. It changes the tape.
func New(inv *sandbox.Invocation, tape *sandbox.Tape, closing *pb.LogRecord, secrets []string) (*pb.Recording, error) {
	masker := mask.New(secrets...)
	tape.Hide(secrets)
	r := &pb.Recording{
		FormatVersion: FormatVersion, TraceId: closing.TraceId, SpanId: closing.SpanId, Service: closing.Service, Ref: closing.Ref,
		Limits: closing.Limits, SecretKeys: slices.Sorted(maps.Keys(inv.Secrets)), RealTime: inv.RealTime,
		InstanceConcurrency: uint32(inv.InstanceConcurrency), NoWebAssembly: inv.NoWebAssembly, Request: requestOf(&inv.Request, masker),
		Config: &structpb.Struct{}, Tape: &structpb.Struct{}, Reused: tape.Reused, StopsAt: tape.Cut,
		Status: closing.Status, Problem: proto.CloneOf(closing.Problem),
	}
	if p := r.Problem; p != nil {
		p.Detail, p.Hint = masker.HideWithTokens(p.Detail), masker.HideWithTokens(p.Hint)
	}
	if len(inv.Config) > 0 {
		if err := protojson.Unmarshal(inv.Config, r.Config); err != nil {
			return nil, err
		}
		hideIn(structpb.NewStructValue(r.Config), masker)
	}
	text, err := json.Marshal(tape)
	if err != nil {
		return nil, err
	}
	return r, protojson.Unmarshal(text, r.Tape)
}

func requestOf(in *sandbox.Request, masker *mask.Masker) *pb.RecordedRequest {
	request := &pb.RecordedRequest{
		Method: in.Method, Origin: strings.ToValidUTF8(in.Origin, "?"), Url: []byte(masker.HideWithTokens(in.URL)),
		RemoteAddress: in.RemoteAddress, BodyLeftOut: len(in.Body) > sandbox.MaxTapeBytes,
	}
	for _, name := range slices.Sorted(maps.Keys(in.Header)) {
		for _, value := range in.Header[name] {
			request.Headers = append(request.Headers, &pb.RecordedHeader{Name: name, Value: []byte(masker.HideWithTokens(value))})
		}
	}
	if !request.BodyLeftOut {
		request.Body = slices.Clone(in.Body)
		masker.Blot([][]byte{request.Body})
	}
	return request
}

func hideIn(value *structpb.Value, masker *mask.Masker) {
	if text, isText := value.Kind.(*structpb.Value_StringValue); isText {
		text.StringValue = masker.HideWithTokens(text.StringValue)
	}
	for _, item := range value.GetListValue().GetValues() {
		hideIn(item, masker)
	}
	for _, field := range value.GetStructValue().GetFields() {
		hideIn(field, masker)
	}
}

// Invocation gives all of a replay's invocation but its program and its secrets.
func Invocation(r *pb.Recording) (*sandbox.Invocation, error) {
	request := r.GetRequest()
	switch {
	case r.GetFormatVersion() > FormatVersion:
		return nil, TooNew(r.GetFormatVersion())
	case request == nil || r.GetLimits().GetWallClockMs() == 0 || r.GetLimits().GetMemoryBytes() <= 0:
		return nil, errors.New("the recording is damaged: it lacks its request or its limits")
	case request.BodyLeftOut:
		return nil, fmt.Errorf("the request cannot be replayed: its body is larger than a recording's %d MiB", sandbox.MaxTapeBytes>>20)
	}
	tape := &sandbox.Tape{Reused: r.Reused, Cut: r.StopsAt}
	text, err := protojson.Marshal(r.Tape)
	if err == nil {
		err = json.Unmarshal(text, tape)
	}
	if err != nil {
		return nil, fmt.Errorf("the recording's tape is damaged: %w", err)
	}
	inv := &sandbox.Invocation{
		Limits: limits.ForSandbox(r.Limits), TraceID: r.TraceId, RealTime: r.RealTime, NoWebAssembly: r.NoWebAssembly,
		InstanceConcurrency: int(r.InstanceConcurrency), Replay: &sandbox.Replay{Tape: tape},
		Request: sandbox.Request{
			Method: request.Method, Origin: request.Origin, URL: string(request.Url), Header: http.Header{},
			Body: request.Body, RemoteAddress: request.RemoteAddress,
		},
	}
	for _, line := range request.Headers {
		inv.Request.Header.Add(line.Name, string(line.Value))
	}
	inv.Config, err = protojson.Marshal(r.Config)
	return inv, err
}

// TooNew is the error for a format that this program does not know.
func TooNew(version uint32) error {
	return fmt.Errorf("the recording has format %d, and this paddock reads up to %d: use a newer one", version, FormatVersion)
}
