package report

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf16"

	paddockv1 "github.com/paddock-sandbox/paddock/gen/paddock/v1"
)

// Sources finds the text of a file that a stack names. It may be nil.
type Sources func(file string) (text string, found bool)

const (
	shownFrames = 8
	aroundLines = 2
	lineWidth   = 110
)

// Problem prints a failure: its cause, the lines around it, its stack and its fix.
func (p *Printer) Problem(problem *paddockv1.Problem, sources Sources) {
	p.line(p.paint(red, problem.GetCode()), "  ", p.paint(bold, problem.GetDetail()))
	for _, field := range problem.GetErrors() {
		if !strings.Contains(problem.GetDetail(), field.GetError()) {
			p.line("  ", p.paint(plain, field.GetPath()+": "+field.GetError()))
		}
	}
	if stack := problem.GetStack(); len(stack) > 0 {
		p.line()
		// The tenant's own line says more than one inside a package.
		own := slices.IndexFunc(stack, func(f *paddockv1.StackFrame) bool { return !strings.Contains(f.GetFile(), "node_modules/") })
		p.excerpt(stack[max(own, 0)], sources)
		for _, frame := range stack[:min(len(stack), shownFrames)] {
			p.line("  ", p.paint(dim, "at "), p.paint(plain, describe(frame)))
		}
		if more := len(stack) - shownFrames; more > 0 {
			p.line("  ", p.paint(dim, fmt.Sprintf("and %d more", more)))
		}
	}
	if problem.GetHint() != "" {
		p.line()
		p.line(p.paint(green, "fix"), "     ", p.paint(plain, problem.GetHint()))
	}
}

func describe(frame *paddockv1.StackFrame) string {
	place := frame.GetFile()
	for _, n := range []uint32{frame.GetLine(), frame.GetColumn()} {
		if n > 0 {
			place += fmt.Sprintf(":%d", n)
		}
	}
	if frame.GetFunction() != "" {
		place = frame.GetFunction() + " (" + place + ")"
	}
	if frame.GetRepeats() > 0 {
		place += fmt.Sprintf(", %d times", frame.GetRepeats()+1)
	}
	return place
}

func (p *Printer) excerpt(frame *paddockv1.StackFrame, sources Sources) {
	if sources == nil {
		return
	}
	text, found := sources(frame.GetFile())
	lines, at := splitLines(text), int(frame.GetLine())
	if !found || at < 1 || at > len(lines) {
		return
	}
	// In a minified file the place may be far to the right.
	column := charactersBefore(lines[at-1], int(frame.GetColumn()))
	from := 0
	if column > lineWidth*3/4 {
		from = column - lineWidth/2
	}
	cut := func(line string, to int) string {
		runes := []rune(line)
		return strings.ReplaceAll(Safe(string(runes[min(from, len(runes)):min(to, len(runes))])), "\t", "  ")
	}
	for n := max(1, at-aroundLines); n <= min(len(lines), at+aroundLines); n++ {
		if n != at {
			p.line(p.paint(dim, fmt.Sprintf("  %4d | %s", n, cut(lines[n-1], from+lineWidth))))
			continue
		}
		p.line(p.paint(red, ">"), p.paint(bold, fmt.Sprintf(" %4d | %s", n, cut(lines[n-1], from+lineWidth))))
		if frame.GetColumn() > 0 {
			p.line(p.paint(dim, "       | "), strings.Repeat(" ", len([]rune(cut(lines[n-1], column)))), p.paint(red, "^"))
		}
	}
	p.line()
}

// splitLines ends a line wherever JavaScript does, since that is how a stack counts them.
func splitLines(text string) []string {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u2028", "\n", "\u2029", "\n").Replace(text)
	return strings.Split(strings.TrimRight(strings.TrimPrefix(text, "\ufeff"), "\n"), "\n")
}

// charactersBefore takes a stack's column, which counts UTF-16 units from 1.
func charactersBefore(line string, column int) int {
	units := utf16.Encode([]rune(line))
	return len(utf16.Decode(units[:min(max(column-1, 0), len(units))]))
}
