package dispatch

import (
	"context"
	"crypto/sha256"
	"encoding/hex"

	pb "github.com/paddock-sandbox/paddock/gen/paddock/v1"
	"github.com/paddock-sandbox/paddock/sandbox"
	"github.com/paddock-sandbox/paddock/server/internal/catalog"
	"github.com/paddock-sandbox/paddock/server/internal/trace"
)

// Bundle is code on its way into a tenant.
type Bundle struct {
	Name, Filename string
	Engine         sandbox.Engine
	Bytes          []byte
	SkipEvaluation bool
}

func (b Bundle) describe() *pb.Code {
	hash := sha256.New()
	hash.Write([]byte(b.Filename + "\x00"))
	hash.Write(b.Bytes)
	version := hex.EncodeToString(hash.Sum(nil)[:16])
	return &pb.Code{
		Name: b.Name, Version: version, Ref: catalog.Ref(b.Name, version),
		Engine: string(b.Engine), Filename: b.Filename, SizeBytes: uint32(len(b.Bytes)),
	}
}

// Deploy compiles a bundle, evaluates it once, and stores it if both went well.
func (d *Dispatcher) Deploy(ctx context.Context, t *catalog.Tenant, within trace.Context, bundle Bundle) (*pb.Code, error) {
	code := bundle.describe()
	if err := d.config.Features.check(code.Engine); err != nil {
		return nil, err
	}
	if err := t.CheckRoom(code); err != nil {
		return nil, err
	}
	key := programKey{t.ID, code.Ref}
	trial := d.newTrial(Target{Tenant: t, Mount: t.Bare(code.Ref), ref: code.Ref, code: code}, within, "deploy", code.Filename)
	return code, trial.state.deploying(ctx, func() (err error) {
		program := d.programs.get(key)
		if program == nil {
			program, err = d.compile(ctx, t, code, bundle.Bytes)
			if err != nil {
				return trial.record(sandbox.Result{}, err).Err()
			}
		}
		if !bundle.SkipEvaluation {
			result, err := d.config.Sandbox.Evaluate(ctx, trial.forSandbox(program))
			if err != nil {
				return trial.record(result, err).Err()
			}
		}
		if err := d.config.Catalog.AddCode(ctx, t, code, bundle.Bytes); err != nil {
			return err
		}
		d.programs.put(key, program)
		return nil
	})
}

// Trial returns the function that evaluates a mount's module with its config and secrets.
func (d *Dispatcher) Trial(within trace.Context) func(context.Context, *catalog.Tenant, *catalog.Mount) error {
	return func(ctx context.Context, t *catalog.Tenant, mount *catalog.Mount) error {
		target := d.ByMount(ctx, t, mount)
		trial := d.newTrial(target, within, "mount", mount.Settings.Path)
		return trial.state.deploying(ctx, func() error {
			program, err := d.program(ctx, target)
			if err != nil {
				return err
			}
			result, err := d.config.Sandbox.Evaluate(ctx, trial.forSandbox(program))
			if err != nil {
				return trial.record(result, err).Err()
			}
			return nil
		})
	}
}

// newTrial starts a trial run. Its verb and subject stand in the closing record where a method and a path would.
func (d *Dispatcher) newTrial(target Target, within trace.Context, verb, subject string) *run {
	r := d.newRun(&Inbound{Target: target, Trace: within, Method: verb, Path: subject})
	r.trial = true
	return r
}
