package urlpath

import (
	"net/url"
	"path"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestNormalize(t *testing.T) {
	for sent, want := range map[string]string{
		"": "/", "a": "/a", "/a/": "/a/", "//a///b": "/a/b", "/a/./b/../c": "/a/c", "/../a": "/a", "/a/..": "/",
		"/%61/%2e%2E/b": "/b", "/a%2fb": "/a%2Fb", "/é": "/%C3%A9", `/a\b`: "/a%5Cb", "/100%": "/100%25", "/.well-known": "/.well-known",
	} {
		assert.Equal(t, want, Normalize(sent), sent)
	}
}

func anyPath(t *rapid.T) string {
	pieces := []string{"/", "/", ".", "..", "a", "%2e", "%2E", "%2f", "%5c", "%25", "%", "2e", `\`, "é", " "}
	return strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 10).Draw(t, "path"), "")
}

func TestANormalPathStaysAsItIs(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		normal := Normalize(anyPath(t))
		require.Equal(t, normal, Normalize(normal))
		parsed, err := url.ParseRequestURI(normal)
		require.NoError(t, err)
		require.Equal(t, normal, parsed.EscapedPath())
	})
}

func TestNothingBelowABaseDecodesToAbove(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		if joined, ok := Below("/stock", anyPath(t)); ok {
			decoded, err := url.PathUnescape(joined)
			require.NoError(t, err)
			require.Regexp(t, "^/stock(/|$)", path.Clean(strings.ReplaceAll(decoded, `\`, "/")))
		}
	})
}

func TestBelow(t *testing.T) {
	for sent, want := range map[string]string{"": "/s", "/": "/s", "a": "/s/a", "/a/../b": "/s/b", "/a%2Fb": "/s/a%2Fb"} {
		joined, ok := Below("/s", sent)
		assert.True(t, ok, sent)
		assert.Equal(t, want, joined)
	}
	for _, sent := range []string{"..", "/../s/a", "/%2e%2e", "/..%2fa", `/..\a`, "/%252e%252e/a", "/a%2Fb/../..%2F"} {
		_, ok := Below("/s", sent)
		assert.False(t, ok, sent)
	}
}

func TestLongestMatchesWholeSegments(t *testing.T) {
	routes := map[string]string{"/": "root", "/a": "a", "/a/b": "b"}
	for sent, want := range map[string]string{
		"/": "root", "/ab": "root", "/a/": "a", "/a/bc": "a", "/a/b/c": "b", "/a" + strings.Repeat("/x", 30000): "a",
	} {
		found, _ := Longest(routes, sent)
		assert.Equal(t, want, found)
	}
}
