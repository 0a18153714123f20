package api

import (
	"context"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/paddock-sandbox/paddock/gen/paddock/v1"
	"github.com/paddock-sandbox/paddock/server/internal/catalog"
)

func (s service) PutSecret(ctx context.Context, in *pb.PutSecretRequest) (*pb.PutSecretResponse, error) {
	t := exchangeOf(ctx).tenant
	updated, err := s.config.Catalog.PutSecret(ctx, t, in.Name, in.Value)
	return &pb.PutSecretResponse{Secret: describeSecret(t, in.Name, updated)}, err
}

func (service) ListSecrets(ctx context.Context, in *pb.ListSecretsRequest) (*pb.ListSecretsResponse, error) {
	t := exchangeOf(ctx).tenant
	secrets, next, err := page(in, valuesOf(t.Secrets), func(s *catalog.Secret) string { return s.Name })
	response := &pb.ListSecretsResponse{NextPageToken: next}
	for _, secret := range secrets {
		response.Secrets = append(response.Secrets, describeSecret(t, secret.Name, secret.UpdateTime))
	}
	return response, err
}

func (s service) DeleteSecret(ctx context.Context, in *pb.DeleteSecretRequest) (*pb.DeleteSecretResponse, error) {
	return &pb.DeleteSecretResponse{}, s.config.Catalog.DeleteSecret(ctx, exchangeOf(ctx).tenant, in.Name)
}

func describeSecret(t *catalog.Tenant, name string, updated time.Time) *pb.Secret {
	return &pb.Secret{Name: name, UpdateTime: timestamppb.New(updated), Mounts: t.MountsOfSecret(name)}
}
