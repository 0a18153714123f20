// Package zlib is node:zlib's formats and options, on the pumps of the Compression standard.
package zlib

import (
	"bufio"
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"errors"
	"hash/crc32"
	"io"

	"github.com/andybalholm/brotli"

	"github.com/paddock-sandbox/paddock/sandbox/internal/js/realm"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/vm"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/web/compression"
)

// Part is what this folder adds to a realm.
func Part() realm.Part {
	return realm.Part{Operations: map[string]vm.Native{"newZlibWriter": newWriter, "newZlibReader": newReader, "crc32": checksum}}
}

func checksum(a vm.Args) any { return crc32.Update(uint32(a.Int(1)), crc32.IEEETable, a.Bytes(0)) }

func newWriter(a vm.Args) any {
	level, dictionary := a.Int(1), bytes.Clone(a.Bytes(3))
	return compression.NewCompressor(a.VM, func(output io.Writer) (compression.Writer, error) {
		switch a.String(0) {
		case "gzip":
			return gzip.NewWriterLevel(output, level)
		case "deflate":
			return zlib.NewWriterLevelDict(output, level, dictionary)
		case "raw":
			return flate.NewWriterDict(output, level, dictionary)
		}
		return brotli.NewWriterOptions(output, brotli.WriterOptions{Quality: level, LGWin: a.Int(2)}), nil
	})
}

func newReader(a vm.Args) any {
	format, isPartial, dictionary := a.String(0), a.Bool(1), bytes.Clone(a.Bytes(2))
	return compression.NewDecompressor(a.VM, func(output io.Writer, input *bufio.Reader) error {
		err := inflate(format, dictionary, output, input)
		if isPartial && (errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)) {
			return nil
		}
		return err
	})
}

// inflate ignores what follows the data, as Node does.
func inflate(format string, dictionary []byte, output io.Writer, input *bufio.Reader) (err error) {
	var reader io.Reader
	switch {
	case format == "gzip", format == "either" && startsMember(input):
		return gunzip(output, input)
	case format == "brotli":
		reader = brotli.NewReader(input)
	case format == "raw":
		reader = flate.NewReaderDict(input, dictionary)
	default:
		reader, err = zlib.NewReaderDict(input, dictionary)
	}
	if err == nil {
		_, err = io.Copy(output, reader)
	}
	return err
}

func startsMember(input *bufio.Reader) bool {
	magic, _ := input.Peek(2) // An error leaves it short.
	return string(magic) == "\x1f\x8b"
}

// gunzip reads one member at a time. Left to itself, Go keeps the end of each until it has seen what follows.
func gunzip(output io.Writer, input *bufio.Reader) error {
	var member gzip.Reader
	piece := make([]byte, 32<<10)
	for more := true; more; more = startsMember(input) {
		if err := member.Reset(input); err != nil {
			return err
		}
		member.Multistream(false)
		if _, err := io.CopyBuffer(output, &member, piece); err != nil {
			return err
		}
	}
	return nil
}
