// Package wire is the protocol between the server and a worker: length-prefixed frames on a pair
// of pipes. It bounds and decodes frames, and does not know what they are allowed to ask for.
//
// A frame is a kind byte, two little-endian 32-bit lengths, a message and a body. The body is
// not read with the message, so that the receiver can refuse it before it allocates anything.
package wire

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/paddock-sandbox/paddock/sandbox/internal/engine"
)

const (
	// MaxMessageBytes bounds a frame, apart from its body.
	MaxMessageBytes = 4 << 20
	// MaxPending bounds the questions of a worker that the server has yet to answer.
	MaxPending = 256

	prefixBytes = 9
)

// ErrMalformed is wrapped by every error about a frame's content.
var ErrMalformed = errors.New("malformed frame")

// Reader reads frames.
type Reader struct {
	in     *bufio.Reader
	unread int64
}

// NewReader reads frames from in.
func NewReader(in io.Reader) *Reader { return &Reader{in: bufio.NewReaderSize(in, 16<<10)} }

// Wait returns once a frame has begun to arrive. Unlike Next, it may time out and be tried again.
func (r *Reader) Wait() error {
	_, err := r.in.Peek(1)
	return err
}

// Buffered reports whether bytes have arrived that were not asked for yet.
func (r *Reader) Buffered() bool { return r.in.Buffered() > 0 }

// Next returns a frame's message and the size of its body. Read or Skip that, unless it is 0.
func (r *Reader) Next() (Message, int64, error) {
	if r.unread > 0 {
		return nil, 0, fmt.Errorf("%w: a body where none belongs", ErrMalformed)
	}
	prefix, err := r.in.Peek(prefixBytes)
	if err != nil {
		return nil, 0, err
	}
	kind, size, bodySize := kind(prefix[0]), binary.LittleEndian.Uint32(prefix[1:]), binary.LittleEndian.Uint32(prefix[5:])
	message := kind.message()
	if message == nil || size > MaxMessageBytes {
		return nil, 0, fmt.Errorf("%w: kind %d, %d bytes", ErrMalformed, kind, size)
	}
	raw := make([]byte, prefixBytes+size)
	if _, err := io.ReadFull(r.in, raw); err != nil {
		return nil, 0, err
	}
	c := codec{decoding: true, buf: raw[prefixBytes:]}
	if message.fields(&c); c.broken || len(c.buf) > 0 {
		return nil, 0, fmt.Errorf("%w: not a valid %T", ErrMalformed, message)
	}
	r.unread = int64(bodySize)
	return message, r.unread, nil
}

// AppendBody appends the current frame's body to dst.
func (r *Reader) AppendBody(dst []byte) ([]byte, error) {
	start, size := len(dst), int(r.unread)
	if dst == nil {
		dst = make([]byte, size)
	} else {
		dst = append(dst, make([]byte, size)...)
	}
	r.unread = 0
	_, err := io.ReadFull(r.in, dst[start:])
	return dst, err
}

// Body reads the current frame's body. It is nil if there is none.
func (r *Reader) Body() ([]byte, error) {
	if r.unread == 0 {
		return nil, nil
	}
	return r.AppendBody(nil)
}

// Skip discards the current frame's body.
func (r *Reader) Skip() error {
	_, err := r.in.Discard(int(r.unread))
	r.unread = 0
	return err
}

// Writer writes frames. It is not safe for concurrent use.
type Writer struct {
	out   io.Writer
	codec codec
}

// NewWriter writes frames to out.
func NewWriter(out io.Writer) *Writer { return &Writer{out: out} }

// Send writes a frame, and those queued before it. Its body may come in parts.
func (w *Writer) Send(message Message, body ...[]byte) error {
	if err := w.Queue(message, body...); err != nil {
		return err
	}
	return w.flush()
}

// Queue lets a small frame wait for the next Send, which saves a system call and a wake-up.
func (w *Writer) Queue(message Message, body ...[]byte) error {
	c, start, size := &w.codec, len(w.codec.buf), 0
	for _, part := range body {
		size += len(part)
	}
	c.buf = append(c.buf, make([]byte, prefixBytes)...)
	message.fields(c)
	c.buf[start] = byte(message.kind())
	binary.LittleEndian.PutUint32(c.buf[start+1:], uint32(len(c.buf)-start-prefixBytes))
	binary.LittleEndian.PutUint32(c.buf[start+5:], uint32(size))
	for _, part := range body {
		if size <= engine.ChunkBytes {
			c.buf = append(c.buf, part...)
		} else if err := w.flush(); err != nil {
			return err
		} else if _, err := w.out.Write(part); err != nil {
			return err
		}
	}
	return nil
}

func (w *Writer) flush() error {
	pending := w.codec.buf
	if len(pending) == 0 {
		return nil
	}
	w.codec.buf = pending[:0]
	if cap(pending) > 4*engine.ChunkBytes {
		w.codec.buf = nil
	}
	_, err := w.out.Write(pending)
	return err
}
