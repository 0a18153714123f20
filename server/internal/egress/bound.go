package egress

import (
	"net/netip"
	"slices"
)

// Bound is the hosts to which the operator holds a tenant's own grants. An empty one allows all.
type Bound []Host

// Allows says whether the bound covers a destination, or all that an entry of an allowlist does.
func (b Bound) Allows(host Host) bool {
	if len(b) == 0 {
		return true
	}
	if host.port == 0 {
		plain, secure := host, host
		plain.port, secure.port = 80, 443
		return b.Allows(plain) && b.Allows(secure)
	}
	return slices.ContainsFunc(b, func(entry Host) bool { return entry.Covers(host) && (entry.wildcard || !host.wildcard) })
}

// privateNetworks is where a name that the operator has listed may lead. Link-local addresses are not among
// them, since a cloud's metadata service is there.
var privateNetworks = []string{
	"127.0.0.0/8", "10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10", "::1/128", "fc00::/7",
}

// Opened is the guard for hosts that the operator has listed: it adds the private networks, and those hosts that are addresses.
func (g Guard) Opened(hosts []Host) Guard {
	opened := slices.Clone(g)
	for _, network := range privateNetworks {
		opened = append(opened, netip.MustParsePrefix(network))
	}
	for _, host := range hosts {
		if address, err := netip.ParseAddr(host.name); err == nil {
			opened = append(opened, netip.PrefixFrom(address.Unmap(), address.Unmap().BitLen()))
		}
	}
	return opened
}
