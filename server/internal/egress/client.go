package egress

import (
	"errors"
	"io"
	"net"
	"net/http"
	"net/netip"
	"syscall"
	"time"
)

// Client keeps one tenant's connections. Tenants share none, since each has a guard of its own.
type Client struct {
	Guard Guard
	// Connections are checked when they are dialled, so each rule has its own pool.
	public, listed *http.Transport
}

// NewClient returns a client that uses no proxy, follows no redirect and decompresses nothing.
func NewClient(guard Guard) *Client {
	return &Client{Guard: guard, public: newTransport(guard, false), listed: newTransport(guard, true)}
}

func newTransport(guard Guard, listedOnly bool) *http.Transport {
	dialer := &net.Dialer{
		Timeout: 30 * time.Second,
		// Control sees the address itself, after every lookup, so no name can lead past it.
		Control: func(_, address string, _ syscall.RawConn) error {
			target, err := netip.ParseAddrPort(address)
			if err != nil {
				return err
			}
			return guard.Check(target.Addr(), listedOnly)
		},
	}
	return &http.Transport{
		DialContext:            dialer.DialContext,
		ForceAttemptHTTP2:      true,
		DisableCompression:     true,
		TLSHandshakeTimeout:    30 * time.Second,
		MaxIdleConns:           64,
		MaxIdleConnsPerHost:    32,
		IdleConnTimeout:        30 * time.Second,
		MaxResponseHeaderBytes: 64 << 10,
	}
}

// RoundTrip sends one request. With secret set, plain HTTP goes to listed addresses only.
// The error's text says nothing of the server's own network.
func (c *Client) RoundTrip(request *http.Request, secret bool) (*http.Response, error) {
	transport := c.public
	if secret && request.URL.Scheme != "https" {
		transport = c.listed
	}
	response, err := transport.RoundTrip(request)
	return response, redact(err)
}

// redact strips a network error of the local and the resolver's addresses.
func redact(err error) error {
	if dns, ok := errors.AsType[*net.DNSError](err); ok {
		if dns.IsNotFound {
			return errors.New("no such host")
		}
		return errors.New("the host's name could not be looked up")
	}
	if op, ok := errors.AsType[*net.OpError](err); ok {
		return op.Err
	}
	return err
}

// Redacted is a reply's body, with redact on its errors.
type Redacted struct {
	io.Reader
	io.Closer
}

func (r Redacted) Read(buffer []byte) (int, error) {
	n, err := r.Reader.Read(buffer)
	return n, redact(err)
}

// Close closes the idle connections.
func (c *Client) Close() {
	c.public.CloseIdleConnections()
	c.listed.CloseIdleConnections()
}
