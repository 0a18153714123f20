package worker

import (
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/paddock-sandbox/paddock/sandbox/internal/engine"
)

// guard turns an engine's panic into an error.
func guard(work func() error) (err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("engine panic: %v\n%s", r, debug.Stack())
		}
	}()
	return work()
}

// faultOf gives an engine's error the size and shape that the wire allows.
func faultOf(err error) *engine.Fault {
	if err == nil {
		return nil
	}
	fault, ok := errors.AsType[*engine.Fault](err)
	if !ok {
		fault = &engine.Fault{Kind: engine.FaultInternal, Text: err.Error()}
	}
	fault.Text, fault.Hint = cut(fault.Text, engine.MaxLineBytes), cut(fault.Hint, engine.MaxLineBytes)
	fault.Site, fault.Stack = cut(fault.Site, 1<<10), forWire(fault.Stack)
	return fault
}

func forWire(stack []engine.Place) []engine.Place {
	stack = fold(stack)
	for i := range stack {
		frame := &stack[i]
		frame.Function, frame.File = cut(frame.Function, 1<<10), cut(frame.File, 1<<10)
	}
	return stack
}

func cut(text string, most int) string {
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most-len("…")], "") + "…"
}

// longestCycle is the most functions that may call each other in a ring and still be folded.
const longestCycle = 12

// fold keeps one round of each recursion, so that the frames that led into it are not cut off.
func fold(stack []engine.Place) []engine.Place {
	var folded []engine.Place
	for len(stack) > 0 && len(folded) < engine.MaxFrames {
		period, rounds := cycleAt(stack)
		for _, frame := range stack[:period] {
			frame.Repeats += rounds - 1
			folded = append(folded, frame)
		}
		stack = stack[period*rounds:]
	}
	folded = folded[:min(len(folded), engine.MaxFrames)]
	// However deep a package's calls go, the tenant's line that led there is kept.
	if own := slices.IndexFunc(stack, engine.Place.IsOwn); own >= 0 && !slices.ContainsFunc(folded, engine.Place.IsOwn) {
		folded[len(folded)-1] = stack[own]
	}
	return folded
}

// cycleAt finds the run of frames that repeats over the longest start of stack.
func cycleAt(stack []engine.Place) (period, rounds int) {
	period, rounds = 1, 1
	for p := 1; p <= longestCycle; p++ {
		n := 1
		for (n+1)*p <= len(stack) && slices.Equal(stack[:p], stack[n*p:(n+1)*p]) {
			n++
		}
		if n > 1 && p*n > period*rounds {
			period, rounds = p, n
		}
	}
	return period, rounds
}
