package egress

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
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
	return &http.Transport{
		DialContext:            newDialer(guard, listedOnly).DialContext,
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
// The text of its errors, and of the body's, says nothing of the server's own network.
func (c *Client) RoundTrip(request *http.Request, secret bool) (*http.Response, error) {
	transport := c.public
	if secret && request.URL.Scheme != "https" {
		transport = c.listed
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return nil, redact(err)
	}
	if socket, isSwitched := response.Body.(io.ReadWriteCloser); isSwitched {
		response.Body = redactedSocket{redactedBody{socket}, socket}
	} else if response.Body != http.NoBody {
		response.Body = redactedBody{response.Body}
	}
	return response, nil
}

// redact puts a network error in plain words, without the local and the resolver's addresses.
func redact(err error) error {
	switch {
	case errors.Is(err, context.Canceled):
		return errors.New("the call was cancelled: the handler aborted it, or ended first")
	case errors.Is(err, context.DeadlineExceeded), errors.Is(err, os.ErrDeadlineExceeded):
		return errors.New("the call timed out")
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("the host closed the connection before its reply was complete")
	}
	if dns, ok := errors.AsType[*net.DNSError](err); ok {
		if dns.IsNotFound {
			return errors.New("no such host")
		}
		return errors.New("the host's name could not be looked up")
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno
	}
	if op, ok := errors.AsType[*net.OpError](err); ok {
		return op.Err
	}
	return err
}

// redactedBody is a reply's body, with redact on its errors.
type redactedBody struct{ body io.ReadCloser }

func (r redactedBody) Read(buffer []byte) (int, error) {
	n, err := r.body.Read(buffer)
	if errors.Is(err, io.EOF) {
		return n, err
	}
	return n, redact(err)
}

func (r redactedBody) Close() error { return r.body.Close() }

// redactedSocket is the body of a reply that has switched protocols.
type redactedSocket struct {
	redactedBody
	writer io.Writer
}

func (r redactedSocket) Write(data []byte) (int, error) {
	n, err := r.writer.Write(data)
	return n, redact(err)
}

// Close closes the idle connections.
func (c *Client) Close() {
	c.public.CloseIdleConnections()
	c.listed.CloseIdleConnections()
}
