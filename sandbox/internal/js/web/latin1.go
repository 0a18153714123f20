package web

import (
	"strings"
	"unicode/utf8"
)

func isASCII(text string) bool {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

// DecodeLatin1 gives a character for each byte.
func DecodeLatin1(data string) string {
	if isASCII(data) {
		return data
	}
	var text strings.Builder
	for i := range len(data) {
		text.WriteRune(rune(data[i]))
	}
	return text.String()
}

// EncodeLatin1 gives the low byte of each character.
func EncodeLatin1(text string) string {
	if isASCII(text) {
		return text
	}
	var data strings.Builder
	for _, character := range text {
		data.WriteByte(byte(character))
	}
	return data.String()
}
