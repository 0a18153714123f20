// Package egress makes single HTTP requests and opens sockets on handlers' behalf, to the hosts and
// addresses that are allowed. It knows no grants, redirects or secrets.
package egress

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"strconv"
	"strings"

	"golang.org/x/net/idna"
)

// Host is an entry of an allowlist, or the destination of a call.
type Host struct {
	// name is in lower-case ASCII with no trailing dot, or an IP address.
	name     string
	wildcard bool
	// port is 0 for 80 and 443.
	port uint16
}

// ParseHost reads `name`, `*.name` or an IP address, with an optional port. It also takes a URL
// with no path, as people often type one.
func ParseHost(text string) (Host, error) {
	rest := strings.TrimSpace(text)
	if scheme, after, ok := strings.Cut(rest, "://"); ok && (strings.EqualFold(scheme, "http") || strings.EqualFold(scheme, "https")) {
		rest = after
	}
	rest, wildcard := strings.CutPrefix(strings.TrimSuffix(rest, "/"), "*.")
	if address, err := netip.ParseAddr(rest); err == nil && address.Is6() {
		rest = "[" + rest + "]"
	}
	u, err := url.Parse("//" + rest)
	if err != nil {
		return Host{}, errHostForm(text)
	}
	host, err := hostOf(u.Hostname(), u.Port())
	if _, notAddress := netip.ParseAddr(host.name); err != nil || wildcard && notAddress == nil {
		return Host{}, errHostForm(text)
	}
	host.wildcard = wildcard
	if u.User != nil || u.Path != "" || strings.ContainsAny(rest, "?#") {
		return Host{}, fmt.Errorf("a grant allows a whole host, with no path, query or user: write %q", host.String())
	}
	return host, nil
}

func errHostForm(text string) error {
	return fmt.Errorf(`%q is not a host: write "api.example.com", "*.example.com" or "10.0.0.7:8080"`, text)
}

func hostOf(name, port string) (Host, error) {
	var host Host
	if port != "" {
		n, err := strconv.ParseUint(port, 10, 16)
		if err != nil || n == 0 {
			return Host{}, errors.New("the port must be from 1 to 65535")
		}
		host.port = uint16(n)
	}
	if address, err := netip.ParseAddr(name); err == nil && address.Zone() == "" {
		host.name = address.String()
		return host, nil
	}
	// Only an entry of an allowlist can be in another script: a URL's host has been converted.
	if strings.ContainsFunc(name, func(r rune) bool { return r > 0x7f }) {
		var err error
		if name, err = idna.Lookup.ToASCII(name); err != nil {
			return Host{}, err
		}
	}
	host.name = strings.TrimSuffix(strings.ToLower(name), ".")
	for label := range strings.SplitSeq(host.name, ".") {
		if label == "" || len(host.name) > 253 || strings.Trim(label, "abcdefghijklmnopqrstuvwxyz0123456789-_") != "" {
			return Host{}, errors.New("the host's name is invalid")
		}
	}
	return host, nil
}

// Covers says whether this entry allows a destination.
func (h Host) Covers(destination Host) bool {
	if destination.port != h.port && destination.Entry().port != h.port {
		return false
	}
	if _, notAddress := netip.ParseAddr(destination.name); h.wildcard && notAddress != nil {
		return strings.HasSuffix("."+destination.name, "."+h.name)
	}
	return destination.name == h.name
}

// Port is 0 for an entry that has none.
func (h Host) Port() uint16 { return h.port }

// Entry is the shortest entry that covers a destination.
func (h Host) Entry() Host {
	if h.port == 80 || h.port == 443 {
		h.port = 0
	}
	return h
}

// String is the form that [ParseHost] reads.
func (h Host) String() string {
	switch {
	case h.wildcard:
		return "*." + Host{name: h.name, port: h.port}.String()
	case h.port != 0:
		return net.JoinHostPort(h.name, strconv.Itoa(int(h.port)))
	case strings.Contains(h.name, ":"):
		return "[" + h.name + "]"
	}
	return h.name
}
