package api

import (
	"bytes"
	"strconv"
	"strings"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/types/known/structpb"
)

// maxValueDepth keeps a Value within the 100 nested messages that most protobuf runtimes decode.
// An object takes three.
const maxValueDepth = 32

// losslessValue decodes a JSON body, or returns nil if it is not one or a Value would change it.
func losslessValue(contentType string, body []byte) *structpb.Value {
	mediaType, _, _ := strings.Cut(strings.ToLower(contentType), ";")
	mediaType = strings.TrimSpace(mediaType)
	if mediaType != "application/json" && !strings.HasSuffix(mediaType, "+json") || len(body) > maxJSONBytes || !fitsValue(body) {
		return nil
	}
	value := &structpb.Value{}
	if protojson.Unmarshal(body, value) != nil { // also for a repeated key or a lone surrogate
		return nil
	}
	return value
}

// fitsValue checks what decoding would not: the depth, and that a double keeps each number's digits.
func fitsValue(text []byte) bool {
	depth := 0
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			for i++; i < len(text) && text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
		case c == '[' || c == '{':
			depth++
			if depth > maxValueDepth {
				return false
			}
		case c == ']' || c == '}':
			depth--
		case '0' <= c && c <= '9':
			length := len(text[i:]) - len(bytes.TrimLeft(text[i:], "0123456789.eE+-"))
			if !fitsDouble(string(text[i : i+length])) {
				return false
			}
			i += length - 1
		}
	}
	return true
}

func fitsDouble(number string) bool {
	const alwaysKept = 15
	if len(number) <= alwaysKept && !strings.ContainsAny(number, "eE") {
		return true
	}
	value, err := strconv.ParseFloat(number, 64)
	return err == nil && digits(number) == digits(strconv.FormatFloat(value, 'e', -1, 64))
}

// digits are a number's significant ones.
func digits(number string) string {
	mantissa, _, _ := strings.Cut(strings.ToLower(number), "e")
	return strings.Trim(strings.Replace(mantissa, ".", "", 1), "0")
}
