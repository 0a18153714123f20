package egress

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestAURLIsReadAsTheStandardSays(t *testing.T) {
	for text, want := range map[string]string{
		`https://a.example\@b.example/`: "https://a.example/@b.example/",
		"HTTP://u:p@Bücher.example:80":  "http://xn--bcher-kva.example/",
		"http://0x7f.1/a/%2e%2e/b?#c":   "http://127.0.0.1/b?",
		"http://[0:0::1]:81/é ?é '":     "http://[::1]:81/%C3%A9%20?%C3%A9%20%27",
	} {
		u, err := ParseURL(text)
		require.NoError(t, err, text)
		assert.Equal(t, want, u.String())
	}
	for _, text := range []string{
		"", "/path", "ftp://a.example/", "http://", "http://a:0/",
		"http://a" + strings.Repeat("/", 513),
	} {
		_, err := ParseURL(text)
		assert.Error(t, err, text)
	}
}

func TestAnAuthorityIsBoundedHoweverItIsWritten(t *testing.T) {
	base, err := ParseURL("http://a.example/")
	require.NoError(t, err)
	long := strings.Repeat("x", maxAuthorityBytes)
	for _, start := range []string{"http://", "https:", " HT\ttP:\\/\n/", "//", `/\`, "/\t/"} {
		_, err := base.Resolve(start + long + "@b.example/")
		assert.ErrorIs(t, err, errAuthority, start)
	}
	for _, start := range []string{"", "/", "?", "//b.example/", "http://b.example?"} {
		_, err := base.Resolve(start + long + "@b.example/")
		assert.NoError(t, err, start)
	}
}

func TestWhatIsCheckedIsWhatIsSent(t *testing.T) {
	pieces := strings.Fields(`/ // \ @ : :81 ? # % %2F %2e . .. | [ ] [::1] a.example B 0x7f é ß %41 {`)
	rapid.Check(t, func(t *rapid.T) {
		draw := func(name string) string {
			return strings.Join(rapid.SliceOfN(rapid.OneOf(rapid.SampledFrom(pieces), rapid.StringN(0, 2, -1)), 0, 8).Draw(t, name), "")
		}
		u, err := ParseURL("http://" + rapid.SampledFrom([]string{"", "a.example", "a.example/"}).Draw(t, "start") + draw("url"))
		if err == nil && rapid.Bool().Draw(t, "redirected") {
			u, err = u.Resolve(draw("location"))
		}
		if err != nil {
			return
		}
		sent := u.ForRequest()
		dialled, err := hostOf(sent.Hostname(), sent.Port())
		require.NoError(t, err)
		require.Equal(t, u.Host().Entry(), dialled.Entry())
		origin := sent.Scheme + "://" + sent.Host
		require.Equal(t, u.String(), origin+strings.TrimPrefix(sent.RequestURI(), origin))
		require.Regexp(t, `^[!-~]+$`, u.String())
	})
}
