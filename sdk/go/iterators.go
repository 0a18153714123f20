package paddock

import (
	"context"
	"iter"
	"slices"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	paddockv1 "github.com/paddock-sandbox/paddock/gen/paddock/v1"
)

// All yields the items of every page of a list. It stops after an error.
//
//	for mount, err := range paddock.All(ctx, client.Mounts.ListMounts, &paddockv1.ListMountsRequest{},
//		(*paddockv1.ListMountsResponse).GetMounts) {
func All[Request interface {
	proto.Message
	GetPageToken() string
}, Page interface{ GetNextPageToken() string }, Item any](
	ctx context.Context, list func(context.Context, Request) (Page, error), request Request, items func(Page) []Item,
) iter.Seq2[Item, error] {
	return func(yield func(Item, error) bool) {
		request := proto.CloneOf(request)
		for {
			page, err := list(ctx, request)
			if err != nil {
				yield(*new(Item), err)
				return
			}
			for _, item := range items(page) {
				if !yield(item, nil) {
					return
				}
			}
			if page.GetNextPageToken() == "" {
				return
			}
			fields := request.ProtoReflect()
			fields.Set(fields.Descriptor().Fields().ByName("page_token"), protoreflect.ValueOfString(page.GetNextPageToken()))
		}
	}
}

// Logs yields the records that match, the newest first, across pages.
func (c *Client) Logs(ctx context.Context, filter *paddockv1.GetLogsRequest) iter.Seq2[*paddockv1.LogRecord, error] {
	return All(ctx, c.Sandbox.GetLogs, filter, func(page *paddockv1.GetLogsResponse) []*paddockv1.LogRecord {
		slices.Reverse(page.GetRecords())
		return page.GetRecords()
	})
}

// Tail yields records as they are written, until ctx ends or the connection does.
func (c *Client) Tail(ctx context.Context, filter *paddockv1.TailLogsRequest) iter.Seq2[*paddockv1.LogRecord, error] {
	return func(yield func(*paddockv1.LogRecord, error) bool) {
		// Closing a stream reads it to its end, which a tail reaches only by being cancelled.
		streamCtx, cancel := context.WithCancel(ctx)
		defer cancel()
		stream, err := c.Sandbox.TailLogs(streamCtx, filter)
		if err == nil {
			defer func() {
				cancel()
				_ = stream.Close()
			}()
			for stream.Receive() {
				for _, record := range stream.Msg().GetRecords() {
					if !yield(record, nil) {
						return
					}
				}
			}
			err = stream.Err()
		}
		if err != nil && ctx.Err() == nil {
			yield(nil, typed(err))
		}
	}
}
