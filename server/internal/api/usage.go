package api

import (
	"context"

	pb "github.com/paddock-sandbox/paddock/gen/paddock/v1"
	"github.com/paddock-sandbox/paddock/server/internal/store"
)

func (s service) GetUsage(ctx context.Context, in *pb.GetUsageRequest) (*pb.GetUsageResponse, error) {
	rows, next, err := s.config.Usage.Report(ctx, store.Owner{ID: exchangeOf(ctx).tenant.ID}, in)
	return &pb.GetUsageResponse{Rows: rows, NextPageToken: next}, err
}

func (s service) GetAllUsage(ctx context.Context, in *pb.GetAllUsageRequest) (*pb.GetAllUsageResponse, error) {
	rows, next, err := s.config.Usage.Report(ctx, store.Owner{Name: in.TenantName}, in)
	return &pb.GetAllUsageResponse{Rows: rows, NextPageToken: next}, err
}
