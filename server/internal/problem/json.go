package problem

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

// JSONMistake is why a text did not decode to a message, without the words of Go or of protobuf.
type JSONMistake struct {
	// Line and Column count from 1, and are 0 for a mistake that has no place.
	Line, Column int
	What         string
}

// ExplainJSON is [FindJSONMistake] as a sentence.
func ExplainJSON(text []byte, err error) string {
	m := FindJSONMistake(text, err)
	if m.Line == 0 {
		return m.What
	}
	return fmt.Sprintf("line %d, column %d: %s", m.Line, m.Column, m.What)
}

// FindJSONMistake takes the decoder's error.
func FindJSONMistake(text []byte, err error) (m JSONMistake) {
	if syntax, invalid := errors.AsType[*json.SyntaxError](json.Unmarshal(text, new(skipped))); invalid {
		return syntaxMistake(text, int(syntax.Offset))
	}
	// The decoder's error has no fields. It reads "proto: (line 1:2): unknown field …", with spaces that vary.
	where, what, _ := strings.Cut(err.Error(), "): ")
	_, position, _ := strings.Cut(where, "(line ")
	if _, err := fmt.Sscanf(position, "%d:%d", &m.Line, &m.Column); err != nil {
		return JSONMistake{What: "the JSON does not have the form of this message"}
	}
	what, _, twice := strings.Cut(what, ", oneof ")
	what = strings.NewReplacer(
		"invalid value for uint32 field", "a whole number that is not negative is needed for",
		"invalid value for double field", "a number is needed for",
		"invalid value for string field", "a string is needed for",
		"invalid value for bool field", "true or false is needed for",
		"invalid value for bytes field", "base64 is needed for",
		"invalid google.protobuf.Timestamp value", "an RFC 3339 time such as 2030-01-31T09:00:00Z is needed, not",
		"unexpected token", "a value of another kind is needed, not",
		"error parsing ", "",
	).Replace(what)
	if twice {
		what += " is an alternative to a field that is set already"
	}
	m.What = what
	return m
}

// skipped has JSON checked without decoding it.
type skipped struct{}

func (skipped) UnmarshalJSON([]byte) error { return nil }

// syntaxMistake describes the place where text stopped being JSON, after so many bytes were read.
func syntaxMistake(text []byte, read int) JSONMistake {
	// With a space after it, a text that was only cut short fails beyond its own end.
	if read >= len(text) {
		longer, _ := errors.AsType[*json.SyntaxError](json.Unmarshal(append(bytes.Clone(text), ' '), new(skipped)))
		if longer == nil || int(longer.Offset) > len(text) {
			return JSONMistake{What: "the JSON ends too early"}
		}
	}
	before := text[:read-1]
	line := 1 + bytes.Count(before, []byte("\n"))
	column := 1 + utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:])
	character, _ := utf8.DecodeRune(text[read-1:])
	return JSONMistake{Line: line, Column: column, What: fmt.Sprintf("this is not JSON, because of the %q", character)}
}
