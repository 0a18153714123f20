package paddock

import (
	"cmp"
	"context"
	"sync/atomic"

	"connectrpc.com/connect"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	paddockv1 "github.com/paddock-sandbox/paddock/gen/paddock/v1"
	"github.com/paddock-sandbox/paddock/gen/paddock/v1/paddockv1connect"
)

// defaultTenant fills in the requests that name no tenant. As an interceptor it asks whose the token is, when that
// is first needed. As a codec it adds the name while a request is encoded, which leaves the caller's message untouched.
type defaultTenant struct {
	name   atomic.Pointer[string]
	tokens paddockv1connect.TokenServiceClient
}

// missingTenant gives the field that a request has left empty, or nil.
func missingTenant(message any) protoreflect.FieldDescriptor {
	request := message.(proto.Message).ProtoReflect()
	if field := request.Descriptor().Fields().ByName("tenant"); field != nil && !request.Has(field) {
		return field
	}
	return nil
}

func (d *defaultTenant) resolve(ctx context.Context, message any) error {
	if d.name.Load() != nil || missingTenant(message) == nil {
		return nil
	}
	self, err := d.tokens.WhoAmI(ctx, &paddockv1.WhoAmIRequest{})
	if err == nil {
		d.name.Store(new(cmp.Or(self.GetTenant(), "default")))
	}
	return err
}

func (d *defaultTenant) WrapUnary(next connect.UnaryFunc) connect.UnaryFunc {
	return func(ctx context.Context, request connect.AnyRequest) (connect.AnyResponse, error) {
		if err := d.resolve(ctx, request.Any()); err != nil {
			return nil, err
		}
		return next(ctx, request)
	}
}

func (d *defaultTenant) WrapStreamingClient(next connect.StreamingClientFunc) connect.StreamingClientFunc {
	return func(ctx context.Context, spec connect.Spec) connect.StreamingClientConn {
		return resolvingStream{next(ctx, spec), func(message any) error { return d.resolve(ctx, message) }}
	}
}

func (*defaultTenant) WrapStreamingHandler(next connect.StreamingHandlerFunc) connect.StreamingHandlerFunc {
	return next
}

type resolvingStream struct {
	connect.StreamingClientConn
	resolve func(message any) error
}

func (s resolvingStream) Send(message any) error {
	if err := s.resolve(message); err != nil {
		return err
	}
	return s.StreamingClientConn.Send(message)
}

func (*defaultTenant) Name() string { return "proto" }

func (*defaultTenant) Unmarshal(data []byte, message any) error {
	return proto.Unmarshal(data, message.(proto.Message))
}

func (d *defaultTenant) Marshal(message any) ([]byte, error) {
	request := message.(proto.Message)
	defaults := request.ProtoReflect().Type().New()
	if field := missingTenant(request); field != nil {
		defaults.Set(field, protoreflect.ValueOfString(*d.name.Load()))
	}
	// Two encoded messages in a row decode as their merge.
	encoded, err := proto.Marshal(defaults.Interface())
	if err != nil {
		return nil, err
	}
	return proto.MarshalOptions{}.MarshalAppend(encoded, request)
}
