// Package worker is the process that runs tenants' code. It takes jobs from the server's pipe,
// hands them to an engine, and stops an engine that passes its time or memory. The server trusts
// none of this, and enforces every limit again from outside.
package worker

import (
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"sync"
	"syscall"
	"time"

	"github.com/paddock-sandbox/paddock/sandbox/internal/engine"
	"github.com/paddock-sandbox/paddock/sandbox/internal/jail"
	"github.com/paddock-sandbox/paddock/sandbox/internal/wire"
)

// Name is the argv[0] that turns a program which links this package into a worker.
const Name = "paddock-worker"

const (
	jobsFD, answersFD = 3, 4
	// restAfter is how long a worker waits for a job before it gives its garbage back.
	restAfter = 2 * time.Second
)

// A worker starts from init, not from main: a program or a test that forgot the call would start
// itself for ever.
func init() {
	if len(os.Args) > 0 && os.Args[0] == Name {
		// This goroutine is locked to its thread until main, which makes each wake-up dear.
		go serve()
		select {}
	}
}

// engines has those of this build. Each is added by a file with its build tag.
var engines = map[string]engine.Backend{}

// register is called for a variable, not from init, so that it runs before the worker starts.
func register(name string, e engine.Backend) struct{} { //nolint:unparam // a variable needs a value
	engines[name] = e
	return struct{}{}
}

// Has reports whether the named engine is in this build.
func Has(name string) bool { return engines[name] != nil }

type worker struct {
	jobs *wire.Pipe
	in   *wire.Reader

	outMu sync.Mutex // the watchdog reports too, when an engine will not stop
	out   *wire.Writer

	heap     *heap
	programs map[uint64]engine.Module
	// next is the instance that the next Run is likely to want: a fresh one of the last program,
	// or the one kept for reuse.
	next   readied
	lastID uint32
}

type readied struct {
	engine.Instance
	program  uint64
	reuseKey string
}

func serve() {
	// Only a non-blocking pipe has deadlines.
	_ = syscall.SetNonblock(jobsFD, true)
	_ = syscall.SetNonblock(answersFD, true)
	jobs, answers := wire.NewPipe(os.NewFile(jobsFD, "jobs")), wire.NewPipe(os.NewFile(answersFD, "answers"))
	w := &worker{
		jobs: jobs, in: wire.NewReader(jobs), out: wire.NewWriter(answers),
		programs: map[uint64]engine.Module{},
	}
	_ = os.WriteFile("/proc/self/comm", []byte(Name), 0) // for top, where there is such a file
	missing := jail.Enter(answersFD)
	w.heap = watchHeap()
	w.send(&wire.Hello{Missing: missing}, nil)
	for {
		w.awaitJob()
		message, bodySize, err := w.in.Next()
		exitOn(err)
		switch job := message.(type) {
		case *wire.Compile:
			w.compile(job)
		case *wire.Load:
			w.load(job)
		case *wire.Run:
			w.run(job, bodySize)
		default: // an answer that came after its run had ended
			exitOn(w.in.Skip())
		}
	}
}

func (w *worker) awaitJob() {
	if w.in.Buffered() || w.jobs.Linger() {
		return
	}
	_ = w.jobs.SetReadDeadline(time.Now().Add(restAfter))
	if errors.Is(w.in.Wait(), os.ErrDeadlineExceeded) {
		if w.next.reuseKey == "" {
			w.heap.rebase(debug.FreeOSMemory)
		} else {
			debug.FreeOSMemory()
		}
	}
	_ = w.jobs.SetReadDeadline(time.Time{})
}

func (w *worker) compile(job *wire.Compile) {
	w.discardNext()
	w.heap.prepareFor(job.MemoryBytes)
	var artifact []byte
	err := guard(func() (err error) {
		artifact, err = engines[job.Engine].Compile(job.Filename, w.body())
		return err
	})
	w.send(&wire.Done{Fault: faultOf(err), Spent: w.heap.bloated()}, artifact)
}

func (w *worker) load(job *wire.Load) {
	w.discardNext()
	for _, id := range job.Unload {
		w.programs[id].Close()
		delete(w.programs, id)
	}
	w.heap.prepareFor(job.MemoryBytes)
	err := guard(func() (err error) {
		w.programs[job.Program], err = engines[job.Engine].Load(w.body())
		return err
	})
	w.heap.settle(len(job.Unload) > 0)
	w.send(&wire.Done{Fault: faultOf(err), Spent: err != nil}, nil)
}

func (w *worker) run(job *wire.Run, bodySize int64) {
	if w.next.Instance == nil || w.next.program != job.Program || w.next.reuseKey != "" && w.next.reuseKey != job.ReuseKey {
		w.prepareNext(job.Program)
	}
	done := newRun(w, job, w.next.Instance).execute(bodySize)
	w.send(done, nil)
	switch {
	case done.Spent:
		os.Exit(0)
	case job.ReuseKey != "" && done.Fault == nil:
		w.next.reuseKey = job.ReuseKey
	default:
		w.discardNext()
		w.heap.refresh()
		w.prepareNext(job.Program)
	}
}

func (w *worker) prepareNext(program uint64) {
	w.discardNext()
	w.next = readied{Instance: w.programs[program].NewInstance(), program: program}
}

func (w *worker) discardNext() {
	if w.next.Instance != nil {
		w.next.Close()
	}
	w.next = readied{}
}

func (w *worker) body() []byte {
	body, err := w.in.Body()
	exitOn(err)
	return body
}

func (w *worker) send(message wire.Message, body []byte) {
	w.outMu.Lock()
	defer w.outMu.Unlock()
	exitOn(w.out.Send(message, body))
}

func (w *worker) queue(message wire.Message, body []byte) {
	w.outMu.Lock()
	defer w.outMu.Unlock()
	exitOn(w.out.Queue(message, body))
}

// exitOn ends the worker when its pipe fails, which means that the server is done with it.
func exitOn(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "worker:", err)
		os.Exit(1)
	}
}
