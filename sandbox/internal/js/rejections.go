package js

import (
	"fmt"
	"maps"
	"slices"

	"github.com/dop251/goja"
)

// maxRejections bounds what is kept alive only to be logged.
const maxRejections = 1000

// rejections are the promises that were rejected and have no handler yet. They are logged when the
// run ends, and no sooner, so that one that is handled late is never reported.
type rejections struct {
	order     map[*goja.Promise]int
	added     int
	untracked int
}

func (r *run) trackRejection(promise *goja.Promise, operation goja.PromiseRejectionOperation) {
	if operation == goja.PromiseRejectionHandle {
		r.rejections.remove(promise)
		return
	}
	r.noteThrown(promise.Result())
	r.awaits.rejected = r.awaits.running
	r.rejections.add(promise)
}

func (s *rejections) add(promise *goja.Promise) {
	if len(s.order) == maxRejections {
		s.untracked++
		return
	}
	if s.order == nil {
		s.order = map[*goja.Promise]int{}
	}
	s.added++
	s.order[promise] = s.added
}

func (s *rejections) remove(promise *goja.Promise) {
	if s.order[promise] == 0 {
		s.untracked--
	}
	delete(s.order, promise)
}

func (s *rejections) list() []*goja.Promise {
	if len(s.order) == 0 {
		return nil
	}
	return slices.SortedFunc(maps.Keys(s.order), func(a, b *goja.Promise) int { return s.order[a] - s.order[b] })
}

func (r *run) logUnhandledRejections() {
	for _, promise := range r.rejections.list() {
		shown := "a value that cannot be shown"
		if !r.host.LogsFull() {
			_ = r.vm.Try(func() { shown = r.realm.Call("inspect", "inspect", promise.Result()).String() })
		}
		r.host.Log("error", "Unhandled rejection: "+shown)
	}
	if r.rejections.untracked > 0 {
		r.host.Log("error", fmt.Sprintf("%d more unhandled rejections", r.rejections.untracked))
	}
	r.rejections = rejections{}
}

// failOnTopLevelIO fails a module that called fetch and did not await it.
func (r *run) failOnTopLevelIO() {
	for _, promise := range r.rejections.list() {
		if o := r.originOf(promise.Result()); o != nil && o.topLevelIO {
			r.rejections.remove(promise)
			r.fail(promise.Result(), nil)
		}
	}
}
