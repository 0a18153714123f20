package api

import (
	"context"

	"connectrpc.com/connect"
	"google.golang.org/protobuf/proto"

	pb "github.com/paddock-sandbox/paddock/gen/paddock/v1"
	"github.com/paddock-sandbox/paddock/sandbox"
	"github.com/paddock-sandbox/paddock/server/internal/logs"
)

func (s service) GetLogs(ctx context.Context, in *pb.GetLogsRequest) (*pb.GetLogsResponse, error) {
	e := exchangeOf(ctx)
	page, err := s.config.Log.Page(ctx, e.tenant.ID, in)
	if err != nil {
		return nil, err
	}
	return page, e.hold.Grow(int64(proto.Size(page)))
}

func (s service) GetStats(ctx context.Context, in *pb.GetStatsRequest) (*pb.GetStatsResponse, error) {
	return s.config.Log.Stats(ctx, exchangeOf(ctx).tenant.ID, in)
}

func (s service) TailLogs(ctx context.Context, in *pb.TailLogsRequest, stream *connect.ServerStream[pb.TailLogsResponse]) error {
	e := exchangeOf(ctx)
	// A tail may outlast its node, its token and its tenant.
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	stop := context.AfterFunc(s.streams, func() { end(errDraining()) })
	defer stop()
	return s.config.Log.Tail(ctx, e.tenant.ID, in, logs.Follower{
		Allowed: func() error {
			if _, err := s.config.Auth.Authenticate(ctx, e.header); err != nil {
				return err
			}
			if s.config.Catalog.ByID(e.tenant.ID) == nil {
				return sandbox.Failf(sandbox.CodeNotFound, "tenant %q was deleted", e.named)
			}
			return nil
		},
		Send: func(records []*pb.LogRecord) error {
			message := &pb.TailLogsResponse{Records: records}
			// A follower who stops reading holds the message for a while.
			defer e.hold.Release()
			if err := e.hold.Grow(int64(proto.Size(message))); err != nil {
				return err
			}
			return stream.Send(message)
		},
	})
}
