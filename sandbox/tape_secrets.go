package sandbox

import (
	"github.com/paddock-sandbox/paddock/internal/mask"
)

// Hide takes secrets, and Paddock's tokens, out of a tape that has just been recorded, and readies it for JSON.
// Call it once.
func (t *Tape) Hide(secrets []string) {
	masker := mask.New(secrets...)
	hide := masker.HideWithTokens
	// What is asked again and again, as reads of a socket are, is taken for one stream.
	streams := map[question][]*tapedAnswer{}
	for _, e := range t.content.Exchanges {
		e.Question = e.Question.cleaned(hide)
		for _, a := range e.Answers {
			a.eachText(func(text *string) { *text = hide(*text) })
			if a.Reply != nil {
				a.Reply.spellHeader()
			}
			if len(a.Data) > 0 {
				streams[e.Question] = append(streams[e.Question], a)
			}
		}
	}
	for _, answers := range streams {
		chunks := make([][]byte, len(answers))
		for i, a := range answers {
			chunks[i] = a.Data
		}
		masker.Blot(chunks)
	}
}
