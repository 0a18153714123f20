// Command paddock runs other people's JavaScript and WebAssembly handlers under hard limits, and is
// the client of such a server.
package main

import (
	"os"

	"github.com/paddock-sandbox/paddock/server/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
