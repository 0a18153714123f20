// Package cli is the paddock command: its flags, and what it prints. The server is in node, and the
// other commands are clients of its API.
package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"
)

// root lists the commands. Each has a Run method, which may take a context that a signal ends.
type root struct {
	Serve  serveCommand  `cmd:"" help:"Run the server."`
	Backup backupCommand `cmd:"" help:"Copy the SQLite data of a server, running or not, into a new folder."`
}

// Main runs a command line, and returns the exit status.
func Main(args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once

	parser := kong.Must(&root{},
		kong.Name("paddock"),
		kong.Description("Runs JavaScript and WebAssembly handlers under hard limits, and tells exactly why one failed."),
		kong.DefaultEnvars("PADDOCK"),
		kong.BindTo(ctx, (*context.Context)(nil)),
	)
	command, err := parser.Parse(args)
	if err != nil {
		fmt.Fprintf(os.Stderr, "paddock: %v (see paddock --help)\n", err)
		return 2
	}
	if err := command.Run(); err != nil {
		fmt.Fprintf(os.Stderr, "paddock: %v\n", err)
		return 1
	}
	return 0
}
