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

// pieceSize is the most that one step compresses or inflates.
const pieceSize = 64 << 10

func checkFormat(format string) error {
	if format != "gzip" && format != "deflate" && format != "deflate-raw" {
		return fmt.Errorf("%.40q is not a format of compression: use gzip, deflate or deflate-raw", format)
	}
	return nil
}

type compressor struct {
	writer io.WriteCloser
	output bytes.Buffer
}

func newCompressor(a vm.Args) any {
	c := &compressor{}
	switch format := a.String(0); format {
	case "gzip":
		c.writer = gzip.NewWriter(&c.output)
	case "deflate":
		c.writer = zlib.NewWriter(&c.output)
	case "deflate-raw":
		c.writer = vm.Must(flate.NewWriter(&c.output, flate.DefaultCompression))
	default:
		return checkFormat(format)
	}
	return a.VM.NewHandle(c)
}

func compress(a vm.Args) any {
	c := vm.Handle[*compressor](a.VM, a.Argument(0))
	for piece := range slices.Chunk(a.Bytes(1), pieceSize) {
		a.VM.StopIfInterrupted()
		if _, err := c.writer.Write(piece); err != nil {
			return err
		}
	}
	if vm.Absent(a.Argument(1)) {
		if err := c.writer.Close(); err != nil {
			return err
		}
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

func newDecompressor(a vm.Args) any {
	format := a.String(0)
	if err := checkFormat(format); err != nil {
		return err
	}
	d := &decompressor{err: errAbandoned}
	next, stop := iter.Pull(func(yield func([]byte) bool) {
		d.yield = yield
		d.err = d.inflate(format)
	})
	d.next, d.stop = next, realm.Of(a.VM).Track(stop)
	return a.VM.NewHandle(d)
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

func (d *decompressor) inflate(format string) (err error) {
	input := bufio.NewReader(d)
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
	for piece := make([]byte, pieceSize); err == nil; {
		var n int
		n, err = reader.Read(piece)
		if n > 0 && !d.yield(bytes.Clone(piece[:n])) {
			return errAbandoned
		}
	}
	if !errors.Is(err, io.EOF) {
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
