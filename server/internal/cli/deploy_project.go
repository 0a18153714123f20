package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	paddockv1 "github.com/paddock-sandbox/paddock/gen/paddock/v1"
	"github.com/paddock-sandbox/paddock/server/internal/project"
	"github.com/paddock-sandbox/paddock/server/internal/report"
)

// projectNamed gives the project file that a command's argument stands for, or "" if it stands for code.
func projectNamed(argument string) (string, error) {
	if argument == "" {
		file, err := project.Find(".")
		if errors.Is(err, project.ErrNone) {
			err = fmt.Errorf("%w: start a project with `paddock init`, or name a .js, .ts or .wasm file", err)
		}
		return file, err
	}
	path, err := filepath.Abs(argument)
	if err != nil {
		return "", err
	}
	info, err := os.Stat(argument)
	switch extension := strings.ToLower(filepath.Ext(path)); {
	case err != nil:
		return "", err
	case extension == ".json" || extension == ".jsonc":
		return path, nil
	case !info.IsDir():
		return "", nil
	case project.In(path) == "":
		return "", fmt.Errorf("%s is a folder with no %s: name the file of the code in it", argument, project.FileName)
	}
	return project.In(path), nil
}

// errFlagsWithProject keeps settings out of the shell's history, where the next release would not find them.
var errFlagsWithProject = errors.New("a project takes its settings from " + project.FileName +
	": put them there, or name one file to use --mount, --allow, --node and the like")

func (d *deployCommand) deployProject(ctx context.Context, file string, isProvided func(string) bool) error {
	if d.given() || d.Name+d.Mount != "" || d.Canary != nil || d.Node || d.SkipEvaluation {
		return errFlagsWithProject
	}
	r := newRelease()
	r.request.DryRun = d.DryRun
	if err := r.addProject(file, isProvided); err != nil {
		return err
	}
	return d.call(ctx, func(c *client) error {
		if err := d.prune(ctx, c, r); err != nil {
			return err
		}
		released, err := r.send(ctx, c)
		if err == nil {
			c.printRelease(released, d.DryRun)
		}
		return err
	})
}

func (d *deployCommand) prune(ctx context.Context, c *client, r *release) error {
	if !d.Prune {
		return nil
	}
	if err := r.prune(ctx, c); err != nil {
		return err
	}
	doomed := r.request.GetDeleteMounts()
	if len(doomed) == 0 || d.Yes || d.DryRun {
		return nil
	}
	fmt.Fprintf(os.Stderr, "These mounts are not in the project: %s\nDelete them, with their state and jobs? [y/N] ",
		report.Safe(strings.Join(doomed, ", ")))
	if !agrees(ctx) {
		return errors.New("nothing was released. To delete without being asked, add --yes")
	}
	return nil
}

// agrees reads a line. The end of the input, or an interrupt, is a no.
func agrees(ctx context.Context) bool {
	answer := make(chan string, 1)
	go func() {
		lines := bufio.NewScanner(os.Stdin)
		lines.Scan()
		answer <- strings.ToLower(strings.TrimSpace(lines.Text()))
	}()
	select {
	case <-ctx.Done():
		return false
	case word := <-answer:
		return word == "y" || word == "yes"
	}
}

func (c *client) printRelease(released *paddockv1.ReleaseResponse, isDryRun bool) {
	if c.json {
		printJSON(released)
	} else {
		report.To(os.Stdout).Release(released, isDryRun)
	}
}
