package mask

import (
	"bytes"
	"regexp"
	"slices"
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
	original := slices.Concat(chunks...)
	whole := bytes.Clone(original)
	blot := func(start, end int) { copy(whole[start:], bytes.Repeat([]byte{hidden[0]}, end-start)) }
	for _, match := range token().FindAllIndex(original, -1) {
		blot(match[0], match[1])
	}
	for _, spelling := range m.allSpellings() {
		wanted := []byte(spelling)
		for from := 0; ; {
			found := bytes.Index(original[from:], wanted)
			if found < 0 {
				break
			}
			from += found + len(wanted)
			blot(from-len(wanted), from)
		}
		for size := min(len(wanted)-1, len(original)); size >= leastDerivedBytes; size-- {
			if bytes.HasSuffix(original, wanted[:size]) {
				blot(len(original)-size, len(original))
			}
		}
	}
	for _, chunk := range chunks {
		whole = whole[copy(chunk, whole):]
	}
}

func (m *Masker) allSpellings() []string {
	if m == nil {
		return nil
	}
	m.once.Do(m.build)
	return m.spellings
}
