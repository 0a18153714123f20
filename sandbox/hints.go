package sandbox

import (
	"cmp"
	"fmt"
	"net"
	"net/url"
	"strings"
	"time"

	"github.com/paddock-sandbox/paddock/sandbox/internal/engine"
)

func at(stack []Frame) string {
	frames := make([]engine.Place, len(stack))
	for i, f := range stack {
		frames[i] = engine.Place(f)
	}
	return engine.At(frames)
}

const compilingHint = "None of the code ran. Look for a huge generated function or literal, and split it or leave it out."

const replayFindsIt = " If the mount records its failures, `paddock replay TRACE` finds the function."

func slowReaderHint(blocked time.Duration) string {
	return fmt.Sprintf("The handler was waiting for its caller to read the streamed response, for %d ms in all. "+
		"Streaming counts against the wall clock, but the code is not at fault, and this is no breach.", blocked.Milliseconds())
}

func runawayHint(trace string) string {
	return fmt.Sprintf("This invocation shared its instance with a runaway, and is not at fault. Look at trace %s.", trace)
}

func heldHint(trace string, held time.Duration) string {
	return fmt.Sprintf("Another invocation had kept the shared instance's thread for %d ms, so this one could not go on. "+
		"Look at trace %s.", held.Milliseconds(), trace)
}

func crowdedHint(others time.Duration) string {
	return fmt.Sprintf("Other invocations of the shared instance computed for %d ms of this one's time, so this is no breach. ",
		others.Milliseconds())
}

func starvedHint(lost, cpu time.Duration, stack []Frame) string {
	return fmt.Sprintf("The node was too busy: the handler was starved of CPU for %d ms, had computed for only %d ms, and was stopped%s. "+
		"This is no breach. Send fewer heavy requests at once, or ask the operator for more cores.",
		lost.Milliseconds(), cpu.Milliseconds(), at(stack))
}

func (s *session) wallClockHint(waiting bool, cpu time.Duration, stack []Frame) string {
	half := s.budget.wallClock / 2
	switch {
	case s.calls != nil && s.calls.history.overBudget > s.budget.mostCalls:
		return fmt.Sprintf("The handler used up its outbound_calls, and went on to catch %d refusals. %s",
			s.calls.history.overBudget, s.calls.history.hint(stack))
	case s.calls == nil && waiting:
		return "The handler was waiting for its shared instance."
	case s.calls == nil || !waiting && cpu > half:
		return s.computingHint(stack)
	}
	target := s.masker.clean(s.calls.history.waitingFor, 256)
	if !waiting {
		return fmt.Sprintf("The handler computed for %d ms, and spent the rest waiting, lately for %s. Look for a loop of calls%s.",
			cpu.Milliseconds(), target, at(stack))
	}
	hint := fmt.Sprintf("The handler was waiting for %s%s.", target, at(stack))
	switch calls := s.budget.calls(); {
	case cpu > half:
		return hint + fmt.Sprintf(" But it had computed for %d ms before: look there first.", cpu.Milliseconds())
	case calls > 1:
		return hint + fmt.Sprintf(" It had made %d calls: run them side by side, or give each a time-out.", calls)
	case target == stateTarget:
		return hint + " Look for a loop that polls it."
	}
	return hint + " Check that it answers, or give the call a time-out."
}

func (s *session) computingHint(stack []Frame) string {
	const computing = "The handler was computing, not waiting. "
	switch {
	case len(stack) > 0:
		return computing + "Look for an unbounded loop" + at(stack) + "."
	case s.inv.Program.engine == EngineWasm:
		return computing + "Compiled Wasm cannot be interrupted, so its worker was killed and there is no stack. " +
			"Look for an unbounded loop after the last log line." + replayFindsIt
	}
	return computing + "It did not stop when told to, so its worker was killed and there is no stack. That suggests one long " +
		"built-in call: a regular expression that backtracks, a huge BigInt, RSA key or JSON text, or an array method on a huge length."
}

func (s *session) memoryHint(recursion bool, stack []Frame) string {
	switch wasm := s.inv.Program.engine == EngineWasm; {
	case recursion && len(stack) > 0:
		return "Look for recursion without a base case" + at(stack) + "."
	case recursion && wasm:
		return "An overflow in Wasm leaves no stack to show. Look for recursion without a base case." + replayFindsIt
	case recursion:
		return "The worker died inside a built-in call, so there is no stack. That suggests very deeply nested data " +
			"given to JSON.parse, JSON.stringify or flat, or recursion through a built-in."
	case len(stack) > 0 && wasm:
		return "Look for something that grows without bound" + at(stack) + ". " +
			"All of the guest's linear memory counts, and it never shrinks."
	case len(stack) > 0:
		return "Look for something that grows without bound" + at(stack) + ". Garbage is free: only what is still reachable counts."
	case wasm:
		return "The guest passed the cap where it could not be stopped, so there is no stack. " +
			"Look for a table or a call stack that grows without bound." + replayFindsIt
	}
	return "The worker had to be killed, so there is no stack. That suggests one huge allocation: " +
		"a string repeated or doubled, or an array or buffer with a huge length."
}

// history is what hints need to know of an invocation's calls.
type history struct {
	counts     map[string]int
	waitingFor string
	// overBudget counts the calls that were refused as too many.
	overBudget int
}

func (h *history) add(call *engine.Outgoing) {
	if h.counts == nil {
		h.counts = map[string]int{}
	}
	place := fmt.Sprintf("%.200s", call.URL)
	if u, err := url.Parse(call.URL); err == nil {
		place = fmt.Sprintf("%.200s", u.Host+u.EscapedPath()) // no credentials, and no query
	}
	what := fmt.Sprintf("%.20s %s", cmp.Or(call.Method, "GET"), cmp.Or(place, "/"))
	if call.Grant != "" {
		what += fmt.Sprintf(" through grant %.64q", call.Grant)
	}
	h.counts[what]++
}

func (h *history) hint(stack []Frame) string {
	commonest, total := "", 0
	for call, count := range h.counts {
		total += count
		if count > h.counts[commonest] || count == h.counts[commonest] && call < commonest {
			commonest = call
		}
	}
	switch repeats := h.counts[commonest]; {
	case repeats > 1:
		return fmt.Sprintf("%s was called %d times. Look for an unbounded loop or retry%s.", commonest, repeats, at(stack))
	case total > 1:
		return fmt.Sprintf("The handler made %d different calls, such as %s. Batch those%s, or spread them over invocations.",
			total, commonest, at(stack))
	}
	return "Redirect hops and nested invocations draw on the same budget. Look at the trace's outbound records."
}

// targetOf names whom a call waits for: a host and port, or else the grant.
func targetOf(call *engine.Outgoing) string {
	u, err := url.Parse(call.URL)
	if err != nil || u.Host == "" {
		return fmt.Sprintf("grant %.64q", call.Grant)
	}
	port := "80"
	if strings.EqualFold(u.Scheme, "https") {
		port = "443"
	}
	return net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), port))
}
