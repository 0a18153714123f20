package sandbox

import (
	"slices"
	"strings"

	"github.com/paddock-sandbox/paddock/sandbox/internal/engine"
	"github.com/paddock-sandbox/paddock/sandbox/internal/wire"
)

// maxWarnings bounds the kinds of warning that a worker may give for one invocation.
const maxWarnings = 16

func (s *session) warn(m *wire.Warn) {
	kind := s.masker.clean(m.Kind, 64)
	isRepeated := slices.ContainsFunc(s.warnings, func(w Warning) bool { return w.Kind == kind })
	if !isRepeated && len(s.warnings) < maxWarnings {
		s.warnings = append(s.warnings, Warning{Kind: kind, Text: s.masker.clean(m.Text, maxHintBytes)})
	}
}

// allWarnings adds to the worker's that of a refusal which the handler caught, and whose hint would else be lost.
func (s *session) allWarnings(end *ending) []Warning {
	if s.refused == nil || s.calls == nil {
		return s.warnings
	}
	refusal, fault := s.calls.refusals.byID[s.refused.Refusal], end.fault()
	if refusal == nil || refusal.Blame == BlameCaller || fault != nil && fault.Kind == engine.FaultRefused {
		return s.warnings
	}
	stack := stackOf(s.refused.Stack, &s.masker)
	f := s.uncaught(*refusal, stack)
	text := "The handler caught a refusal" + at(stack) + ": " + f.Error() + ". " + f.Hint
	return append(s.warnings, Warning{Kind: "caught_refusal", Text: s.masker.clean(strings.TrimSpace(text), maxHintBytes)})
}
