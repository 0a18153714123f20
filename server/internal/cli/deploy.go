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
	File string `arg:"" optional:"" help:"A .js, .ts or .wasm file, or a project's folder. The default is this project." predictor:"file"`

	DryRun bool `env:"-" help:"Check and evaluate everything, print what would change, and change nothing."`
	Prune  bool `env:"-" help:"Delete the mounts that the project does not name, with their state." group:"A project"`
	Yes    bool `env:"-" short:"y" help:"Do not ask before --prune deletes." group:"A project"`

	Name           string `help:"The code's name, and a new mount's. The default comes from the file's." group:"One file"`
	Mount          string `help:"Mount it here. A mount on this path keeps its other settings." placeholder:"PATH" group:"One file"`
	SkipEvaluation bool   `help:"Only parse the module, for one that needs its mount's config at top level." group:"One file"`

	Canary *float64 `env:"-" help:"Send it this share of the requests of --mount or --name." placeholder:"PERCENT" group:"One file"`
	bundleFlags
	mountFlags
	clientFlags
}

// bundleFlags are those of the commands that bundle.
type bundleFlags struct {
	Node bool `help:"Take packages' builds for Node, and give the code Node's globals."`
}

func (d *deployCommand) Run(ctx context.Context) error {
	projectFile, err := projectNamed(d.File)
	if err != nil {
		return err
	}
	// A fault in the files is told without a server, which is asked only about packages that are not installed.
	isProvided := func(name string) bool {
		c, err := d.connect(ctx)
		return err == nil && c.offers(ctx)(name)
	}
	if projectFile != "" {
		return d.deployProject(ctx, projectFile, isProvided)
	}
	isMounted := d.Mount != "" || d.Canary != nil
	switch {
	case d.Mount == "" && d.given():
		return errors.New("--access, --allow, --config, --secret, --reuse and the like are settings of a mount: add --mount PATH")
	case d.Prune:
		return errors.New("--prune is for a project: leave out the file")
	case d.DryRun && !isMounted:
		return errors.New("--dry-run shows how a mount would change: add --mount PATH")
	}
	built, err := bundle.Build(d.File, bundle.Options{Node: d.Node, IsProvided: isProvided})
	if err != nil {
		return err
	}
	return d.call(ctx, func(c *client) error {
		if isMounted {
			return d.mountFile(ctx, c, built)
		}
		file := paddock.Bundle{Filename: built.Filename, Content: built.Content, SkipEvaluation: d.SkipEvaluation}
		deployed, err := c.Deploy(ctx, d.codeName(), file)
		if err != nil {
			return withSources(err, sourcesOf(built.Filename, string(built.Content)))
		}
		c.say(deployed, "%s", describeDeploy(deployed))
		return nil
	})
}

func (d *deployCommand) codeName() string { return cmp.Or(d.Name, nameFor(d.File)) }

func describeDeploy(deployed *paddockv1.DeployResponse) string {
	return fmt.Sprintf("deployed %s (%s, %s)", deployed.GetRef(), deployed.GetEngine(), report.Bytes(float64(deployed.GetSizeBytes())))
}

func (d *deployCommand) mountFile(ctx context.Context, c *client, built bundle.Bundle) error {
	r := newRelease()
	r.request.DryRun = d.DryRun
	if err := d.addFile(ctx, c, r, built); err != nil {
		return err
	}
	released, err := r.send(ctx, c)
	if err != nil {
		return err
	}
	if d.DryRun {
		c.printRelease(released, d.DryRun)
		return nil
	}
	code := released.GetCode()[0]
	deployed := &paddockv1.DeployResponse{Ref: code.GetRef(), Engine: code.GetEngine(), SizeBytes: code.GetSizeBytes()}
	c.say(deployed, "%s\n%s", describeDeploy(deployed), describeMount(released.GetChanges()[0].GetAfter()))
	return nil
}

// addFile adds the bundle to a release, as the code or the canary of the mount that the flags name.
func (d *deployCommand) addFile(ctx context.Context, c *client, r *release, built bundle.Bundle) error {
	name := d.codeName()
	mount, err := d.mountFor(ctx, c, name)
	if err != nil {
		return err
	}
	if d.Canary != nil {
		mount.Canary = &paddockv1.Canary{Ref: "code:" + name, Percent: *d.Canary}
	} else {
		mount.Ref = "code:" + name
	}
	r.add(mount.GetName(), mount, name, built)
	return nil
}

// mountFor is the mount that the code is for, with the flags' settings.
func (d *deployCommand) mountFor(ctx context.Context, c *client, name string) (mount *paddockv1.Mount, err error) {
	if d.Mount != "" {
		mount, err = mountOn(ctx, c, d.Mount, name)
	} else {
		var got *paddockv1.GetMountResponse
		got, err = c.Mounts.GetMount(ctx, &paddockv1.GetMountRequest{Name: name})
		mount = got.GetMount()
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
