package cli

import (
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	paddockv1 "github.com/paddock-sandbox/paddock/gen/paddock/v1"
	"github.com/paddock-sandbox/paddock/server/internal/report"
)

type logsCommand struct {
	Follow   bool   `short:"f" help:"Keep printing records as they are written."`
	Lines    uint32 `short:"n" default:"100" help:"How many of the newest records to print."`
	Trace    string `help:"Only this trace." placeholder:"ID" group:"Filters"`
	Span     string `help:"Only this invocation." placeholder:"ID" group:"Filters"`
	Severity string `help:"At least debug, info, warn or error." group:"Filters"`
	Service  string `help:"Only this mount." placeholder:"NAME" group:"Filters"`
	Source   string `help:"Only console, outbound, limit, hint, canary or invocation." group:"Filters"`
	Code     string `help:"Only failures with this code." group:"Filters"`
	Query    string `short:"q" help:"Only records that contain this text." placeholder:"TEXT" group:"Filters"`
	Since    string `help:"From 15m or 2d ago, or from a time." placeholder:"WHEN" group:"Filters"`
	Until    string `help:"Up to 15m or 2d ago, or up to a time." placeholder:"WHEN" group:"Filters"`
	clientFlags
}

func (l *logsCommand) Run(ctx context.Context) error {
	var bounds [2]*timestamppb.Timestamp
	for i, value := range []string{l.Since, l.Until} {
		if value != "" {
			t, err := parseTime(value, -1)
			if err != nil {
				return err
			}
			bounds[i] = timestamppb.New(t)
		}
	}
	if l.Follow && l.Until != "" {
		return fmt.Errorf("--follow has no end, so it cannot go with --until %s", l.Until)
	}
	return l.call(ctx, func(c *client) error {
		if l.Follow {
			return c.follow(ctx, &paddockv1.TailLogsRequest{
				TraceId: l.Trace, SpanId: l.Span, Severity: l.Severity, Service: l.Service, Source: l.Source, Code: l.Code, Q: l.Query,
				Since: bounds[0], Backlog: min(l.Lines, maxPage),
			}, c.printRecord)
		}
		records, err := c.newest(ctx, l.Lines, &paddockv1.GetLogsRequest{
			TraceId: l.Trace, SpanId: l.Span, Severity: l.Severity, Service: l.Service, Source: l.Source, Code: l.Code, Q: l.Query,
			Since: bounds[0], Until: bounds[1],
		})
		for _, record := range records {
			c.printRecord(record)
		}
		return err
	})
}

const maxPage = 10000

// newest returns the last n records that match, in time order.
func (c *client) newest(ctx context.Context, n uint32, filter *paddockv1.GetLogsRequest) (records []*paddockv1.LogRecord, err error) {
	filter.PageSize = min(n, maxPage)
	for record, err := range c.Logs(ctx, filter) {
		if err != nil || n == 0 {
			return nil, err
		}
		records = append(records, record)
		if len(records) == int(n) {
			break
		}
	}
	slices.Reverse(records)
	return records, nil
}

func (c *client) printRecord(record *paddockv1.LogRecord) {
	if c.json {
		printJSON(record)
	} else {
		report.To(os.Stdout).Record(record)
	}
}

// follow tails the log until ctx ends. It resumes after a restart of the server.
func (c *client) follow(ctx context.Context, filter *paddockv1.TailLogsRequest, each func(*paddockv1.LogRecord)) error {
	for start := timestamppb.Now(); ctx.Err() == nil; {
		for record, err := range c.Tail(ctx, filter) {
			if err != nil && !isOutage(err) {
				return err
			}
			if err == nil {
				each(record)
				filter.Since = timestamppb.New(record.GetTime().AsTime().Add(time.Nanosecond))
			}
		}
		if filter.Since == nil && filter.Backlog == 0 {
			filter.Since = start // or what is written before the tail is back would be missed
		}
		select {
		case <-ctx.Done():
		case <-time.After(time.Second):
			fmt.Fprintln(os.Stderr, "the tail was cut off; reconnecting")
		}
	}
	return nil
}
