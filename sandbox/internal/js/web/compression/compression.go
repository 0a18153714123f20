package compression

import (
	"bufio"
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"

	"github.com/paddock-sandbox/paddock/sandbox/internal/js/realm"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/vm"
)

// pieceSize is the most that one step compresses.
const pieceSize = 64 << 10

func checkFormat(format string) error {
	if format != "gzip" && format != "deflate" && format != "deflate-raw" {
		return fmt.Errorf("%.40q is not a format of compression: use gzip, deflate or deflate-raw", format)
	}
	return nil
}

// Writer is what Go's compressors have in common.
type Writer interface {
	io.WriteCloser
	Flush() error
}

type compressor struct {
	writer Writer
	output bytes.Buffer
}

// NewCompressor gives the handle that the operation compress takes, or the error of open.
func NewCompressor(v *vm.VM, open func(output io.Writer) (Writer, error)) any {
	c := &compressor{}
	writer, err := open(&c.output)
	if err != nil {
		return err
	}
	c.writer = writer
	return v.NewHandle(c)
}

func newCompressor(a vm.Args) any {
	return NewCompressor(a.VM, func(output io.Writer) (Writer, error) {
		switch format := a.String(0); format {
		case "gzip":
			return gzip.NewWriter(output), nil
		case "deflate":
			return zlib.NewWriter(output), nil
		case "deflate-raw":
			return flate.NewWriter(output, flate.DefaultCompression)
		default:
			return nil, checkFormat(format)
		}
	})
}

func compress(a vm.Args) any {
	c := vm.Handle[*compressor](a.VM, a.Argument(0))
	for piece := range slices.Chunk(a.Bytes(1), pieceSize) {
		a.VM.StopIfInterrupted()
		if _, err := c.writer.Write(piece); err != nil {
			return err
		}
	}
	var err error
	if vm.Absent(a.Argument(1)) {
		err = c.writer.Close()
	} else if a.Bool(2) {
		err = c.writer.Flush()
	}
	if err != nil {
		return err
	}
	output := c.output.Bytes()
	c.output = bytes.Buffer{}
	return output
}

// decompressor turns Go's readers, which pull their input, into something that is fed. The reader
// runs as a coroutine, which yields each piece of output, and nil when it needs more input.
type decompressor struct {
	input []byte
	ended bool
	err   error

	yield func([]byte) bool
	next  func() ([]byte, bool)
	stop  func()
}

var errAbandoned = errors.New("the stream was cancelled, or its invocation has ended")

// NewDecompressor gives the handle that the operations feed, decompress and discard take.
func NewDecompressor(v *vm.VM, inflate func(output io.Writer, input *bufio.Reader) error) any {
	d := &decompressor{err: errAbandoned}
	next, stop := iter.Pull(func(yield func([]byte) bool) {
		d.yield = yield
		d.err = inflate(d, bufio.NewReader(d))
	})
	d.next, d.stop = next, realm.Of(v).Track(stop)
	return v.NewHandle(d)
}

func newDecompressor(a vm.Args) any {
	format := a.String(0)
	if err := checkFormat(format); err != nil {
		return err
	}
	return NewDecompressor(a.VM, func(output io.Writer, input *bufio.Reader) error { return inflate(format, output, input) })
}

func (d *decompressor) Write(piece []byte) (int, error) {
	if !d.yield(bytes.Clone(piece)) {
		return 0, errAbandoned
	}
	return len(piece), nil
}

func (d *decompressor) Read(target []byte) (int, error) {
	for len(d.input) == 0 {
		if d.ended {
			return 0, io.EOF
		}
		if !d.yield(nil) {
			return 0, errAbandoned
		}
	}
	n := copy(target, d.input)
	d.input = d.input[n:]
	return n, nil
}

func inflate(format string, output io.Writer, input *bufio.Reader) (err error) {
	var reader io.Reader
	switch format {
	case "gzip":
		var members *gzip.Reader
		members, err = gzip.NewReader(input)
		if err == nil {
			members.Multistream(false) // or it would keep the last piece until it has seen what follows
		}
		reader = members
	case "deflate":
		reader, err = zlib.NewReader(input)
	default:
		reader = flate.NewReader(input)
	}
	if err != nil {
		return err
	}
	if _, err := io.Copy(output, reader); err != nil {
		return err
	}
	if _, err := input.ReadByte(); err == nil {
		return errors.New("there is more data after its end")
	}
	return nil
}

func feed(a vm.Args) any {
	d := vm.Handle[*decompressor](a.VM, a.Argument(0))
	d.input, d.ended = a.Bytes(1), vm.Absent(a.Argument(1))
	return nil
}

func decompress(a vm.Args) any {
	d := vm.Handle[*decompressor](a.VM, a.Argument(0))
	piece, running := d.next()
	if piece != nil {
		return piece
	}
	if !running {
		d.stop()
		if d.err != nil {
			return fmt.Errorf("the data cannot be decompressed: %w", d.err)
		}
	}
	return nil
}

func discard(a vm.Args) any {
	vm.Handle[*decompressor](a.VM, a.Argument(0)).stop()
	return nil
}
