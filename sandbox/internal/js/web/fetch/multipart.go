package fetch

import (
	"bytes"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/paddock-sandbox/paddock/sandbox/internal/js/vm"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/web/base"
)

// part is one field of a form, or a file if it has a filename.
type part struct {
	name, filename *string
	mediaType      string
	content        []byte
}

func parseMultipart(a vm.Args) any {
	parts, err := readParts(a.Bytes(0), base.EncodeLatin1(a.String(1)))
	if err != nil {
		return fmt.Errorf("the body is not a valid multipart form: %w", err)
	}
	entries := make([]any, len(parts))
	for i, p := range parts {
		entry := []any{*p.name, bytes.Clone(p.content)}
		if p.filename != nil {
			entry = append(entry, *p.filename, p.mediaType)
		}
		entries[i] = entry
	}
	return entries
}

// readParts reads a form as browsers write one. Go's mime package is for mail: it refuses boundaries
// that they send, and takes a backslash in a file's name for an escape.
func readParts(body []byte, boundary string) ([]part, error) {
	delimiter := []byte("\r\n--" + boundary)
	rest, found := bytes.CutPrefix(body, delimiter[len("\r\n"):])
	if !found {
		_, rest, found = bytes.Cut(body, delimiter) // after a preamble
	}
	var parts []part
	for found && !bytes.HasPrefix(rest, []byte("--")) {
		var text []byte
		text, rest, found = bytes.Cut(rest, delimiter)
		if !found {
			break
		}
		p, err := readPart(text)
		if err != nil {
			return nil, err
		}
		parts = append(parts, p)
	}
	if !found {
		return nil, errors.New("it lacks its last boundary")
	}
	return parts, nil
}

// readPart takes all that is between two boundaries.
func readPart(text []byte) (part, error) {
	head, content, found := bytes.Cut(bytes.TrimLeft(text, " \t"), []byte("\r\n\r\n"))
	if !found || !bytes.HasPrefix(head, []byte("\r\n")) {
		return part{}, errors.New("a part has no headers")
	}
	p := part{content: content}
	for line := range strings.SplitSeq(base.DecodeUTF8(bytes.Clone(head)), "\r\n") {
		name, value, _ := strings.Cut(line, ":")
		switch strings.ToLower(strings.TrimSpace(name)) {
		case "content-type":
			p.mediaType = strings.TrimSpace(value)
		case "content-disposition":
			p.readDisposition(value)
		}
	}
	if p.name == nil {
		return part{}, errors.New("a part has no name")
	}
	return p, nil
}

// readDisposition takes `form-data; name="a"; filename="b"`. A quoted value has no escapes.
func (p *part) readDisposition(header string) {
	_, rest, more := strings.Cut(header, ";")
	for more {
		var key, value string
		key, rest, _ = strings.Cut(rest, "=")
		if quoted, ok := strings.CutPrefix(strings.TrimLeft(rest, " \t"), `"`); ok {
			value, rest, _ = strings.Cut(quoted, `"`)
			_, rest, more = strings.Cut(rest, ";")
		} else {
			value, rest, more = strings.Cut(rest, ";")
			value = strings.TrimSpace(value)
		}
		switch strings.ToLower(strings.TrimSpace(key)) {
		case "name":
			p.name = &value
		case "filename":
			p.filename = &value
		case "filename*": // not for forms, but .NET sends it
			charset, encoded, _ := strings.Cut(value, "''")
			if decoded, err := url.PathUnescape(encoded); err == nil && strings.EqualFold(charset, "utf-8") {
				p.filename = &decoded
			}
		}
	}
}
