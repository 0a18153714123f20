// Package mask hides secrets in text. It stops accidents, not a handler that means to leak, and
// knows nothing of where the text is going.
package mask

import (
	"slices"
	"strings"
	"sync"
)

const (
	hidden  = "***"
	cutMark = "…"
	// tellingBytes is the shortest part of a secret that is worth hiding.
	tellingBytes = 4
)

// Masker hides some secrets in their usual spellings. It is safe for concurrent use, and costs
// nothing until it is first used. A nil Masker has no secrets.
type Masker struct {
	secrets []string

	once sync.Once
	// spellings is sorted.
	spellings []string
	longest   int
	replacer  *strings.Replacer
}

// New returns a masker of secrets. It keeps the slice.
func New(secrets ...string) *Masker {
	if len(secrets) == 0 {
		return nil
	}
	return &Masker{secrets: secrets}
}

// Secrets lists what the masker hides. The slice is the masker's own.
func (m *Masker) Secrets() []string {
	if m == nil {
		return nil
	}
	return m.secrets
}

// With returns a masker that hides more secrets besides.
func (m *Masker) With(more ...string) *Masker {
	all := slices.Clip(m.Secrets())
	for _, secret := range more {
		if !slices.Contains(all, secret) {
			all = append(all, secret)
		}
	}
	if len(all) == len(m.Secrets()) {
		return m
	}
	return New(all...)
}

func (m *Masker) build() {
	m.spellings = spellingsOf(m.secrets)
	for _, spelling := range m.spellings {
		m.longest = max(m.longest, len(spelling))
	}
	m.replacer = m.replacerOf(func(string) string { return hidden })
}

func (m *Masker) replacerOf(standIn func(spelling string) string) *strings.Replacer {
	// A replacer prefers its earlier pairs. In reverse order, a spelling comes before any shorter one
	// that it starts with, which would leave its end showing.
	pairs := make([]string, 0, 2*len(m.spellings))
	for _, spelling := range slices.Backward(m.spellings) {
		pairs = append(pairs, spelling, standIn(spelling))
	}
	return strings.NewReplacer(pairs...)
}

// Hide replaces each secret in text with asterisks, and also the start of one that an ellipsis cuts short.
func (m *Masker) Hide(text string) string {
	if m == nil {
		return text
	}
	m.once.Do(m.build)
	text = m.replacer.Replace(text)
	if !strings.Contains(text, cutMark) {
		return text
	}
	pieces := strings.Split(text, cutMark)
	for i, piece := range pieces[:len(pieces)-1] {
		pieces[i] = m.hideCutEnd(piece)
	}
	return strings.Join(pieces, cutMark)
}

// hideCutEnd hides the longest end of text with which a secret starts.
func (m *Masker) hideCutEnd(text string) string {
	if start := m.cutSecretAt(text, tellingBytes); start < len(text) {
		return text[:start] + hidden
	}
	return text
}

// cutSecretAt gives where that end begins, if it has at least least bytes, and else the length of text.
func (m *Masker) cutSecretAt(text string, least int) int {
	for start := max(len(text)-m.longest, 0); start <= len(text)-least; start++ {
		end := text[start:]
		next, _ := slices.BinarySearch(m.spellings, end)
		if next < len(m.spellings) && strings.HasPrefix(m.spellings[next], end) {
			return start
		}
	}
	return len(text)
}

// Finds says whether text holds a secret.
func (m *Masker) Finds(text string) bool { return m.Hide(text) != text }

// Clean hides the secrets in text, and makes it valid UTF-8 of at most most bytes.
func (m *Masker) Clean(text string, most int) string { return Cut(m.Hide(text), most) }

// Cut returns valid UTF-8 of at most most bytes. It ends in an ellipsis if text was longer, by which
// [Masker.Hide] knows to look for the start of a secret.
func Cut(text string, most int) string {
	text = strings.ToValidUTF8(text, "\uFFFD")
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:max(0, most-len(cutMark))], "") + cutMark
}
