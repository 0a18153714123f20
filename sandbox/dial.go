package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"

	"github.com/paddock-sandbox/paddock/sandbox/internal/engine"
)

// Dialer is a [Host] that opens TCP connections. With any other, sockets are denied.
type Dialer interface {
	// Dial connects to "host:port", as the handler wrote it. One outbound call is already spent on it, and its errors
	// are as those of [Host.Request]. The sandbox closes the connection when the invocation ends, or later if it is
	// a shared instance's. With a method CloseWrite, the handler can end its writing alone.
	Dial(ctx context.Context, address string) (net.Conn, error)
}

const socketTarget = "a socket"

// takeSocketStep is the operation behind every socket.
func (c *calls) takeSocketStep(request *operationRequest) (result string, data []byte, err error) {
	var step engine.SocketArguments
	if err := request.decode(&step); err != nil {
		return "", nil, err
	}
	table := c.socketTable()
	switch step.Verb {
	case engine.SocketConnect, engine.SocketUpgrade:
		result, err = c.openSocket(request.ctx, table, &step)
		// A pooled connection is wanted even if this invocation is cut off.
		if request.ctx.Err() != nil {
			return engine.SocketWaiting, nil, nil
		}
		return result, nil, err
	case engine.SocketClose:
		table.close(step.Socket)
		return "", nil, nil
	}
	k := table.find(step.Socket)
	switch {
	case k != nil:
		c.noteWaitingFor(k.peer)
		return k.take(request.ctx, &step, request.body)
	case step.Verb == engine.SocketRead:
		return "", nil, nil
	}
	return "", nil, errSocketClosed
}

// socketQuestion is a step as a tape has it, which is without a private key.
func socketQuestion(arguments string) string {
	var step engine.SocketArguments
	_ = json.Unmarshal([]byte(arguments), &step) // The step is refused, and what could be read of it will do.
	step.Options.Key = ""
	text, _ := json.Marshal(step) // It has only strings and integers.
	return string(text)
}

func (c *calls) noteWaitingFor(peer string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.history.waitingFor = peer
}

// socketTable gives the invocation's sockets, or those of its instance if that is shared.
func (c *calls) socketTable() *socketTable {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.sockets == nil {
		c.sockets = &socketTable{sandbox: c.session.sandbox, tenant: c.inv.Program.tenant}
	}
	return c.sockets
}

func (c *calls) openSocket(ctx context.Context, table *socketTable, step *engine.SocketArguments) (result string, err error) {
	address := net.JoinHostPort(step.Options.Host, strconv.Itoa(int(step.Options.Port)))
	call := &engine.Outgoing{Method: "TCP", URL: "tcp://" + address}
	if step.Verb == engine.SocketUpgrade {
		call = &engine.Outgoing{Grant: kindFetch, Method: http.MethodGet, URL: step.Options.URL}
		address = targetOf(call)
	}
	c.noteWaitingFor(address)
	if err := c.spend(call); err != nil {
		return "", err
	}
	k, err := table.reserve(step.Socket, address)
	if err != nil {
		return "", err
	}
	var conn io.ReadWriteCloser
	if step.Verb == engine.SocketUpgrade {
		conn, result, err = c.upgrade(ctx, &step.Options)
	} else {
		conn, err = c.dial(ctx, address)
	}
	if conn == nil || ctx.Err() != nil {
		k.close()
	}
	if conn != nil {
		k.adopt(conn)
	}
	return result, err
}

func (c *calls) dial(ctx context.Context, address string) (io.ReadWriteCloser, error) {
	host, ok := c.inv.Host.(Dialer)
	if !ok {
		f := Failf(CodeCapabilityDenied, "this invocation cannot open sockets")
		f.Capability = "tcp"
		return nil, f
	}
	conn, err := host.Dial(ctx, address)
	if err != nil {
		return nil, err
	}
	return conn, nil
}

// upgrade gives no connection if the peer has answered with anything but 101.
func (c *calls) upgrade(ctx context.Context, options *engine.SocketOptions) (conn io.ReadWriteCloser, result string, err error) {
	fields := make([]engine.Field, len(options.Headers))
	for i, line := range options.Headers {
		fields[i] = engine.Field{Name: line[0], Value: line[1]}
	}
	if size := len(options.URL) + engine.HeaderBytes(fields); size > engine.MaxHeaderBytes {
		return nil, "", fmt.Errorf("the request's URL and headers are %d bytes (at most %d)", size, engine.MaxHeaderBytes)
	}
	header, err := headerOf(fields)
	if err != nil {
		return nil, "", err
	}
	pending := &call{ctx: ctx}
	answer, _, err := c.request(pending, &Call{
		Grant: kindFetch, Method: http.MethodGet, URL: options.URL, Header: header, WebSocket: true, Budget: c.session.budget,
	})
	if reply := pending.reply; reply != nil && reply.Body != nil {
		conn, _ = reply.Body.(io.ReadWriteCloser)
		if conn == nil || err != nil || reply.Status != http.StatusSwitchingProtocols {
			conn, _ = nil, reply.Body.Close()
		}
	}
	if err != nil {
		return nil, "", err
	}
	if conn == nil && answer.Reply.Status == http.StatusSwitchingProtocols {
		return nil, "", errors.New("the host switched protocols, but not to WebSocket")
	}
	handshake := engine.Handshake{Status: answer.Reply.Status, Headers: [][2]string{}}
	for _, field := range answer.Reply.Header {
		handshake.Headers = append(handshake.Headers, [2]string{field.Name, field.Value})
	}
	text, _ := json.Marshal(handshake) // It has only strings and an integer.
	return conn, string(text), nil
}
