package egress

import (
	"net/netip"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestHostsAsPeopleTypeThem(t *testing.T) {
	for typed, want := range map[string]string{
		"API.Example.com.": "api.example.com", "https://api.example.com/": "api.example.com", "*.Example.com:8443": "*.example.com:8443",
		"::1": "[::1]", "[0::1]:80": "[::1]:80", "bücher.example": "xn--bcher-kva.example", "my_service": "my_service",
	} {
		host, err := ParseHost(typed)
		require.NoError(t, err, typed)
		assert.Equal(t, want, host.String())
	}
	for _, typed := range []string{
		"", "*", "a.*.com", "*example.com", "a..b", "a:0", "a:99999", "a b", "ftp://a", "*.10.0.0.1", "[fe80::1%25eth0]",
	} {
		_, err := ParseHost(typed)
		assert.Error(t, err, typed)
	}
	_, err := ParseHost("https://api.example.com/v1")
	assert.ErrorContains(t, err, `write "api.example.com"`)
}

func covers(t require.TestingT, entry, target string) bool {
	host, err := ParseHost(entry)
	require.NoError(t, err)
	u, err := ParseURL(target)
	require.NoError(t, err)
	return host.Covers(u.Host())
}

func TestCovers(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{"example.com", "https://EXAMPLE.com./"}: true, {"example.com", "http://example.com:443"}: true,
		{"example.com", "http://example.com:8080"}: false, {"example.com", "https://a.example.com"}: false,
		{"example.com:443", "http://example.com"}: false, {"example.com:443", "https://example.com"}: true,
		{"*.example.com", "https://example.com"}: true, {"*.example.com", "https://a.b.example.com"}: true,
		{"*.example.com", "https://badexample.com"}: false, {"example.com", "https://example.com@other.example"}: false,
		{"*.0.1", "http://10.0.0.1"}: false, {"[::1]:9000", "http://[0:0::1]:9000"}: true,
	} {
		assert.Equal(t, want, covers(t, pair[0], pair[1]), pair)
	}
}

func TestAWildcardCoversWholeLabelsOnly(t *testing.T) {
	name := rapid.StringMatching(`[ab]{1,2}(\.[ab]{1,2}){0,2}`)
	rapid.Check(t, func(t *rapid.T) {
		suffix, host := name.Draw(t, "suffix"), name.Draw(t, "host")
		want, labels := strings.Split(suffix, "."), strings.Split(host, ".")
		below := len(labels) >= len(want) && assert.ObjectsAreEqual(want, labels[len(labels)-len(want):])
		require.Equal(t, below, covers(t, "*."+suffix, "https://"+host))
	})
}

func TestGuard(t *testing.T) {
	guard, err := ParseGuard([]string{"10.1.0.7/16", "::ffff:192.168.0.1"})
	require.NoError(t, err)
	check := func(address string, listedOnly bool) error {
		return guard.Check(netip.MustParseAddr(address), listedOnly)
	}
	for _, address := range []string{
		"127.0.0.1", "0.0.0.0", "10.2.0.1", "172.16.0.1", "192.168.0.2", "169.254.1.1", "100.64.0.1", "224.0.0.1", "255.255.255.255",
		"::", "::1", "::ffff:127.0.0.1", "fe80::1%eth0", "fd00::1", "64:ff9b::7f00:1", "2002:7f00:1::",
	} {
		assert.ErrorIs(t, check(address, false), ErrSpecialAddress, address)
	}
	for _, address := range []string{"10.1.255.1", "::ffff:10.1.0.1", "192.168.0.1"} {
		assert.NoError(t, check(address, true), address)
	}
	for _, address := range []string{"93.184.215.14", "2606:2800::1"} {
		assert.NoError(t, check(address, false), address)
		assert.ErrorIs(t, check(address, true), ErrUnlisted, address)
	}
	_, err = ParseGuard([]string{"db.internal"})
	assert.ErrorContains(t, err, "CIDR")
}
