// Package audit carries who is making a change from the front door to the transaction that makes it,
// and names what changed. It knows no store and no tokens.
package audit

import (
	"context"
	"slices"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/paddock-sandbox/paddock/gen/paddock/v1"
)

// The actors that are no tenant's token.
const (
	Operator = "operator"
	Server   = "paddock"
)

// Origin is who makes a change, and by which request.
type Origin struct{ Actor, Label, Action, TraceID string }

type originKey struct{}

// With returns a context whose changes are audited as coming from an origin.
func With(ctx context.Context, origin Origin) context.Context {
	return context.WithValue(ctx, originKey{}, origin)
}

// Event describes a change that is made now. It is nil if ctx has no origin, as for a handler's own writes.
func Event(ctx context.Context, target string, changed []string) *pb.AuditEvent {
	origin, found := ctx.Value(originKey{}).(Origin)
	if !found {
		return nil
	}
	return &pb.AuditEvent{
		Time: timestamppb.Now(), Actor: origin.Actor, Label: origin.Label, Action: origin.Action, TraceId: origin.TraceID,
		Target: target, Changed: changed,
	}
}

// stamps are the fields that the server sets by itself.
var stamps = []protoreflect.Name{"id", "name", "etag", "create_time", "update_time", "previous_ref"}

// Changed gives the JSON names of the settings in which two messages differ. before is nil for something new.
func Changed[M proto.Message](before, after M) (names []string) {
	a, b := before.ProtoReflect(), after.ProtoReflect()
	fields := b.Descriptor().Fields()
	for i := range fields.Len() {
		field := fields.Get(i)
		if !slices.Contains(stamps, field.Name()) && !same(field, a.Get(field), b.Get(field)) {
			names = append(names, field.JSONName())
		}
	}
	return names
}

// same takes an empty message for an absent one, since clients differ in which they send.
func same(field protoreflect.FieldDescriptor, a, b protoreflect.Value) bool {
	if field.Message() == nil || field.IsList() || field.IsMap() {
		return a.Equal(b)
	}
	first, second := a.Message().Interface(), b.Message().Interface()
	return proto.Size(first)+proto.Size(second) == 0 || proto.Equal(first, second)
}
