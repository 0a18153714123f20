package dispatch

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"strings"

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
	key, i := programKey{t.ID, code.Ref}, d.newTrial(t, t.Bare(code.Ref), within, "deploy", code.Filename)
	return code, i.state.deploying(ctx, func() (err error) {
		program := d.programs.get(key)
		if program == nil {
			if program, err = d.compile(ctx, t, code, bundle.Bytes); err != nil {
				return &LoggedError{i.finish(sandbox.Result{}, err)}
			}
		}
		if !bundle.SkipEvaluation {
			if result, err := d.config.Sandbox.Evaluate(ctx, i.forSandbox(program)); err != nil {
				return &LoggedError{i.finish(result, suggestSkipping(err, bundle.Engine))}
			}
		}
		if err := d.config.Catalog.AddCode(ctx, t, code, bundle.Bytes); err != nil {
			return err
		}
		d.programs.put(key, program)
		return nil
	})
}

// noSettingHelps matches the exceptions that a module would throw with any config.
var noSettingHelps = regexp.MustCompile(`^bundle error: (ReferenceError|Error: Cannot find module|the module exports no)|not allowed at top level`)

func suggestSkipping(err error, engine sandbox.Engine) error {
	f := sandbox.AsFailure(err)
	if f.Code == sandbox.CodeContractViolation && engine == sandbox.EngineJS && !noSettingHelps.MatchString(f.Detail) {
		f.Hint = strings.TrimSpace(f.Hint + " Deploy evaluates the module with no config or secrets: if it needs them at top level, " +
			"set skipEvaluation, or use `paddock deploy --mount`.")
	}
	return f
}

// Trial returns the function that evaluates a mount's module with its config and secrets.
func (d *Dispatcher) Trial(within trace.Context) func(context.Context, *catalog.Tenant, *catalog.Mount) error {
	return func(ctx context.Context, t *catalog.Tenant, mount *catalog.Mount) error {
		i := d.newTrial(t, mount, within, "mount", mount.Settings.Path)
		return i.state.deploying(ctx, func() error {
			program, err := d.program(ctx, t, mount.Settings.Ref)
			if err != nil {
				return err
			}
			if result, err := d.config.Sandbox.Evaluate(ctx, i.forSandbox(program)); err != nil {
				return &LoggedError{i.finish(result, err)}
			}
			return nil
		})
	}
}

// newTrial's verb and subject stand in the closing record where a method and a path would.
func (d *Dispatcher) newTrial(t *catalog.Tenant, mount *catalog.Mount, within trace.Context, verb, subject string) *invocation {
	i := d.newInvocation(&Request{Tenant: t, Mount: mount, Trace: within, Method: verb, Path: subject})
	i.trial = true
	return i
}
