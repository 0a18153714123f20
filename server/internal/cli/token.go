package cli

import (
	"context"
	"fmt"
	"os"
	"strings"

	"google.golang.org/protobuf/types/known/timestamppb"

	paddockv1 "github.com/paddock-sandbox/paddock/gen/paddock/v1"
	paddock "github.com/paddock-sandbox/paddock/sdk/go"
)

type tokenCommand struct {
	List   tokenList   `cmd:"" default:"withargs" help:"List the tenant's tokens."`
	Create tokenCreate `cmd:"" help:"Make a token, and print it this once."`
	Revoke tokenRevoke `cmd:"" help:"Revoke a token."`
}

type tokenList struct{ clientFlags }

func (t *tokenList) Run(ctx context.Context) error {
	return t.call(ctx, func(c *client) error {
		tokens := paddock.All(ctx, c.Tokens.ListTokens, &paddockv1.ListTokensRequest{}, (*paddockv1.ListTokensResponse).GetTokens)
		return table(c, tokens, "ID ROLE LABEL MOUNTS EXPIRES", func(t *paddockv1.Token) []string {
			return []string{t.GetId(), t.GetRole(), t.GetLabel(), strings.Join(t.GetMounts(), ","), when(t.GetExpireTime())}
		})
	})
}

type tokenCreate struct {
	Role    string   `required:"" help:"admin, deploy, read, invoke or run."`
	Label   string   `help:"What it is for."`
	Expires string   `help:"When it expires: 30d, 12h or 2030-01-31." placeholder:"WHEN"`
	Mounts  []string `help:"The only mounts that an invoke token may call." placeholder:"NAME"`
	clientFlags
}

func (t *tokenCreate) Run(ctx context.Context) error {
	request := &paddockv1.CreateTokenRequest{Role: t.Role, Label: t.Label, Mounts: t.Mounts}
	if t.Expires != "" {
		expires, err := parseTime(t.Expires, +1)
		if err != nil {
			return fmt.Errorf("--expires: %w", err)
		}
		request.ExpireTime = timestamppb.New(expires)
	}
	return t.call(ctx, func(c *client) error {
		created, err := c.Tokens.CreateToken(ctx, request)
		if err == nil && !c.json {
			// Only the token goes to stdout, for TOKEN=$(paddock token create …).
			fmt.Fprintf(os.Stderr, "token %s, which is not shown again:\n", created.GetId())
		}
		return c.sayUnless(err, created, "%s", created.GetToken())
	})
}

type tokenRevoke struct {
	ID string `arg:""`
	clientFlags
}

func (t *tokenRevoke) Run(ctx context.Context) error {
	return t.call(ctx, func(c *client) error {
		revoked, err := c.Tokens.DeleteToken(ctx, &paddockv1.DeleteTokenRequest{Id: t.ID})
		return c.sayUnless(err, revoked, "revoked token %s", t.ID)
	})
}
