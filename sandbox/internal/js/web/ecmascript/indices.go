package ecmascript

import (
	"strings"

	"github.com/dlclark/regexp2/v2"
	"github.com/dop251/goja"

	"github.com/paddock-sandbox/paddock/sandbox/internal/js/realm"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/vm"
)

// matcher finds where the groups of a match are, which goja knows but does not tell.
type matcher struct {
	pattern *regexp2.Regexp
	unicode bool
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

func matchIndices(a vm.Args) any {
	m := vm.Handle[*matcher](a.VM, a.Argument(0))
	text := scannerOf(realm.Of(a.VM)).subjectOf(a.Argument(1).ToString().(goja.String), m.unicode)
	spans, err := text.find(m.pattern, a.Int(2))
	groups := []any{}
	for i, span := range spans {
		group := []any{m.pattern.GroupNameFromNumber(i), nil}
		if span[0] >= 0 {
			group[1] = []any{span[0], span[1]}
		}
		groups = append(groups, group)
	}
	return vm.Result(groups, err)
}
