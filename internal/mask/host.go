package mask

import (
	"strings"

	"golang.org/x/net/idna"
)

// ForURL returns the masker for what is said about a call to a URL. If a secret was used as the
// URL's host, or in it, that masker also hides the host and all that follows it. No spelling would
// find such a secret: a URL's parser changes a host's case and script, and ends it at the first slash.
func (m *Masker) ForURL(url string) *Masker {
	_, afterScheme, absolute := strings.Cut(url, "//")
	if m == nil || !absolute {
		return m
	}
	host := hostIn(afterScheme)
	for _, secret := range m.secrets {
		if _, rest, isURL := strings.Cut(secret, "://"); isURL {
			secret = rest
		}
		if part := hostIn(strings.TrimSpace(secret)); len(part) >= tellingBytes && strings.Contains(host, part) {
			ascii, _ := idna.Lookup.ToASCII(host) // on an error, this is as much as could be converted
			return m.With(afterScheme, host, ascii)
		}
	}
	return m
}

// hostIn finds the host in what follows a URL's scheme, and gives it in lower-case Unicode.
func hostIn(text string) string {
	const maxHostBytes = 1024
	if end := strings.IndexAny(text, `/\?#`); end >= 0 {
		text = text[:end]
	}
	text = text[strings.LastIndexByte(text, '@')+1:]
	text, _, _ = strings.Cut(text, ":")
	host, _ := idna.Lookup.ToUnicode(text[:min(len(text), maxHostBytes)]) // on an error, this is as much as could be converted
	return strings.ToLower(host)
}
