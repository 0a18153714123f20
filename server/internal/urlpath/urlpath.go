// Package urlpath gives every URL path one spelling, so that what is matched against mounts and
// grants is what the handler sees. It knows neither.
package urlpath

import (
	"net/url"
	"strconv"
	"strings"
)

// Normalize returns the one spelling of an escaped path: it starts with a slash, has no empty or
// dot segments, and escapes exactly what must be escaped. A trailing slash is kept, and so is an
// escaped slash, which separates nothing.
func Normalize(path string) string {
	if isPlain(path) {
		return path
	}
	normal, _ := resolve(respell(path))
	return normal
}

// isPlain recognises most paths that are normal already, without allocating.
func isPlain(path string) bool {
	for i := range len(path) {
		if !isLiteral(path[i]) {
			return false
		}
	}
	return strings.HasPrefix(path, "/") && !strings.Contains(path, "//") && !strings.Contains(path, "/.")
}

func isUnreserved(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || strings.IndexByte("-._~", c) >= 0
}

func isLiteral(c byte) bool {
	return isUnreserved(c) || strings.IndexByte("/!$&'()*+,;=:@[]", c) >= 0
}

func respell(path string) string {
	const digits = "0123456789ABCDEF"
	var out strings.Builder
	for i := 0; i < len(path); i++ {
		c := path[i]
		literal := isLiteral(c)
		if c == '%' && i+2 < len(path) {
			if n, err := strconv.ParseUint(path[i+1:i+3], 16, 8); err == nil {
				c, i = byte(n), i+2
				literal = isUnreserved(c)
			}
		}
		if literal {
			out.WriteByte(c)
		} else {
			out.Write([]byte{'%', digits[c>>4], digits[c&15]})
		}
	}
	return out.String()
}

// resolve removes empty and dot segments, and says whether one climbed above the root.
func resolve(path string) (resolved string, climbed bool) {
	var kept []string
	folder := false
	for segment := range strings.SplitSeq(path, "/") {
		folder = segment == "" || segment == "." || segment == ".."
		switch {
		case !folder:
			kept = append(kept, segment)
		case segment == ".." && len(kept) > 0:
			kept = kept[:len(kept)-1]
		case segment == "..":
			climbed = true
		}
	}
	if folder {
		kept = append(kept, "")
	}
	return "/" + strings.Join(kept, "/"), climbed
}

// Below joins path to a normal base. It fails if path climbs out of base, also in a spelling that
// only a careless handler would decode: with backslashes, escaped slashes or double escapes.
func Below(base, path string) (string, bool) {
	const decodings = 3
	normal, climbed := resolve(respell(path))
	path = normal
	for range decodings {
		path, _ = url.PathUnescape(respell(path)) // respell leaves no bad escape
		_, above := resolve(strings.ReplaceAll(path, `\`, "/"))
		climbed = climbed || above
	}
	if normal == "/" {
		return base, !climbed
	}
	return strings.TrimSuffix(base, "/") + normal, !climbed
}

// Longest finds the value whose key is the longest prefix of a normal path, by whole segments.
// Keys are normal, and have no trailing slash unless they are the root.
func Longest[V any](routes map[string]V, path string) (V, bool) {
	// Each lookup hashes its key, so a long path of short segments would cost its length squared.
	if len(path) > maxKeyBytes {
		path = path[:max(0, strings.LastIndexByte(path[:maxKeyBytes+1], '/'))]
	}
	for ; path != ""; path = path[:max(0, strings.LastIndexByte(path, '/'))] {
		if value, ok := routes[path]; ok {
			return value, true
		}
	}
	value, ok := routes["/"]
	return value, ok
}

// maxKeyBytes is the length of the longest key: 512 characters of four bytes, all escaped.
const maxKeyBytes = 512 * 4 * 3

// Key turns a path as a tenant typed it into a key for [Longest], or a base for [Below].
func Key(path string) (string, bool) {
	if !strings.HasPrefix(path, "/") || strings.ContainsAny(path, "?#*") {
		return "", false
	}
	path = Normalize(path)
	if path == "/" {
		return path, true
	}
	return strings.TrimSuffix(path, "/"), true
}

// Split separates a path from its query, which keeps its question mark. A fragment is dropped.
func Split(target string) (path, query string) {
	target, _, _ = strings.Cut(target, "#")
	if i := strings.IndexByte(target, '?'); i >= 0 {
		return target[:i], target[i:]
	}
	return target, ""
}
