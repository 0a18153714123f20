package ecmascript

import (
	"strings"
	"testing"

	"github.com/dop251/goja"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/paddock-sandbox/paddock/sandbox/internal/js/realm"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/vm"
)

// agree calls a function in goja as it is, and with a mend.
func agree(t *rapid.T, mend func(*realm.Realm), function string, args ...any) {
	var results []string
	for _, mended := range []bool{false, true} {
		v := vm.New()
		if mended {
			mend(realm.New(v, realm.NewLibrary("")))
		}
		results = append(results, v.Call(vm.Must(v.RunString(function)), goja.Undefined(), v.Value(args)).String())
	}
	require.Equal(t, results[0], results[1])
}

func TestLongTextsMatchAsGojaMatchesThem(t *testing.T) {
	atom := rapid.SampledFrom([]string{
		"a", "é", "😀", ".", `\w+`, `\b`, "^", "$", "(a)?", "(b|(é))+", "(?:(a)|(b))*", "(?<=a)", "(?!b)", `(.)\1`, "|", "",
	})
	rapid.Check(t, func(t *rapid.T) {
		pattern := strings.Join(rapid.SliceOfN(atom, 1, 3).Draw(t, "atoms"), "")
		pattern += rapid.SampledFrom([]string{"", "(?<n>b)?"}).Draw(t, "name")
		flags := rapid.StringMatching(`(g|y|gy)i?m?u?`).Draw(t, "flags")
		piece := rapid.StringMatching(`(a|b|A|é|😀| |\n){1,8}`).Draw(t, "piece")
		agree(t, mendExec, `([source, flags, piece, from]) => {
			const pattern = new RegExp(source, flags), text = piece + piece.repeat(256), seen = [];
			pattern.lastIndex = from;
			for (let i = 0; i < 4; i++) {
				const match = pattern.exec(text);
				seen.push(match, match?.index, match?.groups, match?.input === text, pattern.lastIndex, pattern.test(text));
			}
			return JSON.stringify(seen);
		}`, pattern, flags, piece, rapid.IntRange(-1, 300).Draw(t, "from"))
	})
}

func TestShiftLeavesArraysAsGojaLeavesThem(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		steps := rapid.SliceOfN(rapid.SampledFrom([]string{
			"a.shift()", "a.shift()", "a.push(i)", "a.pop()", "a.unshift(i)", "delete a[1]", "a.length = 2", "a[9] = i", "a.splice(1, 1)",
			"a.includes(undefined)", "a.reverse().length", "Object.freeze(a).length",
		}), 1, 20).Draw(t, "steps")
		agree(t, mendShift, `(steps) => {
			const a = [1, 2, 3, 4, 5];
			return JSON.stringify(steps.map((step, i) => {
				try { return [eval(step), Object.entries(a), a.length] } catch (error) { return error.name }
			}));
		}`, anys(steps)...)
	})
}

func anys(texts []string) (values []any) {
	for _, text := range texts {
		values = append(values, text)
	}
	return values
}

func TestATextIsDecodedOnceForAllItsMatches(t *testing.T) {
	v := vm.New()
	r := realm.New(v, realm.NewLibrary(""))
	mendExec(r)
	vm.Must(v.RunString(`var text = "é ".repeat(200) + "word", word = /\w+/y, other = /[^\w]/y; other.exec(text)`))
	decoded := scannerOf(r).recent
	require.NotNil(t, decoded[0])
	vm.Must(v.RunString(`word.test(text); other.exec(text); [...text.matchAll(/é/g)]`))
	require.Equal(t, decoded, scannerOf(r).recent)
	r.EndInvocation()
	require.Nil(t, scannerOf(r).recent[0])
}
