package sandbox

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"
)

func TestCleanTextHasNoSecret(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		secrets := rapid.SliceOfN(rapid.StringMatching(`[ab/"]{1,9}`), 1, 3).Draw(t, "secrets")
		parts := rapid.SliceOf(rapid.OneOf(rapid.SampledFrom(secrets), rapid.String(), rapid.Just("\xff"))).Draw(t, "parts")
		most := rapid.IntRange(4, 200).Draw(t, "most")
		clean := (&masker{others: secrets}).clean(strings.Join(parts, ""), most)
		assert.True(t, utf8.ValidString(clean))
		assert.LessOrEqual(t, len(clean), most)
		for _, secret := range secrets {
			assert.NotContains(t, clean, secret)
		}
	})
}

func TestASecretIsMaskedInItsUsualForms(t *testing.T) {
	m := &masker{others: []string{`pa ss/"word`}}
	assert.Equal(t, "*** *** ***= cut at ***…", m.clean(`pa ss/\"word pa+ss%2F%22word cGEgc3MvIndvcmQ= cut at pa ss…`, 100))
}
