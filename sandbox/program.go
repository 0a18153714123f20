package sandbox

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/paddock-sandbox/paddock/sandbox/internal/engine"
	"github.com/paddock-sandbox/paddock/sandbox/internal/pool"
	"github.com/paddock-sandbox/paddock/sandbox/internal/wire"
	"github.com/paddock-sandbox/paddock/sandbox/internal/worker"
)

// Source is a bundle as a tenant wrote it.
type Source struct {
	Tenant string
	Engine Engine
	// Filename names the bundle in stacks, and makes it TypeScript if it says so.
	Filename string
	Bytes    []byte
}

// Program is a compiled [Source]. It runs only in workers of the tenant that it was compiled for.
type Program struct {
	id     uint64
	tenant string
	engine Engine
	// artifact came from one of the tenant's workers, and may be native code. It is never opened here.
	artifact []byte
	// slowLoad and slowRun say that the work would get a worker demoted.
	slowLoad, slowRun atomic.Bool
}

var lastProgramID atomic.Uint64

// Size is the memory that the program takes in this process.
func (p *Program) Size() int64 { return int64(len(p.artifact)) }

// A worker keeps this much loaded beside the program in hand.
const (
	loadedPrograms = 16
	loadedBytes    = 256 << 20
)

// buildBytes is the memory for parsing a source. It grows with the source, as honest work does.
func buildBytes(size int64) int64 { return min(128<<20+128*size, 2<<30) }

// loadBytes is the memory for loading. A script is parsed again, but native code is only copied.
func (p *Program) loadBytes() int64 {
	if p.engine == EngineWasm {
		return buildBytes(p.Size() / 16)
	}
	return buildBytes(p.Size())
}

// heavyLoad is the CPU time that loading may take before it counts as heavy work.
const heavyLoad = 500 * time.Millisecond

// Compile parses a bundle in a worker, within a budget of its own. It runs none of it.
func (s *Sandbox) Compile(ctx context.Context, source Source) (*Program, error) {
	size := int64(len(source.Bytes))
	switch {
	case !worker.Has(string(source.Engine)):
		f := Failf(CodeEngineUnavailable, "this build has no %q engine", source.Engine)
		f.Hint = fmt.Sprintf("The operator must build the server without the tag no%s.", source.Engine)
		return nil, f
	case size > MaxSourceBytes:
		return nil, tooLarge("bundle_bytes", "the bundle", size, MaxSourceBytes)
	case len(source.Filename) > 1<<10:
		return nil, tooLarge("filename_bytes", "the file name", int64(len(source.Filename)), 1<<10)
	}
	w, failure := s.acquire(ctx, pool.Want{Tenant: source.Tenant, MemoryBytes: buildBytes(size)})
	if failure != nil {
		return nil, failure
	}
	job := buildJob(ctx, size, buildBytes(size), heavyRun)
	request := &wire.Compile{Engine: string(source.Engine), Filename: source.Filename, MemoryBytes: job.MemoryBytes}
	built := build(w, job, request, source.Bytes, 16*size+8<<20)
	s.pool.Release(w, built.outcome)
	if built.failure != nil {
		return nil, built.failure
	}
	return &Program{id: lastProgramID.Add(1), tenant: source.Tenant, engine: source.Engine, artifact: built.artifact}, nil
}

// load makes sure that a worker has the program. The time is not the handler's.
func load(ctx context.Context, w *pool.Worker, p *Program) *Failure {
	if i := w.IndexOf(p.id); i >= 0 {
		entry := w.Loaded[i]
		w.Loaded = append(slices.Delete(w.Loaded, i, i+1), entry)
		return nil
	}
	// A caller who hangs up must not waste a load that the next one would only start again.
	job := buildJob(context.WithoutCancel(ctx), p.Size(), p.loadBytes(), heavyLoad)
	request := &wire.Load{Engine: string(p.engine), Program: p.id, MemoryBytes: job.MemoryBytes}
	var total int64
	for _, loaded := range w.Loaded {
		total += loaded.Size
	}
	for len(w.Loaded) > loadedPrograms || total > loadedBytes {
		request.Unload = append(request.Unload, w.Loaded[0].ID)
		total, w.Loaded = total-w.Loaded[0].Size, w.Loaded[1:]
	}
	before := w.Base
	built := build(w, job, request, p.artifact, 0)
	p.slowLoad.Store(built.cpu >= heavyLoad)
	w.Base = w.Footprint()
	w.Loaded = append(w.Loaded, pool.Loaded{ID: p.id, Size: max(w.Base.Resident-before.Resident, 2*p.Size())})
	return built.failure
}

// buildJob is the budget for compiling or loading.
func buildJob(ctx context.Context, size, memory int64, demoteAfter time.Duration) *pool.Job {
	return &pool.Job{
		Context: ctx, DemoteAfter: demoteAfter,
		Deadline:    time.Now().Add(30*time.Second + time.Duration(size>>20)*4*time.Second),
		MemoryBytes: memory,
	}
}

type built struct {
	artifact []byte
	cpu      time.Duration
	failure  *Failure
	outcome  pool.Outcome
}

// build gives a worker a job that has no conversation: one frame there, and Done back.
func build(w *pool.Worker, job *pool.Job, request wire.Message, input []byte, mostOutput int64) (b built) {
	started := time.Now()
	end := supervise(w, job, func() (*wire.Done, error) {
		if err := w.Out.Send(request, input); err != nil {
			return nil, err
		}
		message, size, err := w.In.Next()
		if err != nil {
			return nil, err
		}
		done, ok := message.(*wire.Done)
		if !ok || size > mostOutput {
			return nil, fmt.Errorf("%w: %T with %d bytes while building", errUnasked, message, size)
		}
		b.artifact, err = w.In.Body()
		return done, err
	})
	b.cpu, b.outcome = end.report.CPU, end.outcome()
	const what = "compiling the bundle"
	switch fault := end.fault(); {
	case fault == nil:
		b.failure = end.accident(job.Context)
	case fault.Kind == engine.FaultBundle:
		b.failure = violation(fault, new(masker))
	case fault.Kind == engine.FaultStack:
		b.failure = Failf(CodeContractViolation, "bundle error: the code is nested too deeply to parse")
		b.failure.Hint = "Flatten the deepest expression, or ship deep data as a string for JSON.parse."
	case fault.Kind == engine.FaultMemory:
		b.failure = Exceeded(LimitMemory, max(fault.Observed, job.MemoryBytes+1), job.MemoryBytes, what+" took too much memory")
	case fault.Kind == engine.FaultWallClock:
		b.failure = Exceeded(LimitWallClock, time.Since(started).Milliseconds(), job.Deadline.Sub(started).Milliseconds(), what+" took too long")
	default:
		b.failure = AsFailure(fmt.Errorf("%s: %w", what, fault))
	}
	if b.failure != nil && b.failure.Code == CodeLimitExceeded {
		b.failure.Hint = "None of the code ran. Look for a huge generated function or literal, and split it or leave it out."
	}
	return b
}

func tooLarge(limit, what string, size, most int64) *Failure {
	f := Exceeded(limit, size, most, fmt.Sprintf("%s is %d bytes", what, size))
	f.Code = CodePayloadTooLarge
	return f
}
