package fetch

import (
	"testing"

	"github.com/dop251/goja"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/paddock-sandbox/paddock/sandbox/internal/js/vm"
)

func jsonText(t *rapid.T, depth int) string {
	space := rapid.StringMatching(`[ \n]?`)
	quoted := rapid.StringMatching(`"(a|é|😀|,|\]|1|__proto__|\\["\\/n]|\\u00e9|\\ud83d\\ude00){0,3}"`)
	kind := rapid.IntRange(0, min(3, 1+depth)).Draw(t, "kind")
	switch kind {
	case 0:
		return rapid.StringMatching(`true|false|null|-?(0|[1-9]\d{0,20})(\.\d)?([eE][+-]?\d{1,3})?`).Draw(t, "scalar")
	case 1:
		return quoted.Draw(t, "string")
	}
	brackets, members := []string{"[]", "{}"}[kind-2], ""
	for i := range rapid.IntRange(0, 3).Draw(t, "size") {
		if i > 0 {
			members += ","
		}
		if brackets == "{}" {
			members += quoted.Draw(t, "key") + space.Draw(t, "space") + ":"
		}
		members += space.Draw(t, "space") + jsonText(t, depth-1) + space.Draw(t, "space")
	}
	return brackets[:1] + members + brackets[1:]
}

func TestParseDataAgreesWithJSONParse(t *testing.T) {
	v := vm.New()
	compare, err := v.RunString(`(value, text) => [value, JSON.parse(text)]
		.map((x) => JSON.stringify(x, (_, n) => typeof n == "number" ? [n, 1 / n].join() : n))`)
	require.NoError(t, err)
	rapid.Check(t, func(t *rapid.T) {
		text := jsonText(t, 3)
		value, err := ParseData(v, text)
		require.NoError(t, err)
		shown := v.Strings(v.Call(compare, goja.Undefined(), value, v.ToValue(text)))
		require.Equal(t, shown[1], shown[0])

		if cut := text[:len(text)-1]; text[0] == '[' || text[0] == '{' {
			_, err = ParseData(v, cut)
			require.Error(t, err)
		}
	})
}
