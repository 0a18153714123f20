package url

import (
	"net/url"
	"testing"

	whatwg "github.com/nlnwa/whatwg-url/url"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestPlainURLsAreSplitAsTheParserWould(t *testing.T) {
	require.NotNil(t, splitPlainURL("http://127.0.0.1:7421/a/b?c=%20"))
	pick := func(t *rapid.T, label string, pattern string) string {
		return rapid.StringMatching(pattern).Draw(t, label)
	}
	rapid.Check(t, func(t *rapid.T) {
		for range 20 {
			href := pick(t, "scheme", `https?://`) +
				pick(t, "host", `((a|z9|xn--|0x|1|01|255|-|A|)\.){0,3}(a|z-|1|0x1|256|)`) +
				pick(t, "port", `(:(0|080|80|443|81|65536|\+1|))?`) +
				pick(t, "path", `(/(a|\.|\.\.|%2e|a\.|[ -~]|)){0,3}`) +
				pick(t, "query", `(\?[ -~]{0,3})?`)
			if parts := splitPlainURL(href); parts != nil {
				require.Equal(t, urlParts(whatwg.Parse(href)), parts)
			}
		}
	})
}

func TestQueriesSurviveEscaping(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.String().Draw(t, "text")
		require.Equal(t, text, unescapeForm(url.QueryEscape(text)))
	})
}
