package cli

import (
	"context"
	"errors"
	"log/slog"
	"os"

	"github.com/paddock-sandbox/paddock/server/internal/heap"
	"github.com/paddock-sandbox/paddock/server/internal/node"
)

// serveFlags are the flags of a command that starts a node.
type serveFlags struct {
	node.Config `embed:""`

	LogLevel  slog.Level `default:"info" placeholder:"LEVEL" help:"Least severe of the server's own log lines: debug, info, warn or error."`
	LogFormat string     `default:"text" enum:"text,json" help:"The server's own log lines: text or json."`
}

// logger writes the server's own log, which is the operator's, to stderr.
func (f *serveFlags) logger() *slog.Logger {
	options := &slog.HandlerOptions{Level: f.LogLevel}
	if f.LogFormat == "json" {
		return slog.New(slog.NewJSONHandler(os.Stderr, options))
	}
	return slog.New(slog.NewTextHandler(os.Stderr, options))
}

// start starts a node, which gives its addresses and the operator's token. The caller closes it.
func (f *serveFlags) start(ctx context.Context) (*node.Node, error) {
	go heap.Govern(f.MemoryForNode())
	return node.Start(ctx, f.Config, f.logger())
}

type serveCommand struct {
	Flags serveFlags `embed:""`
}

func (c *serveCommand) Run(ctx context.Context) error {
	n, err := c.Flags.start(ctx)
	if err != nil {
		return err
	}
	logger := c.Flags.logger()
	logger.Info("serving", "api", n.APIURL, "gateway", n.GatewayURL)
	if c.Flags.OperatorToken == "" {
		logger.Info("the operator's token is in the data folder", "file", node.OperatorTokenPath(c.Flags.Data))
	}
	select {
	case <-ctx.Done():
	case err = <-n.Failed():
	}
	logger.Info("draining")
	return errors.Join(err, n.Close(context.WithoutCancel(ctx)))
}
