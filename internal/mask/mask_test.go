package mask_test

import (
	"encoding/base64"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/paddock-sandbox/paddock/internal/mask"
)

func TestCleanTextHasNoSecret(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		secrets := rapid.SliceOfN(rapid.StringMatching(`[ab/"]{1,9}`), 1, 3).Draw(t, "secrets")
		parts := rapid.SliceOf(rapid.OneOf(rapid.SampledFrom(secrets), rapid.String(), rapid.Just("\xff"))).Draw(t, "parts")
		most := rapid.IntRange(4, 200).Draw(t, "most")
		clean := mask.New(secrets...).Clean(strings.Join(parts, ""), most)
		assert.True(t, utf8.ValidString(clean))
		assert.LessOrEqual(t, len(clean), most)
		for _, secret := range secrets {
			assert.NotContains(t, clean, secret)
		}
	})
}

func TestASecretIsHiddenInItsUsualSpellings(t *testing.T) {
	m := mask.New(`pa ss/"word`, `pa ss/"word, longer`)
	for text, want := range map[string]string{
		`pa ss/\"word`:               "***",
		`pa ss/"word, longer`:        "***",
		"pa+ss%2F%22word":            "***",
		"/pa%20ss/%22word":           "/***",
		"cGEgc3MvIndvcmQ=":           "***=",
		"cut at pa ss… and at pa s…": "cut at ***… and at ***…",
		"pa… is too short to tell":   "pa… is too short to tell",
	} {
		assert.Equal(t, want, m.Hide(text))
		assert.Equal(t, want != text, m.Finds(text))
	}
}

func TestASecretIsHiddenAnywhereInBase64(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		secret := rapid.StringMatching(`[!-~]{8,40}`).Draw(t, "secret")
		before, after := rapid.StringMatching(`[a-z:]{0,5}`).Draw(t, "before"), rapid.StringMatching(`[a-z:]{0,5}`).Draw(t, "after")
		encoding := rapid.SampledFrom([]*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding}).Draw(t, "encoding")
		left := strings.ReplaceAll(mask.New(secret).Hide(encoding.EncodeToString([]byte(before+secret+after))), "*", "")
		require.LessOrEqual(t, len(left), encoding.EncodedLen(len(before))+encoding.EncodedLen(len(after))+2)
	})
}

func TestASecretIsHiddenInAHost(t *testing.T) {
	for _, c := range []struct{ secret, url, said, want string }{
		{"SeCrEt-Name", "https://secret-name.example.com/", "denied secret-name.example.com", "denied ***"},
		{"Front/Back", "https://front/Back", "https://front/Back: front:443", "https://***: ***:443"},
		{"Front?Back", "https://front/?Back", "denied front", "denied ***"},
		{"Bücherei", "https://xn--bcherei-n2a.example/", "denied xn--bcherei-n2a.example", "denied ***"},
		{"Bücherei", "https://Bücherei.example/", "denied xn--bcherei-n2a.example", "denied ***"},
		{"https://hooks.example/T1", "https://hooks.example/T1", "denied hooks.example", "denied ***"},
		{"unrelated", "https://example.com/", "denied example.com", "denied example.com"},
	} {
		assert.Equal(t, c.want, mask.New(c.secret).ForURL(c.url).Hide(c.said), c.secret)
	}
}
