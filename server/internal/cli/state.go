package cli

import (
	"context"
	"fmt"
	"os"

	paddockv1 "github.com/paddock-sandbox/paddock/gen/paddock/v1"
	paddock "github.com/paddock-sandbox/paddock/sdk/go"
	"github.com/paddock-sandbox/paddock/server/internal/problem"
	"github.com/paddock-sandbox/paddock/server/internal/report"
)

type stateCommand struct {
	List   stateList   `cmd:"" default:"withargs" help:"List a mount's keys, with the start of each value."`
	Get    stateGet    `cmd:"" help:"Print a key's value."`
	Put    statePut    `cmd:"" help:"Set a key's value."`
	Delete stateDelete `cmd:"" help:"Delete a key."`
}

type stateList struct {
	Mount  string `arg:""`
	Prefix string `env:"-" help:"Only keys that start with this."`
	clientFlags
}

func (s *stateList) Run(ctx context.Context) error {
	return s.call(ctx, func(c *client) error {
		filter := &paddockv1.ListStateRequest{Name: s.Mount, Prefix: s.Prefix}
		entries := paddock.All(ctx, c.State.ListState, filter, (*paddockv1.ListStateResponse).GetEntries)
		return table(c, entries, "KEY EXPIRES VALUE", func(entry *paddockv1.StateEntry) []string {
			return []string{entry.GetKey(), when(entry.GetExpireTime()), problem.Cut(valueOf(entry), 80)}
		})
	})
}

func valueOf(entry *paddockv1.StateEntry) string { return entry.GetValue() + string(entry.GetData()) }

type stateGet struct {
	Mount string `arg:""`
	Key   string `arg:""`
	clientFlags
}

func (s *stateGet) Run(ctx context.Context) error {
	return s.call(ctx, func(c *client) error {
		// A key sorts before all the others that start with it.
		page, err := c.State.ListState(ctx, &paddockv1.ListStateRequest{Name: s.Mount, Prefix: s.Key, PageSize: 1})
		if err != nil {
			return err
		}
		entries := page.GetEntries()
		if len(entries) == 0 || entries[0].GetKey() != s.Key {
			return fmt.Errorf("mount %s has no key %q", s.Mount, s.Key)
		}
		if c.json || report.IsTerminal(os.Stdout) {
			c.say(entries[0], "%s", valueOf(entries[0]))
			return nil
		}
		_, err = os.Stdout.WriteString(valueOf(entries[0]))
		return err
	})
}

type statePut struct {
	Mount string  `arg:""`
	Key   string  `arg:""`
	Value *string `arg:"" optional:"" help:"Without it, the value is all of stdin."`
	TTL   *span   `env:"-" help:"How long the key lasts, such as 90s or 7d."`
	clientFlags
}

func (s *statePut) Run(ctx context.Context) error {
	if s.Value == nil {
		text, err := readText("-")
		if err != nil {
			return err
		}
		s.Value = new(string(text))
	}
	request := &paddockv1.PutStateRequest{Name: s.Mount, Key: &s.Key, Value: *s.Value}
	if s.TTL != nil {
		request.TtlMs = new(float64(s.TTL.Milliseconds()))
	}
	return s.call(ctx, func(c *client) error {
		put, err := c.State.PutState(ctx, request)
		return c.sayUnless(err, put, "put %q", s.Key)
	})
}

type stateDelete stateGet

func (s *stateDelete) Run(ctx context.Context) error {
	return s.call(ctx, func(c *client) error {
		deleted, err := c.State.DeleteState(ctx, &paddockv1.DeleteStateRequest{Name: s.Mount, Key: &s.Key})
		return c.sayUnless(err, deleted, "deleted %q", s.Key)
	})
}
