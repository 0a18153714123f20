package cli

import (
	"context"
	"fmt"

	"github.com/paddock-sandbox/paddock/server/internal/store"
)

type backupCommand struct {
	Folder string `arg:"" help:"The folder to make. To restore, serve it with --data."`
	Data   string `default:"paddock-data" placeholder:"DIR" help:"The server's data folder (${default})."`
}

func (c *backupCommand) Run(ctx context.Context) error {
	if err := store.Backup(ctx, c.Data, c.Folder); err != nil {
		return err
	}
	fmt.Printf("Backed up %s to %s.\n", c.Data, c.Folder)
	fmt.Println("The secret key is not in the backup, and its secrets cannot be read without it: keep the key apart.")
	return nil
}
