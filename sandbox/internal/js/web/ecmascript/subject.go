package ecmascript

import (
	"reflect"
	"slices"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/dlclark/regexp2/v2"
	"github.com/dop251/goja"
)

// subject is a text as a pattern reads it.
type subject struct {
	text       goja.String
	characters []rune
	// offsets has the place in the text of each character, and of the end. It is nil if they are UTF-16 units.
	offsets []int
}

func newSubject(text goja.String, unicode bool) *subject {
	length := text.Length()
	s := &subject{text: text, characters: make([]rune, 0, length)}
	for i := 0; i < length; i++ {
		character := rune(text.CharAt(i))
		if unicode {
			s.offsets = append(s.offsets, i)
		}
		if unicode && i+1 < length {
			if pair := utf16.DecodeRune(character, rune(text.CharAt(i+1))); pair != utf8.RuneError {
				character, i = pair, i+1
			}
		}
		s.characters = append(s.characters, character)
	}
	if unicode {
		s.offsets = append(s.offsets, length)
	}
	return s
}

// is compares in constant time, by where the text is in memory.
func (s *subject) is(text goja.String, unicode bool) bool {
	return s != nil && (s.offsets != nil) == unicode && s.text.Length() == text.Length() &&
		reflect.ValueOf(s.text).UnsafePointer() == reflect.ValueOf(text).UnsafePointer()
}

// find gives the start and end of each group, which are -1 for one that took no part, or nil if nothing matches.
func (s *subject) find(pattern *regexp2.Regexp, from int) (spans [][2]int, err error) {
	if s.offsets != nil {
		from, _ = slices.BinarySearch(s.offsets, from)
	}
	err = pattern.FindRunesMatches(s.characters, from, func(match regexp2.MatchView) bool {
		spans = make([][2]int, match.GroupCount())
		for i := range spans {
			start, length, matched := match.GroupRange(i)
			switch {
			case !matched:
				spans[i] = [2]int{-1, -1}
			case s.offsets != nil:
				spans[i] = [2]int{s.offsets[start], s.offsets[start+length]}
			default:
				spans[i] = [2]int{start, start + length}
			}
		}
		return false
	})
	return spans, err
}
