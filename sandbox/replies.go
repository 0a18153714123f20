package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/paddock-sandbox/paddock/sandbox/internal/wire"
)

// read pulls a reply's body as the handler asks for it, which is the backpressure.
func (c *calls) read(m *wire.Read) error {
	c.mu.Lock()
	call := c.open[m.ID]
	readable := call != nil && !call.busy
	if readable {
		call.busy = true
	}
	c.mu.Unlock()
	if !readable {
		return fmt.Errorf("%w: call %d has no body to read", errUnasked, m.ID)
	}
	return c.answer(m.ID, call, func() (*wire.Answer, []byte, error) {
		if call.reply.Body == nil {
			return &wire.Answer{End: true}, nil, nil
		}
		// Not every body heeds its context.
		defer context.AfterFunc(call.ctx, func() { _ = call.reply.Body.Close() })()
		if m.All {
			return c.readAll(m.ID, call)
		}
		chunk := make([]byte, chunkFor(call))
		n, err := io.ReadAtLeast(call.reply.Body, chunk, 1)
		call.delivered += int64(n)
		if errors.Is(err, io.EOF) {
			return &wire.Answer{End: true}, nil, nil
		}
		return &wire.Answer{}, chunk[:n], err
	})
}

// chunkFor leaves room for one byte more than is due, so that a read can tell the end.
func chunkFor(call *call) int64 {
	if left := call.reply.Size - call.delivered; left >= 0 {
		return min(left+1, wire.ChunkBytes)
	}
	return wire.ChunkBytes
}

// readAll passes the rest of a body on as it arrives, so that only the worker holds it whole.
func (c *calls) readAll(id uint32, call *call) (*wire.Answer, []byte, error) {
	const what = "a reply's body"
	if left := call.reply.Size - call.delivered; left > c.inv.Limits.BodyBytes {
		return nil, nil, c.bodyExceeded(what, left)
	}
	chunk, filled, total := make([]byte, chunkFor(call)), 0, int64(0)
	for {
		n, err := call.reply.Body.Read(chunk[filled:])
		filled, total = filled+n, total+int64(n)
		switch {
		case total > c.inv.Limits.BodyBytes:
			return nil, nil, c.bodyExceeded(what, total)
		case errors.Is(err, io.EOF):
			c.mu.Lock()
			c.largestBody = max(c.largestBody, total)
			c.mu.Unlock()
			return &wire.Answer{End: true}, chunk[:filled], nil
		case err == nil && filled == len(chunk):
			err, filled = c.send(&wire.Answer{ID: id, More: true}, chunk), 0
		}
		if err != nil {
			return nil, nil, err
		}
	}
}
