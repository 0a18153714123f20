package cli

import (
	"context"
	"fmt"
	"os"
	"strings"

	"golang.org/x/term"

	paddockv1 "github.com/paddock-sandbox/paddock/gen/paddock/v1"
	paddock "github.com/paddock-sandbox/paddock/sdk/go"
	"github.com/paddock-sandbox/paddock/server/internal/report"
)

type secretCommand struct {
	List   secretList   `cmd:"" default:"withargs" help:"List the secrets by name."`
	Put    secretPut    `cmd:"" help:"Set a secret from stdin, so that it stays out of the shell's history."`
	Delete secretDelete `cmd:"" help:"Delete a secret."`
}

type secretList struct{ clientFlags }

func (s *secretList) Run(ctx context.Context) error {
	return s.call(ctx, func(c *client) error {
		secrets := paddock.All(ctx, c.Secrets.ListSecrets, &paddockv1.ListSecretsRequest{}, (*paddockv1.ListSecretsResponse).GetSecrets)
		return table(c, secrets, "NAME UPDATED MOUNTS", func(s *paddockv1.Secret) []string {
			return []string{s.GetName(), when(s.GetUpdateTime()), strings.Join(s.GetMounts(), ",")}
		})
	})
}

type secretPut struct {
	Name string `arg:""`
	File string `short:"f" default:"-" help:"Read the value from this file. One line ending at its end is dropped." predictor:"file"`
	clientFlags
}

func (s *secretPut) Run(ctx context.Context) error {
	return s.call(ctx, func(c *client) error {
		value, err := s.read()
		if err != nil {
			return err
		}
		put, err := c.Secrets.PutSecret(ctx, &paddockv1.PutSecretRequest{
			Name: s.Name, Value: strings.TrimSuffix(strings.TrimSuffix(string(value), "\n"), "\r"),
		})
		return c.sayUnless(err, put.GetSecret(), "stored secret %s", s.Name)
	})
}

func (s *secretPut) read() ([]byte, error) {
	if s.File != "-" || !report.IsTerminal(os.Stdin) {
		return readText(s.File)
	}
	fmt.Fprint(os.Stderr, "value (not shown): ")
	defer fmt.Fprintln(os.Stderr)
	return term.ReadPassword(int(os.Stdin.Fd()))
}

type secretDelete struct {
	Name string `arg:""`
	clientFlags
}

func (s *secretDelete) Run(ctx context.Context) error {
	return s.call(ctx, func(c *client) error {
		deleted, err := c.Secrets.DeleteSecret(ctx, &paddockv1.DeleteSecretRequest{Name: s.Name})
		return c.sayUnless(err, deleted, "deleted secret %s", s.Name)
	})
}
