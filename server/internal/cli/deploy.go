package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	paddockv1 "github.com/paddock-sandbox/paddock/gen/paddock/v1"
	paddock "github.com/paddock-sandbox/paddock/sdk/go"
	"github.com/paddock-sandbox/paddock/server/internal/bundle"
	"github.com/paddock-sandbox/paddock/server/internal/report"
)

type deployCommand struct {
	File           string `arg:"" help:"A .js or .ts entry, which is bundled with its imports, or a .wasm module." predictor:"file"`
	Name           string `help:"The code's name, and a new mount's. The default comes from the file's."`
	Mount          string `help:"Put the code on this path. A mount that is there keeps its other settings." placeholder:"PATH"`
	SkipEvaluation bool   `help:"Only parse the module, for one that needs its mount's config at top level."`

	Canary *float64 `env:"-" help:"Send it only this share of the requests of --mount, or of the mount --name." placeholder:"PERCENT"`
	bundleFlags
	mountFlags
	clientFlags
}

// bundleFlags are those of the commands that bundle.
type bundleFlags struct {
	Node bool `help:"Take packages' builds for Node, and give the code Node's globals."`
}

func (d *deployCommand) Run(ctx context.Context) error {
	if d.Mount == "" && d.given() {
		return errors.New("--access, --allow, --config, --secret, --reuse and the like are settings of a mount: add --mount PATH")
	}
	// A fault in the files is told without a server, which is asked only about packages that are not installed.
	built, err := bundle.Build(d.File, bundle.Options{Node: d.Node, IsProvided: func(name string) bool {
		c, err := d.connect(ctx)
		return err == nil && c.offers(ctx)(name)
	}})
	if err != nil {
		return err
	}
	return d.call(ctx, func(c *client) error {
		deployed, mount, err := d.deploy(ctx, c, built)
		if err != nil {
			return withSources(err, sourcesOf(built.Filename, string(built.Content)))
		}
		size := report.Bytes(float64(deployed.GetSizeBytes()))
		summary := fmt.Sprintf("deployed %s (%s, %s)", deployed.GetRef(), deployed.GetEngine(), size)
		if mount != nil {
			summary += "\n" + describeMount(mount)
		}
		c.say(deployed, "%s", summary)
		return nil
	})
}

func (d *deployCommand) deploy(ctx context.Context, c *client, built bundle.Bundle) (*paddockv1.DeployResponse, *paddockv1.Mount, error) {
	name := cmp.Or(d.Name, nameFor(d.File))
	mount, err := d.mountFor(ctx, c, name)
	if err != nil {
		return nil, nil, err
	}
	// Putting the mount is the better trial: it has the config and the secrets.
	deployed, err := c.Deploy(ctx, name, paddock.Bundle{
		Filename: built.Filename, Content: built.Content, SkipEvaluation: d.SkipEvaluation || mount != nil,
	})
	if err != nil || mount == nil {
		return deployed, nil, err
	}
	if d.Canary != nil {
		mount.Canary = &paddockv1.Canary{Ref: deployed.GetRef(), Percent: *d.Canary}
	} else {
		mount.Ref = deployed.GetRef()
	}
	put, err := c.Mounts.PutMount(ctx, &paddockv1.PutMountRequest{Name: mount.GetName(), Mount: mount})
	return deployed, put.GetMount(), err
}

// mountFor is the mount that the code is for, with the flags' settings, or nil if it is for none.
func (d *deployCommand) mountFor(ctx context.Context, c *client, name string) (mount *paddockv1.Mount, err error) {
	switch {
	case d.Mount != "":
		mount, err = mountOn(ctx, c, d.Mount, name)
	case d.Canary != nil:
		var got *paddockv1.GetMountResponse
		got, err = c.Mounts.GetMount(ctx, &paddockv1.GetMountRequest{Name: name})
		mount = got.GetMount()
	default:
		return nil, nil
	}
	if d.Canary != nil && mount.GetRef() == "" && (err == nil || isNotFound(err)) {
		return nil, errors.New("there is no mount for the canary to share: name one that exists with --mount PATH, or leave out --canary")
	}
	if err != nil {
		return nil, err
	}
	return mount, d.apply(mount)
}

// mountOn is the mount that has the path, or else a new one.
func mountOn(ctx context.Context, c *client, path, name string) (*paddockv1.Mount, error) {
	path = "/" + strings.Trim(path, "/")
	var namesake *paddockv1.Mount
	for mount, err := range allMounts(ctx, c) {
		if err != nil || mount.GetPath() == path {
			return mount, err
		}
		if mount.GetName() == name {
			namesake = mount
		}
	}
	if namesake != nil {
		return nil, fmt.Errorf("the mount %q is on %s, not %s: choose another --name, or move it with `paddock mount put %s --path %s`",
			name, namesake.GetPath(), path, name, path)
	}
	return &paddockv1.Mount{Name: name, Path: path}, nil
}

// nameFor derives the code's name from its file's. For src/index.ts and the like it uses the project's folder.
func nameFor(file string) string {
	path, _ := filepath.Abs(file)
	path = strings.TrimSuffix(path, filepath.Ext(path))
	for slices.Contains([]string{"index", "src", "dist"}, filepath.Base(path)) {
		path = filepath.Dir(path)
	}
	name := regexp.MustCompile(`[^a-z0-9]+`).ReplaceAllString(strings.ToLower(filepath.Base(path)), "-")
	return cmp.Or(strings.Trim(name[:min(len(name), 63)], "-"), "handler")
}
