package script

import (
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/dop251/goja/file"

	"github.com/paddock-sandbox/paddock/internal/inlinemap"
)

// adaptMap rewrites esbuild's source map of some code so that goja reads the right places from it.
func adaptMap(sourceMap []byte, code string) ([]byte, error) {
	var m inlinemap.Map
	if err := json.Unmarshal(sourceMap, &m); err != nil {
		return nil, fmt.Errorf("read esbuild's source map: %w", err)
	}
	for i, source := range m.Sources {
		name := inlinemap.NameOfURL(source)
		if deployed, ok := strings.CutPrefix(source, tenantSpace+":"); ok {
			name = inlinemap.Name(unguarded(deployed))
		}
		m.Sources[i] = spellForGoja(name)
	}
	m.Mappings = countingFromOne(inByteColumns(m.Mappings, code))
	return json.Marshal(m)
}

// countingFromOne has the tenant's columns count from 1, since the map's reader drops line 1, column 0.
// Columns are relative, so a first segment that moves one to the right moves them all.
func countingFromOne(mappings string) string {
	first := len(mappings) - len(strings.TrimLeft(mappings, ";"))
	return mappings[:first] + "AAAC," + mappings[first:]
}

// spellForGoja escapes a file's name so that readName gets it back. goja parses a source as a URL,
// once or twice depending on its form, and would otherwise lose all that follows a # or a ?.
func spellForGoja(name string) string {
	escape := strings.NewReplacer("%", "%25", "#", "%23", "?", "%3F", " ", "%20").Replace
	for _, spelling := range []string{name, escape(name), escape(escape(name))} {
		asRead := spelling
		if resolved := file.ResolveSourcemapURL(scriptName, spelling); resolved != nil {
			asRead = resolved.String()
		}
		if readName(asRead) == name {
			return spelling
		}
	}
	return name
}

// readName gives the name of a file that goja reports.
func readName(reported string) string {
	if unescaped, err := url.PathUnescape(reported); err == nil {
		return unescaped
	}
	return reported
}

// inByteColumns changes how mappings count the columns of the generated code. Source maps count
// UTF-16 units from 0, and goja looks up bytes from 1.
func inByteColumns(mappings, code string) string {
	var out strings.Builder
	for segments := range strings.SplitSeq(mappings, ";") {
		line, rest := cutLine(code)
		code = rest
		writeLine(&out, segments, line)
		out.WriteByte(';')
	}
	return strings.TrimSuffix(out.String(), ";")
}

// writeLine recounts the segments of one line. Each starts with its distance from the one before.
func writeLine(out *strings.Builder, segments, line string) {
	if segments == "" {
		return
	}
	separator, origin := "", 1
	for segment := range strings.SplitSeq(segments, ",") {
		units, fields := readVLQ(segment)
		size := 0
		for units > 0 && size < len(line) {
			character, width := utf8.DecodeRuneInString(line[size:])
			units -= utf16.RuneLen(character)
			size += width
		}
		line = line[size:]
		out.WriteString(separator)
		writeVLQ(out, origin+size)
		out.WriteString(fields)
		separator, origin = ",", 0
	}
}

// cutLine knows the line ends of JavaScript.
func cutLine(code string) (line, rest string) {
	end := strings.IndexAny(code, "\n\r\u2028\u2029")
	if end < 0 {
		return code, ""
	}
	_, width := utf8.DecodeRuneInString(code[end:])
	if strings.HasPrefix(code[end:], "\r\n") {
		width = 2
	}
	return code[:end], code[end+width:]
}

// A number in a source map is written five bits to a digit, lowest first. The sixth bit says that
// more follow, and the number's own lowest bit is its sign. Distances within a line are never negative.
const (
	vlqDigits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
	vlqMore   = 32
)

func readVLQ(segment string) (distance int, rest string) {
	for i := range len(segment) {
		digit := strings.IndexByte(vlqDigits, segment[i])
		distance |= (digit % vlqMore) << (5 * i)
		if digit < vlqMore {
			return distance >> 1, segment[i+1:]
		}
	}
	return 0, ""
}

func writeVLQ(out *strings.Builder, distance int) {
	bits := distance << 1
	for ; bits >= vlqMore; bits /= vlqMore {
		out.WriteByte(vlqDigits[vlqMore+bits%vlqMore])
	}
	out.WriteByte(vlqDigits[bits])
}
