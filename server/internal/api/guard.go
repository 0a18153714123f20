package api

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"

	"buf.build/gen/go/bufbuild/protovalidate/protocolbuffers/go/buf/validate"
	"buf.build/go/protovalidate"
	"connectrpc.com/connect"
	"google.golang.org/protobuf/proto"

	pb "github.com/paddock-sandbox/paddock/gen/paddock/v1"
	rpc "github.com/paddock-sandbox/paddock/gen/paddock/v1/paddockv1connect"
	"github.com/paddock-sandbox/paddock/sandbox"
	"github.com/paddock-sandbox/paddock/server/internal/auth"
	"github.com/paddock-sandbox/paddock/server/internal/problem"
)

// actions says what each procedure does, for auth to decide on. One that is missing is not served.
var actions = map[string]auth.Action{
	rpc.SandboxServiceDeployProcedure:   auth.Manage,
	rpc.SandboxServiceInvokeProcedure:   auth.Invoke,
	rpc.SandboxServiceGetLogsProcedure:  auth.Read,
	rpc.SandboxServiceTailLogsProcedure: auth.Read,
	rpc.SandboxServiceGetStatsProcedure: auth.Read,

	rpc.CodeServiceListCodeProcedure:   auth.Read,
	rpc.CodeServiceGetCodeProcedure:    auth.Read,
	rpc.CodeServiceDeleteCodeProcedure: auth.Manage,

	rpc.MountServicePutMountProcedure:      auth.Manage,
	rpc.MountServiceGetMountProcedure:      auth.Read,
	rpc.MountServiceListMountsProcedure:    auth.Read,
	rpc.MountServiceRollbackMountProcedure: auth.Manage,
	rpc.MountServiceDeleteMountProcedure:   auth.Manage,

	rpc.TenantServicePutTenantProcedure:    auth.Operate,
	rpc.TenantServiceGetTenantProcedure:    auth.Read,
	rpc.TenantServiceListTenantsProcedure:  auth.Operate,
	rpc.TenantServiceDeleteTenantProcedure: auth.Operate,
	rpc.TenantServiceResetBreakerProcedure: auth.Operate,

	rpc.TokenServiceCreateTokenProcedure: auth.Manage,
	rpc.TokenServiceListTokensProcedure:  auth.Manage,
	rpc.TokenServiceDeleteTokenProcedure: auth.Manage,
	rpc.TokenServiceWhoAmIProcedure:      auth.Identify,

	rpc.SecretServicePutSecretProcedure:    auth.Manage,
	rpc.SecretServiceListSecretsProcedure:  auth.Read,
	rpc.SecretServiceDeleteSecretProcedure: auth.Manage,
}

// guard stands before every procedure. It authorizes and validates the request, finds its tenant,
// and gives any error its final form.
type guard struct{ *API }

func (g guard) WrapUnary(next connect.UnaryFunc) connect.UnaryFunc {
	return func(ctx context.Context, request connect.AnyRequest) (response connect.AnyResponse, err error) {
		procedure := request.Spec().Procedure
		err = g.conclude(ctx, procedure, func() error {
			if err := g.admit(ctx, procedure, request.Any().(proto.Message)); err != nil {
				return err
			}
			response, err = next(ctx, request)
			return err
		})
		return response, err
	}
}

func (g guard) WrapStreamingHandler(next connect.StreamingHandlerFunc) connect.StreamingHandlerFunc {
	return func(ctx context.Context, conn connect.StreamingHandlerConn) error {
		return g.conclude(ctx, conn.Spec().Procedure, func() error { return next(ctx, &guardedStream{conn, g, ctx, false}) })
	}
}

func (guard) WrapStreamingClient(next connect.StreamingClientFunc) connect.StreamingClientFunc {
	return next
}

// guardedStream admits a stream by its first message.
type guardedStream struct {
	connect.StreamingHandlerConn
	guard    guard
	ctx      context.Context
	admitted bool
}

func (s *guardedStream) Receive(message any) error {
	if err := s.StreamingHandlerConn.Receive(message); err != nil || s.admitted {
		return err
	}
	s.admitted = true
	return s.guard.admit(s.ctx, s.Spec().Procedure, message.(proto.Message))
}

func (g guard) conclude(ctx context.Context, procedure string, work func() error) (err error) {
	e := exchangeOf(ctx)
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
		// Connect does not start a procedure whose context has ended, and returns that error bare.
		if _, explained := errors.AsType[*sandbox.Failure](err); !explained && err != nil && errors.Is(err, ctx.Err()) {
			err = problem.CallerGone(ctx)
		}
		// An RPC error is the protocol's own, about the connection or the framing.
		if _, done := errors.AsType[*connect.Error](err); err != nil && !done {
			err = e.describe(err)
		}
		g.config.Metrics.Request(procedure, e.problem.GetCode())
	}()
	return work()
}

func (g guard) admit(ctx context.Context, procedure string, request proto.Message) (err error) {
	e := exchangeOf(ctx)
	if err := decodingFailure(request); err != nil {
		return err
	}
	if invoke, ok := request.(*pb.InvokeRequest); ok && e.named != "" {
		invoke.Tenant = e.named // from the path of its REST route
	}
	scoped, hasTenant := request.(interface{ GetTenant() string })
	if hasTenant {
		if e.named = scoped.GetTenant(); e.named == "" {
			return problem.Invalid("tenant", "is required")
		}
	}
	action := actions[procedure]
	if err := e.caller.Check(action, e.named); err != nil {
		return err
	}
	if err := validateFields(request); err != nil {
		return err
	}
	if !hasTenant || procedure == rpc.TenantServicePutTenantProcedure {
		return nil
	}
	// Only an invocation is in such a hurry that it may lag a moment behind another node's write.
	if action != auth.Invoke {
		g.config.Catalog.Refresh(ctx)
	}
	e.tenant, err = g.config.Catalog.Tenant(ctx, e.named)
	return err
}

func validateFields(request proto.Message) error {
	err := protovalidate.Validate(request)
	invalid, ok := errors.AsType[*protovalidate.ValidationError](err)
	if !ok {
		return err
	}
	fields := make([]sandbox.FieldError, len(invalid.Violations))
	for i, violation := range invalid.Violations {
		fields[i] = sandbox.FieldError{Path: jsonPath(violation.Proto.GetField()), Message: plainWords(violation)}
	}
	return problem.InvalidFields(fields)
}

// jsonPath spells a field as a REST caller does, for whom the resource is the whole body.
func jsonPath(path *validate.FieldPath) string {
	path = proto.CloneOf(path)
	for _, element := range path.GetElements() {
		words := strings.Split(element.GetFieldName(), "_")
		for i, word := range words[1:] {
			words[i+1] = strings.ToUpper(word[:1]) + word[1:]
		}
		element.SetFieldName(strings.Join(words, ""))
	}
	return strings.TrimPrefix(strings.TrimPrefix(protovalidate.FieldPathString(path), "mount."), "settings.")
}

// plainWords replaces the messages that would show only a pattern or a oneof's name.
func plainWords(violation *protovalidate.Violation) string {
	message := violation.Proto.GetMessage()
	switch field := protovalidate.FieldPathString(violation.Proto.GetField()); {
	case strings.Contains(message, "[a-z0-9-]{0,61}"):
		return "must be 1 to 63 lower-case letters, digits and hyphens, with no hyphen at either end"
	case field == "bundle":
		return "send the code as source or wasm"
	case strings.HasSuffix(field, "].kind"):
		return "a grant is either httpOut or prefix"
	}
	return message
}
