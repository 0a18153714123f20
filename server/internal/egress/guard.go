package egress

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"code.dny.dev/ssrf"
)

// The reasons for which an address is not dialled.
var (
	ErrSpecialAddress = errors.New("a loopback, private or otherwise special address")
	ErrUnlisted       = errors.New("an address that the operator has not listed")
)

// Guard is the addresses that the operator has listed.
type Guard []netip.Prefix

// ParseGuard reads CIDR blocks and single addresses.
func ParseGuard(entries []string) (Guard, error) {
	guard := make(Guard, len(entries))
	for i, entry := range entries {
		entry = strings.TrimSpace(entry)
		prefix, err := netip.ParsePrefix(entry)
		if address, notAddress := netip.ParseAddr(entry); notAddress == nil {
			prefix, err = address.Unmap().Prefix(address.Unmap().BitLen())
		}
		if err != nil {
			return nil, fmt.Errorf(`%q is not an address or a CIDR block such as "10.0.0.0/8"`, entry)
		}
		guard[i] = prefix.Masked()
	}
	return guard, nil
}

// Check allows a listed address, and a public one unless listedOnly is set.
func (g Guard) Check(address netip.Addr, listedOnly bool) error {
	address = address.Unmap().WithZone("")
	switch {
	case slices.ContainsFunc(g, func(p netip.Prefix) bool { return p.Contains(address) }):
		return nil
	case ssrf.New().SafeAddr(address) != nil:
		return ErrSpecialAddress
	case listedOnly:
		return ErrUnlisted
	}
	return nil
}
