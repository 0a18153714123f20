package problem

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

// ExplainJSON says why a text did not decode to a message, without the words of Go or of protobuf.
// err is the decoder's.
func ExplainJSON(text []byte, err error) string {
	if syntax, invalid := errors.AsType[*json.SyntaxError](json.Unmarshal(text, new(skipped))); invalid {
		return explainSyntax(text, int(syntax.Offset))
	}
	// The decoder's error has no fields. It reads "proto: (line 1:2): unknown field …", with spaces that vary.
	where, what, found := strings.Cut(err.Error(), "): ")
	_, position, _ := strings.Cut(where, "(line ")
	if !found || position == "" {
		return "the JSON does not have the form of this message"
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
	return fmt.Sprintf("line %s: %s", strings.Replace(position, ":", ", column ", 1), what)
}

// skipped has JSON checked without decoding it.
type skipped struct{}

func (skipped) UnmarshalJSON([]byte) error { return nil }

// explainSyntax describes the place where text stopped being JSON, after so many bytes were read.
func explainSyntax(text []byte, read int) string {
	// With a space after it, a text that was only cut short fails beyond its own end.
	if read >= len(text) {
		longer, _ := errors.AsType[*json.SyntaxError](json.Unmarshal(append(bytes.Clone(text), ' '), new(skipped)))
		if longer == nil || int(longer.Offset) > len(text) {
			return "the JSON ends too early"
		}
	}
	before := text[:read-1]
	line := 1 + bytes.Count(before, []byte("\n"))
	column := 1 + utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:])
	character, _ := utf8.DecodeRune(text[read-1:])
	return fmt.Sprintf("line %d, column %d: this is not JSON, because of the %q", line, column, character)
}
