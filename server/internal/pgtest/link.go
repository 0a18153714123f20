package pgtest

import (
	"bytes"
	"io"
	"net"
	"net/url"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// Link is a way to a database that a test can cut.
type Link struct {
	// URL leads to the database through the link.
	URL string

	mu  sync.Mutex
	cut bool
	// losing says that the answer to the next commit is to be lost.
	losing bool
	conns  []net.Conn
}

// NewLink listens on loopback until the test ends.
func NewLink(t testing.TB, database string) *Link {
	t.Helper()
	u, err := url.Parse(database)
	require.NoError(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	target := u.Host
	u.Host = listener.Addr().String()
	l := &Link{URL: u.String()}
	t.Cleanup(func() {
		require.NoError(t, listener.Close())
		l.Cut()
	})
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			l.relay(conn, target)
		}
	}()
	return l
}

func (l *Link) relay(near net.Conn, target string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	var far net.Conn
	if !l.cut {
		far, _ = net.Dial("tcp", target) // a failure reaches the client as a closed connection
	}
	if far == nil {
		_ = near.Close()
		return
	}
	l.conns = append(l.conns, near, far)
	go func() {
		_, _ = io.Copy(far, near)
		_ = far.Close()
	}()
	go func() {
		_, _ = io.Copy(answers{link: l, to: near}, far)
		_ = near.Close()
	}()
}

// answers passes on what the database says.
type answers struct {
	link *Link
	to   net.Conn
}

func (a answers) Write(data []byte) (int, error) {
	const committed = "COMMIT\x00" // the tag of a CommandComplete message
	a.link.mu.Lock()
	lose := a.link.losing && bytes.Contains(data, []byte(committed))
	if lose {
		a.link.losing = false
	}
	a.link.mu.Unlock()
	if lose {
		return 0, net.ErrClosed
	}
	return a.to.Write(data)
}

// LoseNextCommit lets the next commit take effect, and closes its connection in place of the answer.
// The link's URL must turn TLS off.
func (l *Link) LoseNextCommit() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.losing = true
}

// Cut closes every connection, and turns new ones away.
func (l *Link) Cut() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, conn := range l.conns {
		_ = conn.Close()
	}
	l.cut, l.conns = true, nil
}

// Mend lets connections through again.
func (l *Link) Mend() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.cut = false
}
