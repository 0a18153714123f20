package api

import (
	"context"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/paddock-sandbox/paddock/gen/paddock/v1"
	"github.com/paddock-sandbox/paddock/server/internal/catalog"
	"github.com/paddock-sandbox/paddock/server/internal/store"
)

func (s service) PutOperatorSecret(ctx context.Context, in *pb.PutOperatorSecretRequest) (*pb.PutOperatorSecretResponse, error) {
	updated, err := s.config.Catalog.PutOperatorSecret(ctx, in.Name, in.Value)
	return &pb.PutOperatorSecretResponse{Secret: s.describeOperatorSecret(in.Name, updated)}, err
}

func (s service) GetOperatorSecret(ctx context.Context, in *pb.GetOperatorSecretRequest) (*pb.GetOperatorSecretResponse, error) {
	secrets, err := s.operatorSecrets(ctx)
	if err != nil {
		return nil, err
	}
	for _, secret := range secrets {
		if secret.Name == in.Name {
			return &pb.GetOperatorSecretResponse{Secret: s.describeOperatorSecret(secret.Name, secret.UpdateTime)}, nil
		}
	}
	return nil, catalog.NoSecret(in.Name)
}

func (s service) ListOperatorSecrets(ctx context.Context, in *pb.ListOperatorSecretsRequest) (*pb.ListOperatorSecretsResponse, error) {
	all, err := s.operatorSecrets(ctx)
	if err != nil {
		return nil, err
	}
	secrets, next, err := page(in, all, func(secret store.Secret) string { return secret.Name })
	response := &pb.ListOperatorSecretsResponse{NextPageToken: next}
	for _, secret := range secrets {
		response.Secrets = append(response.Secrets, s.describeOperatorSecret(secret.Name, secret.UpdateTime))
	}
	return response, err
}

func (s service) DeleteOperatorSecret(ctx context.Context, in *pb.DeleteOperatorSecretRequest) (*pb.DeleteOperatorSecretResponse, error) {
	return &pb.DeleteOperatorSecretResponse{}, s.config.Catalog.DeleteOperatorSecret(ctx, in.Name)
}

func (s service) operatorSecrets(ctx context.Context) ([]store.Secret, error) {
	s.config.Catalog.Refresh(ctx) // for the tenants that use them
	return s.config.Store.OperatorSecrets(ctx)
}

func (s service) describeOperatorSecret(name string, updated time.Time) *pb.Secret {
	return &pb.Secret{Name: name, UpdateTime: timestamppb.New(updated), Tenants: s.config.Catalog.TenantsOfOperatorSecret(name)}
}
