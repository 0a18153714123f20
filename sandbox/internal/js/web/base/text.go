package base

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/dop251/goja"
	"golang.org/x/text/encoding/unicode"

	"github.com/paddock-sandbox/paddock/sandbox/internal/js/vm"
)

// DecodeUTF8 replaces what is invalid as the Encoding standard does. The bytes must never change again.
func DecodeUTF8(data []byte) string {
	if !utf8.Valid(data) {
		data, _ = unicode.UTF8.NewDecoder().Bytes(data) // it replaces, and never fails
	}
	return vm.AsString(data)
}

func adoptText(a vm.Args) any { return DecodeUTF8(bytes.TrimPrefix(a.Bytes(0), []byte("\ufeff"))) }

func utf8Length(a vm.Args) any { return len(a.String(0)) }

func encodeInto(a vm.Args) any {
	text, target := a.String(0), a.Bytes(1)
	read, written := 0, 0
	for _, character := range text {
		if written+utf8.RuneLen(character) > len(target) {
			break
		}
		read += utf16.RuneLen(character)
		written += utf8.EncodeRune(target[written:], character)
	}
	return []any{read, written}
}

// toBytes is as lenient as Node's Buffer.from.
func toBytes(a vm.Args) any {
	switch codec := a.String(1); codec {
	case "utf8":
		return []byte(a.String(0))
	case "hex":
		data, _ := hex.DecodeString(a.String(0)) // as far as it is valid
		return data
	case "base64", "base64url":
		return lenientBase64(a.String(0))
	default:
		text := a.Argument(0).ToString().(goja.String)
		data := make([]byte, 0, text.Length())
		for i := range text.Length() {
			data = append(data, byte(text.CharAt(i)))
			if codec == "utf16le" {
				data = append(data, byte(text.CharAt(i)>>8))
			}
		}
		return data
	}
}

func toText(a vm.Args) any {
	data := a.Bytes(0)
	switch a.String(1) {
	case "utf8":
		return DecodeUTF8(bytes.Clone(data))
	case "hex":
		return vm.AsString(hex.AppendEncode(nil, data))
	case "base64":
		return vm.AsString(base64.StdEncoding.AppendEncode(nil, data))
	case "base64url":
		return vm.AsString(base64.RawURLEncoding.AppendEncode(nil, data))
	case "utf16le":
		units := make([]uint16, len(data)/2)
		for i := range units {
			units[i] = binary.LittleEndian.Uint16(data[2*i:])
		}
		return goja.StringFromUTF16(units)
	case "ascii":
		text := bytes.Clone(data)
		for i := range text {
			text[i] &= 0x7f
		}
		return vm.AsString(text)
	}
	return DecodeLatin1(string(data))
}

// lenientBase64 takes either alphabet, skips other characters, and stops at padding.
func lenientBase64(text string) []byte {
	text, _, _ = strings.Cut(text, "=")
	text = strings.Map(func(c rune) rune {
		switch {
		case c == '-':
			return '+'
		case c == '_':
			return '/'
		case c == '+', c == '/', c >= '0' && c <= '9', c >= 'A' && c <= 'Z', c >= 'a' && c <= 'z':
			return c
		}
		return -1
	}, text)
	data, _ := base64.RawStdEncoding.DecodeString(text) // only a last, lone character is left out
	return data
}

// IsASCII reports whether a text has no byte above 127.
func IsASCII(text string) bool {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

// DecodeLatin1 gives a character for each byte.
func DecodeLatin1(data string) string {
	if IsASCII(data) {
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
	if IsASCII(text) {
		return text
	}
	var data strings.Builder
	for _, character := range text {
		data.WriteByte(byte(character))
	}
	return data.String()
}
