package cli

import (
	"context"
	"fmt"
	"os"
	"strings"

	paddockv1 "github.com/paddock-sandbox/paddock/gen/paddock/v1"
	paddock "github.com/paddock-sandbox/paddock/sdk/go"
	"github.com/paddock-sandbox/paddock/server/internal/report"
)

type codeCommand struct {
	List   codeList   `cmd:"" default:"withargs" help:"List the versions, and where each is mounted."`
	Get    codeGet    `cmd:"" help:"Download a version."`
	Delete codeDelete `cmd:"" help:"Delete a version that is not mounted."`
}

// ref is "code:NAME@VERSION". The prefix may be left out.
type ref struct{ name, version string }

// UnmarshalText implements encoding.TextUnmarshaler.
func (r *ref) UnmarshalText(text []byte) error {
	var found bool
	r.name, r.version, found = strings.Cut(strings.TrimPrefix(string(text), "code:"), "@")
	if !found {
		return fmt.Errorf("%q is not of the form code:NAME@VERSION; `paddock code list` shows the refs", text)
	}
	return nil
}

type codeList struct {
	Name string `arg:"" optional:"" help:"Only this code's versions."`
	clientFlags
}

func (l *codeList) Run(ctx context.Context) error {
	return l.call(ctx, func(c *client) error {
		versions := paddock.All(ctx, c.Code.ListCode, &paddockv1.ListCodeRequest{Name: l.Name}, (*paddockv1.ListCodeResponse).GetVersions)
		return table(c, versions, "REF ENGINE SIZE DEPLOYED MOUNTS", func(v *paddockv1.Code) []string {
			return []string{
				v.GetRef(), v.GetEngine(), report.Bytes(float64(v.GetSizeBytes())),
				when(v.GetCreateTime()), strings.Join(v.GetMounts(), ","),
			}
		})
	})
}

type codeGet struct {
	Ref    ref    `arg:""`
	Output string `short:"o" help:"Write it to this file, not to stdout." placeholder:"FILE"`
	clientFlags
}

func (g *codeGet) Run(ctx context.Context) error {
	return g.call(ctx, func(c *client) error {
		got, err := c.Code.GetCode(ctx, &paddockv1.GetCodeRequest{Name: g.Ref.name, Version: g.Ref.version})
		content := append(got.GetWasm(), got.GetSource()...)
		switch {
		case err != nil:
			return err
		case g.Output != "":
			return os.WriteFile(g.Output, content, 0o644)
		case c.json:
			printJSON(got)
			return nil
		}
		return printBody(content)
	})
}

type codeDelete struct {
	Ref ref `arg:""`
	clientFlags
}

func (d *codeDelete) Run(ctx context.Context) error {
	return d.call(ctx, func(c *client) error {
		deleted, err := c.Code.DeleteCode(ctx, &paddockv1.DeleteCodeRequest{Name: d.Ref.name, Version: d.Ref.version})
		return c.sayUnless(err, deleted, "deleted code:%s@%s", d.Ref.name, d.Ref.version)
	})
}
