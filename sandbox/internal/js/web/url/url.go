package url

import (
	"iter"
	"net/netip"
	"net/url"
	"strconv"
	"strings"

	"github.com/dop251/goja"
	whatwg "github.com/nlnwa/whatwg-url/url"

	"github.com/paddock-sandbox/paddock/sandbox/internal/js/vm"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/web/base"
)

func parseURL(a vm.Args) any {
	var parts []string
	if goja.IsUndefined(a.Argument(1)) {
		parts = parseAbsolute(a.String(0))
	} else if against, err := whatwg.Parse(a.String(1)); err == nil {
		parts = urlParts(against.Parse(a.String(0)))
	}
	if parts == nil {
		return nil
	}
	return parts
}

// parseAbsolute returns nil for an invalid URL.
func parseAbsolute(input string) []string {
	if parts := splitPlainURL(input); parts != nil {
		return parts
	}
	return urlParts(whatwg.Parse(input))
}

func urlParts(u *whatwg.Url, err error) []string {
	if err != nil {
		return nil
	}
	return []string{u.Href(false), u.Protocol(), u.Username(), u.Password(), u.Hostname(), u.Port(), u.Pathname(), u.Search(), u.Hash()}
}

// splitPlainURL is a shortcut for an HTTP URL that parsing would not change, as a request's mostly
// is. It returns nil for any other.
func splitPlainURL(href string) []string {
	scheme, rest, _ := strings.Cut(href, "://")
	slash := strings.IndexByte(rest, '/')
	if scheme != "http" && scheme != "https" || slash < 0 {
		return nil
	}
	host, port, hasPort := strings.Cut(rest[:slash], ":")
	path, search := rest[slash:], ""
	if mark := strings.IndexByte(path, '?'); mark >= 0 {
		path, search = path[:mark], path[mark:]
	}
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._~!$&()*+,;=:@/"
	if !isPlainHost(host) || hasPort && !isPlainPort(port) || strings.Contains(path, "/.") || search == "?" ||
		strings.Trim(path, plain) != "" || strings.Trim(search, plain+"?%") != "" {
		return nil
	}
	return []string{href, href[:len(scheme)+1], "", "", host, port, path, search, ""}
}

func isPlainHost(host string) bool {
	last := host[strings.LastIndexByte(host, '.')+1:]
	if last != "" && last[0] >= 'a' { // or it might be a number, and the host an address
		return strings.Trim(host, "abcdefghijklmnopqrstuvwxyz0123456789.-") == "" && !strings.Contains(host, "xn--")
	}
	address, err := netip.ParseAddr(host)
	return err == nil && address.Is4()
}

func isPlainPort(port string) bool {
	number, err := strconv.ParseUint(port, 10, 16)
	return err == nil && port[0] != '0' && number != 80 && number != 443
}

func updateURL(a vm.Args) any {
	u, err := whatwg.Parse(a.String(0))
	if err != nil {
		return err
	}
	setters := map[string]func(string){
		"protocol": u.SetProtocol, "username": u.SetUsername, "password": u.SetPassword,
		"host": u.SetHost, "hostname": u.SetHostname, "port": u.SetPort,
		"pathname": u.SetPathname, "search": u.SetSearch, "hash": u.SetHash,
	}
	setters[a.String(1)](a.String(2))
	return urlParts(u, nil)
}

func parseQuery(a vm.Args) any {
	pairs := []any{}
	for name, value := range queryPairs(a.String(0)) {
		pairs = append(pairs, []string{name, value})
	}
	return pairs
}

func queryPairs(query string) iter.Seq2[string, string] {
	return func(yield func(name, value string) bool) {
		for pair := range strings.SplitSeq(strings.TrimPrefix(query, "?"), "&") {
			name, value, _ := strings.Cut(pair, "=")
			if pair != "" && !yield(unescapeForm(name), unescapeForm(value)) {
				return
			}
		}
	}
}

// unescapeForm differs from url.QueryUnescape in that a stray % is no error.
func unescapeForm(text string) string {
	if !strings.ContainsAny(text, "%+") {
		return text
	}
	decoded := make([]byte, 0, len(text))
	for i := 0; i < len(text); i++ {
		b := text[i]
		if b == '+' {
			b = ' '
		} else if b == '%' && i+2 < len(text) {
			if escaped, err := strconv.ParseUint(text[i+1:i+3], 16, 8); err == nil {
				b, i = byte(escaped), i+2
			}
		}
		decoded = append(decoded, b)
	}
	return base.DecodeUTF8(decoded)
}

func encodeQuery(a vm.Args) any {
	var query strings.Builder
	for i, pair := range a.VM.Pairs(a.Argument(0)) {
		if i > 0 {
			query.WriteByte('&')
		}
		query.WriteString(url.QueryEscape(pair[0]) + "=" + url.QueryEscape(pair[1]))
	}
	// Go and the standard disagree on two characters.
	return strings.ReplaceAll(strings.ReplaceAll(query.String(), "%2A", "*"), "~", "%7E")
}
