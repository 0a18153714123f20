package egress

import (
	"context"
	"errors"
	"io"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

func newDialer(guard Guard, listedOnly bool) *net.Dialer {
	return &net.Dialer{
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
}

// ParseAddress reads the "host:port" of a socket.
func ParseAddress(address string) (Host, error) {
	name, port, err := net.SplitHostPort(address)
	if err != nil || port == "" {
		return Host{}, errors.New("it is not a host and a port")
	}
	return hostOf(name, port)
}

// Conn is a TCP connection that counts its bytes. As with a [Client], its errors say nothing of the server's own network.
type Conn struct {
	net.Conn
	// Closed, if set before the first use, is called once with the bytes that went each way.
	Closed func(sent, received int64)

	sent, received atomic.Int64
	// moving is held for reading while bytes move, so that Close can wait for the last count.
	moving  sync.RWMutex
	closing sync.Once
}

// Dial connects to a destination. With listedOnly, a public address must be listed too.
func (g Guard) Dial(ctx context.Context, destination Host, listedOnly bool) (*Conn, error) {
	conn, err := newDialer(g, listedOnly).DialContext(ctx, "tcp", destination.String())
	if err != nil {
		return nil, redact(err)
	}
	return &Conn{Conn: conn}, nil
}

func (c *Conn) Read(buffer []byte) (int, error) {
	c.moving.RLock()
	defer c.moving.RUnlock()
	n, err := c.Conn.Read(buffer)
	c.received.Add(int64(n))
	if errors.Is(err, io.EOF) {
		return n, err
	}
	return n, redact(err)
}

func (c *Conn) Write(data []byte) (int, error) {
	c.moving.RLock()
	defer c.moving.RUnlock()
	n, err := c.Conn.Write(data)
	c.sent.Add(int64(n))
	return n, redact(err)
}

// CloseWrite tells the peer that nothing more will be sent.
func (c *Conn) CloseWrite() error { return redact(c.Conn.(*net.TCPConn).CloseWrite()) }

// Close ends any read or write that is under way.
func (c *Conn) Close() (err error) {
	c.closing.Do(func() {
		err = redact(c.Conn.Close())
		c.moving.Lock()
		defer c.moving.Unlock()
		if c.Closed != nil {
			c.Closed(c.sent.Load(), c.received.Load())
		}
	})
	return err
}
