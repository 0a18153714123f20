package body

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paddock-sandbox/paddock/sandbox"
)

// onePipe is a listener with one connection in memory, so that a test can skip the waiting.
type onePipe chan net.Conn

func (l onePipe) Accept() (net.Conn, error) {
	if conn, ok := <-l; ok {
		return conn, nil
	}
	return nil, net.ErrClosed
}
func (l onePipe) Close() error   { return nil }
func (l onePipe) Addr() net.Addr { return &net.TCPAddr{} }

// converse runs a handler against a client, and returns the handler's error and how long it took.
func converse(t *testing.T, handle func(http.ResponseWriter, *http.Request) error, client func(net.Conn)) (took time.Duration, err error) {
	synctest.Test(t, func(*testing.T) {
		near, far := net.Pipe()
		listener, result, start := make(onePipe, 1), make(chan error), time.Now()
		listener <- far
		close(listener)
		server := &http.Server{
			ReadTimeout: StallTimeout,
			Handler:     http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { result <- handle(w, r) }),
		}
		_ = server.Serve(listener)
		client(near)
		err = <-result
		took = time.Since(start)
		_ = near.Close()
	})
	return took, err
}

func TestSlowUploads(t *testing.T) {
	box, err := sandbox.New(sandbox.Config{})
	require.NoError(t, err)
	t.Cleanup(box.Close)
	upload := func(step int) (time.Duration, error) {
		return converse(t, func(w http.ResponseWriter, r *http.Request) error {
			_, err := Read(w, r, 1<<30, box.NewHold("acme"))
			return err
		}, func(conn net.Conn) {
			_, err := fmt.Fprintf(conn, "POST / HTTP/1.1\r\nHost: h\r\nContent-Length: %d\r\n\r\n", 20*step)
			for sent := 0; sent < 20 && err == nil; sent++ {
				time.Sleep(7 * time.Second)
				_ = conn.SetWriteDeadline(time.Now().Add(time.Second))
				_, err = conn.Write(make([]byte, step))
			}
		})
	}
	took, err := upload(stride)
	require.NoError(t, err)
	assert.Equal(t, 140*time.Second, took, "a client that keeps up may take its time")

	took, err = upload(100)
	assert.ErrorContains(t, err, "too slowly")
	assert.Less(t, took, 30*time.Second)
}

func TestAClientThatStopsReadingIsGivenUp(t *testing.T) {
	took, err := converse(t, func(w http.ResponseWriter, _ *http.Request) error {
		_, err := Write(w, make([]byte, 1<<20), nil)
		return err
	}, func(conn net.Conn) { _, _ = io.WriteString(conn, "GET / HTTP/1.1\r\nHost: h\r\n\r\n") })
	assert.Error(t, err)
	assert.Equal(t, StallTimeout, took)
}
