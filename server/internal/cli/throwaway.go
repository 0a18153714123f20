package cli

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"net/netip"
	"net/url"
	"os"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/paddock-sandbox/paddock/server/internal/node"
)

// defaultServeFlags are those of a command that starts a node without offering them.
func defaultServeFlags() (*serveFlags, error) {
	flags := new(serveFlags)
	_, err := kong.Must(flags).Parse(nil)
	return flags, err
}

// throwAway runs work beside a node whose data is deleted afterwards. Its grants may reach the allowed hosts.
func (f *serveFlags) throwAway(ctx context.Context, allowed []string, work func(*node.Node) error) error {
	data, err := os.MkdirTemp("", "paddock-dev-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(data)
	f.Data, f.Database, f.DrainDelay, f.DrainTimeout = data, "", 0, 0
	f.LogLevel, f.EgressAllow = max(f.LogLevel, slog.LevelWarn), append(f.EgressAllow, addressesIn(allowed)...)
	if f.OperatorToken == "" {
		f.OperatorToken = "dev-" + rand.Text()
	}
	n, err := f.start(ctx)
	if err != nil {
		return err
	}
	return errors.Join(work(n), n.Close(context.WithoutCancel(ctx)))
}

// addressesIn lets a developer, who is the operator here, reach the addresses that they named.
func addressesIn(hosts []string) (ranges []string) {
	for _, host := range hosts {
		if !strings.Contains(host, "://") {
			host = "http://" + host
		}
		parsed, err := url.Parse(host)
		if err != nil {
			continue // the grant's own check explains it
		}
		if ip, err := netip.ParseAddr(parsed.Hostname()); err == nil {
			ranges = append(ranges, netip.PrefixFrom(ip, ip.BitLen()).String())
		} else if strings.EqualFold(parsed.Hostname(), "localhost") {
			ranges = append(ranges, "127.0.0.1/32", "::1/128")
		}
	}
	return ranges
}
