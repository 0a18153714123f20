package intl

import (
	"unicode/utf16"

	"github.com/rivo/uniseg"

	"github.com/paddock-sandbox/paddock/sandbox/internal/js/vm"
)

// segmentEnds takes (text, granularity), and gives the UTF-16 offset at which each segment ends.
func segmentEnds(a vm.Args) any {
	first := func(text string, state int) (segment, rest string, next int) {
		segment, rest, _, next = uniseg.FirstGraphemeClusterInString(text, state)
		return segment, rest, next
	}
	switch a.String(1) {
	case "word":
		first = uniseg.FirstWordInString
	case "sentence":
		first = uniseg.FirstSentenceInString
	}
	ends, offset := []any{}, 0
	for rest, state := a.String(0), -1; rest != ""; {
		a.VM.StopIfInterrupted()
		var segment string
		segment, rest, state = first(rest, state)
		for _, character := range segment {
			offset += utf16.RuneLen(character)
		}
		ends = append(ends, offset)
	}
	return ends
}
