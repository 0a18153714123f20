package cli

import (
	"context"
	"fmt"
	"os"

	paddockv1 "github.com/paddock-sandbox/paddock/gen/paddock/v1"
	paddock "github.com/paddock-sandbox/paddock/sdk/go"
	"github.com/paddock-sandbox/paddock/server/internal/bundle"
	"github.com/paddock-sandbox/paddock/server/internal/node"
	"github.com/paddock-sandbox/paddock/server/internal/recording"
	"github.com/paddock-sandbox/paddock/server/internal/report"
)

type devCommand struct {
	File   string            `arg:"" type:"existingfile" help:"A .js or .ts entry, or a .wasm module." predictor:"file"`
	Allow  []string          `help:"Let fetch reach a host, or sockets tcp://NAME:PORT, also a local one." placeholder:"HOST" group:"Mount"`
	Config map[string]string `help:"Set a string in the config." placeholder:"KEY=VALUE" mapsep:"none" group:"Mount"`
	Secret []string          `help:"Hand the handler this environment variable as a secret." placeholder:"KEY" group:"Mount"`
	Cron   []string          `env:"-" sep:"none" help:"Add a schedule, which Enter fires at once." placeholder:"CRON" group:"Mount"`
	bundleFlags
	instanceFlags
	Server serveFlags `embed:""`
}

func (d *devCommand) Run(ctx context.Context) error {
	return d.Server.throwAway(ctx, d.Allow, func(n *node.Node) error { return d.develop(ctx, n) })
}

func (d *devCommand) develop(ctx context.Context, n *node.Node) error {
	c := &client{Client: paddock.New(paddock.Config{URL: n.APIURL, Token: n.OperatorToken})}
	deploy := &deployCommand{
		File: d.File, Mount: "/",
		mountFlags: mountFlags{
			Access: "public", Record: recording.All, Allow: d.Allow, Config: d.Config, Secret: map[string]string{}, Cron: d.Cron, instanceFlags: d.instanceFlags,
		},
	}
	for i, key := range d.Secret {
		name := fmt.Sprint("secret-", i)
		value, err := secretFromEnvironment(key)
		if err != nil {
			return err
		}
		if _, err := c.Secrets.PutSecret(ctx, &paddockv1.PutSecretRequest{Name: name, Value: value}); err != nil {
			return err
		}
		deploy.Secret[key] = name
	}
	fmt.Printf("console: %s/console/\nfor the other commands: export PADDOCK_URL=%[1]s PADDOCK_TOKEN=%s\n\n", n.APIURL, n.OperatorToken)

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	if len(d.Cron) > 0 {
		fmt.Print("Press Enter to fire the schedules.\n\n")
		go c.fireOnEnter(ctx)
	}
	go func() {
		_ = c.follow(ctx, &paddockv1.TailLogsRequest{Backlog: maxPage}, func(record *paddockv1.LogRecord) {
			if record.GetProblem() == nil || record.GetParentSpanId() != "" {
				c.printRecord(record)
				return
			}
			fmt.Println()
			if record.GetJobId() != "" {
				fmt.Println("an attempt of job", record.GetJobId(), "failed:")
			}
			_ = c.explain(ctx, record.GetTraceId(), os.Stdout)
			if record.GetProblem().GetCapability() == "fetch" {
				fmt.Println("\nTo grant a host to fetch here, start `paddock dev` with --allow HOST.")
			}
			fmt.Println()
		})
	}()
	return watch(ctx, func() (inputs []string, ok bool) {
		built, err := bundle.Build(d.File, bundle.Options{Node: d.Node, IsProvided: c.offers(ctx)})
		var deployed *paddockv1.DeployResponse
		if err == nil {
			deployed, _, err = deploy.deploy(ctx, c, built)
		}
		if err != nil {
			printError(withSources(err, sourcesOf(built.Filename, string(built.Content))))
			fmt.Fprintln(os.Stderr, "\nwaiting for a change")
			return built.Inputs, false
		}
		// The new code deserves its chance at once.
		_, _ = c.Tenants.ResetBreaker(ctx, &paddockv1.ResetBreakerRequest{})
		fmt.Printf("serving %s as %s. Try:\n\n  curl %s/\n\n", report.Safe(d.File), deployed.GetRef(), n.GatewayURL)
		return built.Inputs, true
	})
}
