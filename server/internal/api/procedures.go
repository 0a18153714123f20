package api

import (
	"context"
	"math"
	"strings"

	"connectrpc.com/connect"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/descriptorpb"

	rpc "github.com/paddock-sandbox/paddock/gen/paddock/v1/paddockv1connect"
	"github.com/paddock-sandbox/paddock/server/internal/auth"
)

// service implements every service of the API.
type service struct {
	config *Config
	// streams ends when tails must.
	streams context.Context
}

// addProcedures lists the API: each procedure, what it does for auth to decide on, and its method.
func (a *API) addProcedures() {
	s := service{config: &a.config, streams: a.streams}
	unary(a, rpc.SandboxServiceDeployProcedure, auth.Manage, s.Deploy)
	unary(a, rpc.SandboxServiceInvokeProcedure, auth.Invoke, s.Invoke)
	unary(a, rpc.SandboxServiceRunProcedure, auth.Run, s.Run)
	unary(a, rpc.SandboxServiceGetLogsProcedure, auth.Read, s.GetLogs)
	streaming(a, rpc.SandboxServiceTailLogsProcedure, auth.Read, s.TailLogs)
	unary(a, rpc.SandboxServiceGetStatsProcedure, auth.Read, s.GetStats)

	unary(a, rpc.JobServiceAddJobProcedure, auth.Invoke, s.AddJob)
	unary(a, rpc.JobServiceGetJobProcedure, auth.Follow, s.GetJob)
	unary(a, rpc.JobServiceListJobsProcedure, auth.Read, s.ListJobs)
	unary(a, rpc.JobServiceRetryJobProcedure, auth.Manage, s.RetryJob)
	unary(a, rpc.JobServiceCancelJobProcedure, auth.Manage, s.CancelJob)

	unary(a, rpc.CodeServiceListCodeProcedure, auth.Read, s.ListCode)
	unary(a, rpc.CodeServiceGetCodeProcedure, auth.Read, s.GetCode)
	unary(a, rpc.CodeServiceDeleteCodeProcedure, auth.Manage, s.DeleteCode)
	unary(a, rpc.CodeServiceListModulesProcedure, auth.Browse, s.ListModules)

	unary(a, rpc.MountServicePutMountProcedure, auth.Manage, s.PutMount)
	unary(a, rpc.MountServiceGetMountProcedure, auth.Read, s.GetMount)
	unary(a, rpc.MountServiceListMountsProcedure, auth.Read, s.ListMounts)
	unary(a, rpc.MountServiceRollbackMountProcedure, auth.Manage, s.RollbackMount)
	unary(a, rpc.MountServiceDeleteMountProcedure, auth.Manage, s.DeleteMount)

	unary(a, rpc.TenantServicePutTenantProcedure, auth.Operate, s.PutTenant)
	unary(a, rpc.TenantServiceGetTenantProcedure, auth.Read, s.GetTenant)
	unary(a, rpc.TenantServiceListTenantsProcedure, auth.Operate, s.ListTenants)
	unary(a, rpc.TenantServiceDeleteTenantProcedure, auth.Operate, s.DeleteTenant)
	unary(a, rpc.TenantServiceResetBreakerProcedure, auth.Operate, s.ResetBreaker)

	unary(a, rpc.TokenServiceCreateTokenProcedure, auth.Manage, s.CreateToken)
	unary(a, rpc.TokenServiceListTokensProcedure, auth.Manage, s.ListTokens)
	unary(a, rpc.TokenServiceDeleteTokenProcedure, auth.Manage, s.DeleteToken)
	unary(a, rpc.TokenServiceWhoAmIProcedure, auth.Identify, s.WhoAmI)

	unary(a, rpc.SecretServicePutSecretProcedure, auth.Manage, s.PutSecret)
	unary(a, rpc.SecretServiceListSecretsProcedure, auth.Read, s.ListSecrets)
	unary(a, rpc.SecretServiceDeleteSecretProcedure, auth.Manage, s.DeleteSecret)
	unary(a, rpc.SecretServicePutOperatorSecretProcedure, auth.Operate, s.PutOperatorSecret)
	unary(a, rpc.SecretServiceGetOperatorSecretProcedure, auth.Operate, s.GetOperatorSecret)
	unary(a, rpc.SecretServiceListOperatorSecretsProcedure, auth.Operate, s.ListOperatorSecrets)
	unary(a, rpc.SecretServiceDeleteOperatorSecretProcedure, auth.Operate, s.DeleteOperatorSecret)
}

func unary[In, Out any](a *API, procedure string, action auth.Action, method func(context.Context, *In) (*Out, error)) {
	a.procedures[procedure] = connect.NewUnaryHandlerSimple(procedure, func(ctx context.Context, in *decoded[In]) (*Out, error) {
		if err := a.admit(ctx, action, in.proto(), in.err); err != nil {
			return nil, err
		}
		return method(ctx, &in.message)
	}, a.optionsFor(procedure)...)
}

func streaming[In, Out any](a *API, procedure string, action auth.Action,
	method func(context.Context, *In, *connect.ServerStream[Out]) error,
) {
	a.procedures[procedure] = connect.NewServerStreamHandlerSimple(procedure,
		func(ctx context.Context, in *decoded[In], stream *connect.ServerStream[Out]) error {
			if err := a.admit(ctx, action, in.proto(), in.err); err != nil {
				return err
			}
			return method(ctx, &in.message, stream)
		}, a.optionsFor(procedure)...)
}

func (a *API) optionsFor(procedure string) []connect.HandlerOption {
	name := protoreflect.FullName(strings.ReplaceAll(procedure[1:], "/", "."))
	method, err := protoregistry.GlobalFiles.FindDescriptorByName(name)
	if err != nil {
		panic(err) // the name is a generated constant
	}
	idempotency := method.Options().(*descriptorpb.MethodOptions).GetIdempotencyLevel()
	return []connect.HandlerOption{
		connect.WithSchema(method), connect.WithIdempotency(connect.IdempotencyLevel(idempotency)),
		connect.WithInterceptors(conclusion{api: a}),
		connect.WithCodec(protoCodec{}), connect.WithCodec(jsonCodec{"json"}), connect.WithCodec(jsonCodec{"json; charset=utf-8"}),
		withBoundedGzip(), connect.WithCompressMinBytes(math.MaxInt), // compressing answers costs more than running most handlers
	}
}

// decoded is a request, or the reason why it could not be decoded. Connect would strip a codec's own
// error of its problem, so the codecs do not fail: they fill in one of these.
type decoded[Message any] struct {
	message Message
	err     error
}

// decodable is a decoded of any message.
type decodable interface {
	proto() proto.Message
	setErr(error)
}

func (d *decoded[Message]) proto() proto.Message { return any(&d.message).(proto.Message) }
func (d *decoded[Message]) setErr(err error)     { d.err = err }
