package cli

import (
	"context"
	"errors"
	"io/fs"
	"strings"

	"google.golang.org/protobuf/proto"

	paddockv1 "github.com/paddock-sandbox/paddock/gen/paddock/v1"
	paddock "github.com/paddock-sandbox/paddock/sdk/go"
	"github.com/paddock-sandbox/paddock/server/internal/bundle"
	"github.com/paddock-sandbox/paddock/server/internal/project"
)

// A release is bundles and the mounts that are to run them. It remembers their files, to show a failure's line.
type release struct {
	request *paddockv1.ReleaseRequest
	// bundles has each bundle by the name of its code, and by that of its mount.
	bundles map[string]bundle.Bundle
	// project is nil for the release of one file.
	project *project.Project
	// inputs are the files that were read, also if bundling failed.
	inputs []string
}

func newRelease() *release {
	request := &paddockv1.ReleaseRequest{Code: map[string]*paddockv1.Upload{}, Mounts: map[string]*paddockv1.Mount{}}
	return &release{request: request, bundles: map[string]bundle.Bundle{}}
}

// add takes a mount whose ref or canary is "code:" and the code's name.
func (r *release) add(mountName string, mount *paddockv1.Mount, codeName string, built bundle.Bundle) {
	upload := &paddockv1.Upload{Filename: built.Filename}
	if built.IsWasm() {
		upload.Bundle = &paddockv1.Upload_Wasm{Wasm: built.Content}
	} else {
		upload.Bundle = &paddockv1.Upload_Source{Source: string(built.Content)}
	}
	r.request.Code[codeName], r.request.Mounts[mountName] = upload, mount
	r.bundles[codeName], r.bundles[mountName] = built, built
}

// addProject reads a project, and bundles each of its mounts as code of the same name.
func (r *release) addProject(file string, isProvided func(name string) bool) (err error) {
	r.inputs = append(r.inputs, file)
	r.project, err = project.Load(file)
	if err != nil {
		return err
	}
	defer showStatus("")
	for i, mount := range r.project.Mounts {
		showStatus("bundling %s (%d of %d)", mount.Name, i+1, len(r.project.Mounts))
		built, err := bundle.Build(mount.Entry, bundle.Options{Node: mount.Node, IsProvided: isProvided})
		r.inputs = append(r.inputs, built.Inputs...)
		if err != nil {
			return r.placeBundleError(mount, err)
		}
		settings := proto.CloneOf(mount.Settings)
		settings.Ref = "code:" + mount.Name
		r.add(mount.Name, settings, mount.Name, built)
	}
	return nil
}

func (r *release) placeBundleError(mount project.Mount, err error) error {
	entry := project.MountPath(mount.Name) + ".entry"
	if _, isInCode := errors.AsType[*bundle.Error](err); isInCode {
		return sourcedError{error: err, heading: r.project.MistakeIn(entry, "the mount %q cannot be bundled", mount.Name).Error()}
	}
	if errors.Is(err, fs.ErrNotExist) {
		return r.project.MistakeIn(entry, "there is no file %s", mount.Entry)
	}
	return r.project.MistakeIn(entry, "%v", err)
}

// prune has the release delete the tenant's other mounts.
func (r *release) prune(ctx context.Context, c *client) error {
	for mount, err := range allMounts(ctx, c) {
		if err != nil {
			return err
		}
		if r.request.Mounts[mount.GetName()] == nil {
			r.request.DeleteMounts = append(r.request.DeleteMounts, mount.GetName())
		}
	}
	return nil
}

func (r *release) send(ctx context.Context, c *client) (*paddockv1.ReleaseResponse, error) {
	released, err := c.Mounts.Release(ctx, r.request)
	failure, isNamed := errors.AsType[*paddock.Error](err)
	if !isNamed {
		return released, err
	}
	part := failure.Problem.GetService()
	built := r.bundles[part]
	sourced := sourcedError{error: err, sources: sourcesOf(built.Filename, string(built.Content))}
	if r.project == nil {
		return nil, sourced
	}
	sourced.mistakes = r.mistakesIn(failure.Problem)
	if part != "" {
		sourced.heading = r.project.MistakeIn(project.MountPath(part), "the mount %q failed, so nothing was released", part).Error()
	}
	return nil, sourced
}

// mistakesIn places the fields that the server has refused in the project's file.
func (r *release) mistakesIn(problem *paddockv1.Problem) (mistakes []error) {
	for _, field := range problem.GetErrors() {
		path := field.GetPath()
		if !strings.HasPrefix(path, "mounts[") {
			continue
		}
		mount, setting, _ := strings.Cut(strings.TrimPrefix(path, "mounts["), "]")
		if setting == "" {
			mistakes = append(mistakes, r.project.MistakeIn(path, "the mount's name %s: %s", mount, field.GetError()))
		} else {
			mistakes = append(mistakes, r.project.MistakeIn(path, "%s of the mount %s: %s", setting[1:], mount, field.GetError()))
		}
	}
	return mistakes
}
