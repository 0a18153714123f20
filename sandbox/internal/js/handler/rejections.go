package handler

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

	// These are kept only for a guest that may be listening. unannounced and handledLate are owed their events.
	unannounced, handledLate []*goja.Promise
	announced                map[*goja.Promise]bool
}

func (inv *invocation) trackRejection(promise *goja.Promise, operation goja.PromiseRejectionOperation) {
	if operation == goja.PromiseRejectionHandle {
		inv.rejections.remove(promise)
		if inv.rejections.announced[promise] {
			delete(inv.rejections.announced, promise)
			inv.rejections.handledLate = append(inv.rejections.handledLate, promise)
		}
		return
	}
	inv.witness.NoteThrown(promise.Result())
	inv.loop.Awaits.NoteRejection()
	inv.rejections.add(promise)
	if inv.mayBeListening() && len(inv.rejections.unannounced) < maxRejections {
		inv.rejections.unannounced = append(inv.rejections.unannounced, promise)
	}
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

func (inv *invocation) logUnhandledRejections() {
	for _, promise := range inv.rejections.list() {
		inv.logThrown("Unhandled rejection: ", promise.Result())
	}
	if inv.rejections.untracked > 0 {
		inv.world.Log("error", fmt.Sprintf("%d more unhandled rejections", inv.rejections.untracked))
	}
	inv.rejections = rejections{}
}

// failOnTopLevelIO fails a module that called fetch and did not await it.
func (inv *invocation) failOnTopLevelIO() {
	for _, promise := range inv.rejections.list() {
		if o := inv.witness.OriginOf(promise.Result()); o != nil && o.TopLevelIO {
			inv.rejections.remove(promise)
			inv.fail(promise.Result(), nil)
		}
	}
}
