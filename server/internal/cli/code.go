package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	paddockv1 "github.com/paddock-sandbox/paddock/gen/paddock/v1"
	paddock "github.com/paddock-sandbox/paddock/sdk/go"
	"github.com/paddock-sandbox/paddock/server/internal/report"
)

type codeCommand struct {
	List    codeList    `cmd:"" default:"withargs" help:"List the versions, and where each is mounted."`
	Get     codeGet     `cmd:"" help:"Download a version."`
	Delete  codeDelete  `cmd:"" help:"Delete a version that is not mounted."`
	Modules codeModules `cmd:"" help:"List the packages that the server offers to all code."`
}

type codeModules struct{ clientFlags }

func (m *codeModules) Run(ctx context.Context) error {
	return m.call(ctx, func(c *client) error {
		listed, err := c.Code.ListModules(ctx, &paddockv1.ListModulesRequest{})
		if err != nil {
			return err
		}
		return table(c, each(listed.GetModules()), "NAME VERSION", func(m *paddockv1.Module) []string {
			return []string{m.GetName(), m.GetVersion()}
		})
	})
}

// offers gives the test of whether the server has a package.
func (c *client) offers(ctx context.Context) func(name string) bool {
	return func(name string) bool {
		listed, _ := c.Code.ListModules(ctx, &paddockv1.ListModulesRequest{}) // Without a list, the import fails as not installed.
		return slices.ContainsFunc(listed.GetModules(), func(m *paddockv1.Module) bool { return m.GetName() == name })
	}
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
	Output string `short:"o" help:"Write it to this file, not to stdout. A version of several files needs a folder." placeholder:"FILE"`
	clientFlags
}

func (g *codeGet) Run(ctx context.Context) error {
	return g.call(ctx, func(c *client) error {
		got, err := c.Code.GetCode(ctx, &paddockv1.GetCodeRequest{Name: g.Ref.name, Version: g.Ref.version})
		content := append(got.GetWasm(), got.GetSource()...)
		switch {
		case err != nil:
			return err
		case len(got.GetFiles()) > 0 && !c.json:
			return writeFiles(g.Output, got.GetFiles())
		case g.Output != "":
			return os.WriteFile(g.Output, content, 0o644)
		case c.json:
			printJSON(got)
			return nil
		}
		return printBody(content)
	})
}

// writeFiles makes a new folder, and writes nothing outside it whatever the server says.
func writeFiles(folder string, files map[string]string) error {
	if folder == "" {
		return fmt.Errorf("this version has %d files: name a new folder for them with --output, or use --json", len(files))
	}
	if err := os.Mkdir(folder, 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	for name, text := range files {
		if err := errors.Join(root.MkdirAll(path.Dir(name), 0o755), root.WriteFile(name, []byte(text), 0o644)); err != nil {
			return err
		}
	}
	return nil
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
