// Package replay runs a saved recording again in a local worker. It has no server, no grant and no store, so
// whatever a file holds, it can reach nothing.
package replay

import (
	"context"
	"errors"
	"log/slog"
	"time"

	pb "github.com/paddock-sandbox/paddock/gen/paddock/v1"
	"github.com/paddock-sandbox/paddock/internal/severity"
	"github.com/paddock-sandbox/paddock/sandbox"
	"github.com/paddock-sandbox/paddock/server/internal/archive"
	"github.com/paddock-sandbox/paddock/server/internal/dispatch"
	"github.com/paddock-sandbox/paddock/server/internal/limits"
	"github.com/paddock-sandbox/paddock/server/internal/logs"
	"github.com/paddock-sandbox/paddock/server/internal/problem"
	"github.com/paddock-sandbox/paddock/server/internal/recording"
)

// Options change a replay.
type Options struct {
	// With, if set, runs in place of the recorded code. It may import the same packages of the operator's.
	With *pb.GetCodeResponse
	// Secrets has the real values of some keys. The others get a placeholder.
	Secrets map[string]string
	Profile bool
}

// Result is how a replay went.
type Result struct {
	dispatch.Outcome
	// Records has the handler's lines, and the warnings.
	Records []*pb.LogRecord
	// Placeholders has the keys of the secrets whose values were made up.
	Placeholders []string
	Profile      Profile
}

// Run gives an error only if the recording cannot be used. A failure of the code is in the result.
func Run(ctx context.Context, saved *pb.SavedRecording, options Options) (*Result, error) {
	inv, err := recording.Invocation(saved.GetRecording())
	if err != nil {
		return nil, err
	}
	box, err := sandbox.New(sandbox.Config{Logger: slog.Default()})
	if err != nil {
		return nil, err
	}
	defer box.Close()
	r := &replayer{box: box, saved: saved, options: options, inv: *inv}

	var watch sandbox.Watch
	if options.Profile {
		watch = sandbox.WatchCalls
	}
	result := r.once(ctx, watch, options.Profile)
	if f := result.Failure; f != nil && f.Blame == sandbox.BlameCode && len(f.Stack) == 0 && f.Limit != sandbox.LimitBody {
		r.locate(ctx, result)
	}
	return result, ctx.Err()
}

type replayer struct {
	box     *sandbox.Sandbox
	saved   *pb.SavedRecording
	options Options
	inv     sandbox.Invocation
}

func (r *replayer) code() *pb.GetCodeResponse {
	if r.options.With != nil {
		return r.options.With
	}
	return r.saved.GetCode()
}

// locate finds the place of a runaway that left no stack, by running it again under a closer watch.
func (r *replayer) locate(ctx context.Context, result *Result) {
	f, watch := result.Failure, sandbox.WatchLoops
	if f.Limit == sandbox.LimitMemory {
		watch = sandbox.WatchCalls
	}
	watched := r.once(ctx, watch, true)
	if watched.Failure == nil || watched.Failure.Limit != f.Limit {
		return
	}
	f.Stack, f.Hint = watched.Failure.Stack, watched.Failure.Hint
	if len(f.Stack) == 0 && len(watched.Profile) > 0 {
		f.Stack = watched.Profile[len(watched.Profile)-1].Stack
		f.Hint += " The stack shows where it was last seen."
	}
	r.describe(result)
}

func (r *replayer) once(ctx context.Context, watch sandbox.Watch, profile bool) *Result {
	result, inv := &Result{}, r.inv
	inv.Host, inv.Secrets = transcript{result}, map[string]string{}
	inv.Replay = &sandbox.Replay{Tape: r.inv.Replay.Tape, SameCode: r.options.With == nil}
	if inv.InstanceConcurrency > 1 {
		inv.ReuseKey = "replay"
	}
	if profile {
		inv.Replay.Profile = func(stack []sandbox.Frame, cpu time.Duration) {
			result.Profile = append(result.Profile, Sample{stack, cpu})
		}
	}
	for _, key := range r.saved.Recording.SecretKeys {
		value, given := r.options.Secrets[key]
		if !given {
			value, result.Placeholders = "placeholder-for-"+key, append(result.Placeholders, key)
		}
		inv.Secrets[key] = value
	}

	var answer sandbox.Result
	var err error
	inv.Program, err = r.compile(ctx, watch)
	if err == nil {
		answer, err = r.box.Invoke(ctx, &inv)
	}
	for _, warning := range answer.Warnings {
		result.Records = append(result.Records, &pb.LogRecord{Severity: severity.Warn, Source: logs.SourceHint, Body: warning.Text})
	}
	result.SpanID, result.Usage = r.saved.Recording.SpanId, limits.Usage(answer.Usage)
	if err != nil {
		result.Failure = sandbox.AsFailure(err)
		r.describe(result)
		return result
	}
	result.Status, result.Header, result.Body = answer.Status, dispatch.AnswerHeader(answer.Header), answer.Body
	return result
}

func (r *replayer) describe(result *Result) {
	recorded := r.saved.Recording
	result.Problem = problem.New(result.Failure, recorded.Problem.GetTenant(), recorded.TraceId)
	result.Problem.SpanId, result.Problem.Usage = result.SpanID, result.Usage
}

func (r *replayer) compile(ctx context.Context, watch sandbox.Watch) (*sandbox.Program, error) {
	code := r.code()
	source := sandbox.Source{Engine: sandbox.EngineJS, Filename: code.GetCode().GetFilename(), Bytes: []byte(code.GetSource())}
	if wasm := code.GetWasm(); wasm != nil {
		source.Engine, source.Bytes, source.Watch = sandbox.EngineWasm, wasm, watch
	}
	if len(code.GetFiles()) > 0 {
		files, err := archive.FromFiles(code.Files, source.Filename)
		if err != nil {
			return nil, err
		}
		source.Filename, source.Bytes, source.Files = files.Filename, files.Entry, files.Others
	}
	if recorded := r.saved.GetCode(); len(recorded.GetImports()) > 0 {
		packages := sandbox.Source{Engine: sandbox.EngineJS, Filename: archive.LibraryName, Bytes: []byte(recorded.Library)}
		library, err := r.box.Compile(ctx, packages)
		if err != nil {
			return nil, err
		}
		source.Library = sandbox.Library{Program: library, Names: recorded.Imports}
	}
	return r.box.Compile(ctx, source)
}

// transcript is a replay's host, which is only ever given lines.
type transcript struct{ result *Result }

var errNoWorld = errors.New("a replay has no world")

func (t transcript) Log(level sandbox.Severity, line string) {
	t.result.Records = append(t.result.Records, &pb.LogRecord{Severity: string(level), Source: logs.SourceConsole, Body: line})
}

func (transcript) Request(context.Context, *sandbox.Call) (*sandbox.Reply, error) {
	return nil, errNoWorld
}

func (transcript) State() (sandbox.State, error) { return nil, errNoWorld }
