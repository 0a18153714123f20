package node

import (
	"io"
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestHoldingOffKeepsQueuedConnectionsAndTakesNoMore(t *testing.T) {
	listener, err := listenTCP("127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	queued, err := net.Dial("tcp", listener.Addr().String())
	require.NoError(t, err)

	require.NoError(t, holdOffConnections(listener))
	_, err = net.DialTimeout("tcp", listener.Addr().String(), 100*time.Millisecond)
	assert.ErrorContains(t, err, "timeout")

	_, err = io.WriteString(queued, "request")
	require.NoError(t, err)
	require.NoError(t, queued.Close())
	accepted, err := listener.Accept()
	require.NoError(t, err)
	defer accepted.Close()
	text, err := io.ReadAll(accepted)
	require.NoError(t, err)
	assert.Equal(t, "request", string(text))
}
