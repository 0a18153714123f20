package api

import (
	"context"

	pb "github.com/paddock-sandbox/paddock/gen/paddock/v1"
	"github.com/paddock-sandbox/paddock/server/internal/auth"
	"github.com/paddock-sandbox/paddock/server/internal/catalog"
	"github.com/paddock-sandbox/paddock/server/internal/problem"
)

func (s service) CreateToken(ctx context.Context, in *pb.CreateTokenRequest) (*pb.CreateTokenResponse, error) {
	if len(in.Mounts) > 0 && in.Role != auth.RoleInvoke {
		return nil, problem.Invalid("mounts", "limits only a token of the role invoke")
	}
	if in.ExpireTime != nil && !in.ExpireTime.IsValid() {
		return nil, problem.Invalid("expireTime", "is not a valid time")
	}
	value, hash := auth.NewToken()
	token := &pb.Token{Role: in.Role, Label: in.Label, ExpireTime: in.ExpireTime, Mounts: in.Mounts}
	if err := s.config.Catalog.AddToken(ctx, exchangeOf(ctx).tenant, token, hash); err != nil {
		return nil, err
	}
	return &pb.CreateTokenResponse{Id: token.Id, Token: value}, nil
}

func (service) ListTokens(ctx context.Context, in *pb.ListTokensRequest) (*pb.ListTokensResponse, error) {
	tokens, next, err := page(in, valuesOf(exchangeOf(ctx).tenant.Tokens), func(t *catalog.Token) string { return t.Settings.Id })
	response := &pb.ListTokensResponse{NextPageToken: next}
	for _, token := range tokens {
		response.Tokens = append(response.Tokens, token.Settings)
	}
	return response, err
}

func (s service) DeleteToken(ctx context.Context, in *pb.DeleteTokenRequest) (*pb.DeleteTokenResponse, error) {
	return &pb.DeleteTokenResponse{}, s.config.Catalog.DeleteToken(ctx, exchangeOf(ctx).tenant, in.Id)
}

func (service) WhoAmI(ctx context.Context, _ *pb.WhoAmIRequest) (*pb.WhoAmIResponse, error) {
	caller := exchangeOf(ctx).caller
	return &pb.WhoAmIResponse{Tenant: caller.Tenant, Role: caller.Role, Token: caller.Token}, nil
}
