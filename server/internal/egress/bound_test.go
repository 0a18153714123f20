package egress

import (
	"math/rand/v2"
	"net/netip"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestABoundAllowsAnEntryOnlyIfItAllowsAllThatTheEntryCovers(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	names, ports := []string{"com", "a.com", "b.com", "aa.com", "x.a.com"}, []uint16{80, 443, 8080}
	var destinations []Host
	for _, name := range names {
		for _, port := range ports {
			destinations = append(destinations, Host{name: name, port: port}, Host{name: "unlisted." + name, port: port})
		}
	}
	entry := func() Host {
		return Host{name: names[random.IntN(len(names))], wildcard: random.IntN(2) == 0, port: append(ports, 0)[random.IntN(4)]}
	}
	for range 5000 {
		bound, asked := Bound{entry(), entry(), entry()}, entry()
		escapes := slices.ContainsFunc(destinations, func(d Host) bool {
			return asked.Covers(d) && !slices.ContainsFunc(bound, func(h Host) bool { return h.Covers(d) })
		})
		require.Equal(t, !escapes, bound.Allows(asked), "%v in %v", asked, bound)
	}
}

func TestAnOpenedGuardKeepsLinkLocalAddressesAndPlainSecretsOut(t *testing.T) {
	guard := Guard{}.Opened([]Host{{name: "api.internal"}, {name: "169.254.7.7"}})
	for address, want := range map[string]error{
		"10.1.2.3": nil, "::1": nil, "169.254.7.7": nil, "169.254.7.8": ErrSpecialAddress, "8.8.8.8": ErrUnlisted,
	} {
		assert.Equal(t, want, guard.Check(netip.MustParseAddr(address), true), address)
	}
}
