package diagnose

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
	"github.com/dop251/goja"

	"github.com/paddock-sandbox/paddock/sandbox/internal/engine"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/script"
)

const (
	// maxReads bounds what is kept of a handler that reads ever new names.
	maxReads    = 64
	listedNames = 20
)

// Holder is one of the objects in which Paddock gives a handler things by name.
type Holder struct {
	// Label is how code spells it, such as "ctx.secrets".
	Label string
	Kind  HolderKind
	// Names gives those that it has.
	Names func() []string
	// Elsewhere may say where else a name is to be found.
	Elsewhere func(name string) string
}

// HolderKind says how a Holder's names come about.
type HolderKind uint8

// The kinds of holder.
const (
	// Settings and Secrets are named by the mount, Headers by a caller or a server, and Members by Paddock.
	Settings HolderKind = iota
	Secrets
	Headers
	Members
)

// reads has the names that a handler has looked for.
type reads struct {
	found  []string
	missed []miss
}

type miss struct {
	holder *Holder
	name   string
	stack  []goja.StackFrame
}

// NoteFound is told of a name that was read, and was there.
func (w *Witness) NoteFound(name string) {
	if len(w.reads.found) < maxReads && !slices.Contains(w.reads.found, name) {
		w.reads.found = append(w.reads.found, name)
	}
}

// NoteMissed is told of a name that was read, and was not there.
func (w *Witness) NoteMissed(holder *Holder, name string) {
	// The language and libraries ask any object for these.
	isProbe := name == "then" || name == "toJSON" || name == "length" || name == "job" || strings.HasPrefix(name, "$$")
	isKnown := slices.ContainsFunc(w.reads.missed, func(m miss) bool { return m.name == name && m.holder.Label == holder.Label })
	if !isProbe && !isKnown && len(w.reads.missed) < maxReads {
		w.reads.missed = append(w.reads.missed, miss{holder, name, w.realm.VM.Stack(2)})
	}
}

// MissedName words the latest of the tenant's own reads of a name that is surely wrong. Failing that, it takes the
// latest for whose kind of holder suspects is true. It gives "" if there is none.
func (w *Witness) MissedName(suspects func(HolderKind) bool) (text string, isSure bool) {
	for _, m := range slices.Backward(w.reads.missed) {
		fix, isSuspect := w.fixFor(m), text == "" && suspects(m.holder.Kind)
		if fix == "" && !isSuspect {
			continue
		}
		frames := script.Frames(m.stack)
		if len(frames) == 0 || !frames[0].IsOwn() {
			continue
		}
		text = fmt.Sprintf("The handler read %.100q from %s%s, which is not there. ", m.name, m.holder.Label, engine.At(frames))
		if fix != "" {
			return text + fix, true
		}
		text += inventory(m.holder)
	}
	return text, false
}

func inventory(holder *Holder) string {
	names := slices.Sorted(slices.Values(holder.Names()))
	switch {
	case len(names) == 0 && holder.Kind == Secrets:
		return "The mount has no secrets: hand it one with --secret KEY=NAME."
	case len(names) == 0 && holder.Kind == Settings:
		return "It is empty: give the mount settings with --config KEY=VALUE, or secrets with --secret KEY=NAME."
	case len(names) == 0:
		return "It is empty."
	case len(names) > listedNames:
		names = append(names[:listedNames], "and more")
	}
	return "It has: " + strings.Join(names, ", ") + "."
}

// fixFor gives "" for a name that correct code may well ask for, as it does for an optional setting.
func (w *Witness) fixFor(m miss) string {
	// Code that tries one name and then another has thought of this.
	if slices.ContainsFunc(w.reads.found, func(found string) bool { return isNear(m.name, found, m.holder.Kind) }) {
		return ""
	}
	if m.holder.Elsewhere != nil {
		if fix := m.holder.Elsewhere(m.name); fix != "" {
			return fix
		}
	}
	for _, name := range m.holder.Names() {
		if isNear(m.name, name, m.holder.Kind) && m.holder.Kind == Headers {
			return fmt.Sprintf("Names of headers are in lower case: write %q.", name)
		}
		if isNear(m.name, name, m.holder.Kind) {
			return fmt.Sprintf("Did you mean %q? %s", name, inventory(m.holder))
		}
	}
	return ""
}

// isNear says whether one name is a slip for the other. Names that differ in their digits are taken for a series.
func isNear(read, there string, kind HolderKind) bool {
	const shortestWithTypo, longest = 5, 100
	if len(read) > longest || len(there) > longest {
		return false
	}
	a, b := keepOnly(strings.ToLower(read), isAlphanumeric), keepOnly(strings.ToLower(there), isAlphanumeric)
	if a == b {
		return true
	}
	if kind == Headers || min(len(a), len(b)) < shortestWithTypo || keepOnly(a, unicode.IsDigit) != keepOnly(b, unicode.IsDigit) {
		return false
	}
	// Two letters that have changed places count as two.
	isSwap := slices.Equal(slices.Sorted(slices.Values([]rune(a))), slices.Sorted(slices.Values([]rune(b))))
	distance := levenshtein.ComputeDistance(a, b)
	return distance == 1 || distance == 2 && isSwap
}

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func keepOnly(text string, wanted func(rune) bool) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return !wanted(r) }), "")
}
