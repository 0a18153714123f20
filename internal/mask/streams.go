package mask

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// token matches those that Paddock makes.
var token = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`pdk_[\w-]{20,}`) })

// HideWithTokens is [Masker.Hide] that also hides Paddock's own tokens.
func (m *Masker) HideWithTokens(text string) string {
	return token().ReplaceAllString(m.Hide(text), hidden)
}

// Blot overwrites the secrets and tokens in a stream with asterisks, also where they span its chunks or are cut
// short by its end. Each chunk keeps its length, so that a length which the stream states stays true.
func (m *Masker) Blot(chunks [][]byte) {
	whole := string(slices.Concat(chunks...))
	if m != nil {
		m.once.Do(m.build)
		whole = m.replacerOf(blotOf).Replace(whole)
		cut := m.cutSecretAt(whole, leastDerivedBytes)
		whole = whole[:cut] + blotOf(whole[cut:])
	}
	whole = token().ReplaceAllStringFunc(whole, blotOf)
	for _, chunk := range chunks {
		whole = whole[copy(chunk, whole):]
	}
}

func blotOf(secret string) string { return strings.Repeat("*", len(secret)) }
