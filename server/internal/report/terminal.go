// Package report prints failures, traces and log records for people. All text in them may be a
// tenant's, so it is shown and never obeyed. It makes no calls.
package report

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/term"
)

// Printer writes to a terminal, in colour, or to anything else, without.
type Printer struct {
	out    io.Writer
	colour bool
}

// To returns a printer on out.
func To(out io.Writer) *Printer {
	return &Printer{out: out, colour: IsTerminal(out) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"}
}

// IsTerminal reports whether a person is likely to be at the other end of stream.
func IsTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

type style string

const (
	plain  style = ""
	bold   style = "1"
	dim    style = "2"
	red    style = "1;31"
	green  style = "32"
	yellow style = "33"
)

// paint makes text safe and gives it a style.
func (p *Printer) paint(s style, text string) string {
	text = Safe(text)
	if !p.colour || s == plain || text == "" {
		return text
	}
	return "\x1b[" + string(s) + "m" + text + "\x1b[0m"
}

// line prints parts that are painted already. Further lines of the text are indented, so that
// none of them can pass for a line of ours.
func (p *Printer) line(parts ...string) {
	fmt.Fprintln(p.out, strings.ReplaceAll(strings.TrimRight(strings.Join(parts, ""), " \n"), "\n", "\n        | "))
}

// Safe spells out control characters, but for newline and tab, and those that reorder text.
func Safe(text string) string {
	var safe strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		invalid := r == utf8.RuneError && size == 1
		if invalid || r != '\n' && r != '\t' && unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			safe.WriteString(strings.Trim(strconv.QuoteToASCII(text[:size]), `"`))
		} else {
			safe.WriteString(text[:size])
		}
		text = text[size:]
	}
	return safe.String()
}

// Bytes words a size.
func Bytes(n float64) string {
	for _, unit := range []string{"B", "KiB", "MiB"} {
		if n < 1024 {
			return short(n) + " " + unit
		}
		n /= 1024
	}
	return short(n) + " GiB"
}

func millis(ms float64) string {
	if ms >= 1000 {
		return short(ms/1000) + " s"
	}
	return short(ms) + " ms"
}

func short(n float64) string { return strings.TrimSuffix(fmt.Sprintf("%.1f", n), ".0") }
