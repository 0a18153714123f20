package diagnose

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/paddock-sandbox/paddock/internal/mask"
)

// Reply is the latest of which a handler has read some body.
type Reply struct {
	URL, MediaType string
	Status         int
	// Start has the first bytes of the body.
	Start string
}

// ReplyStartBytes is how much of a body a hint can use.
const ReplyStartBytes = 400

// NoteReply is told of each reply as its body begins to be read.
func (w *Witness) NoteReply(reply Reply) { w.reply = reply }

// replyHint tells of a reply that was not what code which then threw e would have expected, or gives "".
func (w *Witness) replyHint(e exception) string {
	r := w.reply
	isJSON := strings.HasSuffix(r.MediaType, "json")
	isSurprise := r.Status >= 400 || e.name == "SyntaxError" || e.name == "TypeError" && (r.MediaType == "text/html" || r.Start == "")
	if r.Status == 0 || !isSurprise || e.name != "SyntaxError" && e.name != "TypeError" {
		return ""
	}
	// The query may have keys, and what comes before an @ a password.
	address, _, _ := strings.Cut(r.URL, "?")
	address = address[strings.LastIndexByte(address, '@')+1:]
	body := "with no body"
	if r.Start != "" {
		body = "and began `" + mask.Cut(strings.Join(strings.Fields(r.Start), " "), 160) + "`"
	}
	hint := fmt.Sprintf("The last reply that the handler read, from %s, was a %d of %s, %s. ",
		mask.Cut(address, 200), r.Status, cmp.Or(r.MediaType, "no stated type"), body)
	if isJSON || r.Status >= 400 {
		return hint + "Check a reply's status before you use its body."
	}
	return hint + "Check the URL, and a reply's type before you take it for JSON."
}
