package wasm

import (
	"context"
	"slices"
	"sync"

	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/paddock-sandbox/paddock/sandbox/internal/engine"
)

// deepestWatched is the call depth that counts as an overflow. A guest is watched for one only after it has had one.
const deepestWatched = 20_000

// watcher follows a guest that was compiled with an [engine.Watch], to find the place of a runaway.
type watcher struct {
	isOn bool

	mu sync.Mutex
	// cancel is set while the guest runs.
	cancel context.CancelFunc
	calls  []api.FunctionDefinition
}

// watch has an interrupted loop fail with its stack. wazero ends it with an exit, which has none, but first it
// closes the module, and a panic from there gets one.
func (g *guest) watch(ctx context.Context) context.Context {
	g.watcher.isOn = g.program.watch != 0
	if !g.watcher.isOn {
		return ctx
	}
	return experimental.WithCloseNotifier(ctx, experimental.CloseNotifyFunc(func(context.Context, uint32) {
		if g.watcher.isInside() {
			g.heed()
		}
	}))
}

func (w *watcher) enter(ctx context.Context) context.Context {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.isOn {
		ctx, w.cancel = context.WithCancel(ctx)
	}
	return ctx
}

func (w *watcher) leave() {
	w.breakLoop()
	w.mu.Lock()
	defer w.mu.Unlock()
	w.cancel = nil
}

func (w *watcher) isInside() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.cancel != nil
}

func (w *watcher) breakLoop() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.cancel != nil {
		w.cancel()
	}
}

// Glimpse knows functions, but no lines.
func (i *instance) Glimpse(bool) (stack []engine.Place, inRegExp bool) {
	g := i.running.Load()
	if g == nil {
		return nil, false
	}
	g.watcher.mu.Lock()
	defer g.watcher.mu.Unlock()
	for _, function := range slices.Backward(g.watcher.calls) {
		stack = append(stack, engine.Place{Function: functionName(function.DebugName()), File: i.program.filename})
	}
	return tenantsFrames(stack), false
}

// callListener is told of every call of a guest that was compiled with [engine.WatchCalls].
type callListener struct{}

func (l callListener) NewFunctionListener(api.FunctionDefinition) experimental.FunctionListener {
	return l
}

func (callListener) Before(ctx context.Context, _ api.Module, function api.FunctionDefinition, _ []uint64, _ experimental.StackIterator) {
	w := &ctx.Value(guestKey{}).(*guest).watcher
	w.mu.Lock()
	defer w.mu.Unlock()
	w.calls = append(w.calls, function)
	if len(w.calls) > deepestWatched {
		panic(&engine.Fault{Kind: engine.FaultStack})
	}
}

func (callListener) After(ctx context.Context, _ api.Module, _ api.FunctionDefinition, _ []uint64) {
	w := &ctx.Value(guestKey{}).(*guest).watcher
	w.mu.Lock()
	defer w.mu.Unlock()
	w.calls = w.calls[:max(len(w.calls)-1, 0)]
}

func (callListener) Abort(context.Context, api.Module, api.FunctionDefinition, error) {}
