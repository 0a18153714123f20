package ecmascript

import (
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/dlclark/regexp2/v2"
	"github.com/dop251/goja"

	"github.com/paddock-sandbox/paddock/sandbox/internal/js/vm"
)

// matcher finds where the groups of a match are, which goja knows but does not tell.
type matcher struct {
	pattern *regexp2.Regexp
	unicode bool

	// input is kept with its characters and their offsets, since a global search asks about it many times.
	input      goja.String
	characters []rune
	offsets    []int
}

func newMatcher(a vm.Args) any {
	options, flags := regexp2.ECMAScript, a.String(1)
	for flag, option := range map[rune]regexp2.RegexOptions{
		'i': regexp2.IgnoreCase, 'm': regexp2.Multiline, 's': regexp2.Singleline, 'u': regexp2.Unicode,
	} {
		if strings.ContainsRune(flags, flag) {
			options |= option
		}
	}
	pattern, err := regexp2.Compile(a.String(0), options)
	if err != nil {
		return err
	}
	return a.VM.NewHandle(&matcher{pattern: pattern, unicode: options&regexp2.Unicode != 0})
}

func (m *matcher) read(input goja.String) {
	if m.input != nil && m.input.SameAs(input) {
		return
	}
	m.input, m.characters, m.offsets = input, nil, nil
	for i := 0; i < input.Length(); i++ {
		m.offsets = append(m.offsets, i)
		character := rune(input.CharAt(i))
		if m.unicode && i+1 < input.Length() {
			if pair := utf16.DecodeRune(character, rune(input.CharAt(i+1))); pair != utf8.RuneError {
				character, i = pair, i+1
			}
		}
		m.characters = append(m.characters, character)
	}
	m.offsets = append(m.offsets, input.Length())
}

func matchIndices(a vm.Args) any {
	m := vm.Handle[*matcher](a.VM, a.Argument(0))
	m.read(a.Argument(1).ToString().(goja.String))
	start, _ := slices.BinarySearch(m.offsets, a.Int(2))
	groups := []any{}
	err := m.pattern.FindRunesMatches(m.characters, start, func(match regexp2.MatchView) bool {
		for i := range match.GroupCount() {
			group := []any{m.pattern.GroupNameFromNumber(i), nil}
			if from, length, matched := match.GroupRange(i); matched {
				group[1] = []any{m.offsets[from], m.offsets[from+length]}
			}
			groups = append(groups, group)
		}
		return false
	})
	return vm.Result(groups, err)
}
