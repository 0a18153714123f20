package body

import (
	"compress/gzip"
	"compress/zlib"
	"io"
	"strings"
)

// Inflate undoes a Content-Encoding, or says that it is unknown. It reads nothing until asked.
func Inflate(encoding string, source io.Reader) (io.Reader, bool) {
	switch strings.ToLower(encoding) {
	case "identity":
		return source, true
	case "gzip", "x-gzip":
		return &lazy{open: func() (io.Reader, error) { return gzip.NewReader(source) }}, true
	case "deflate":
		return &lazy{open: func() (io.Reader, error) { return zlib.NewReader(source) }}, true
	}
	return nil, false
}

// lazy puts off opening a decompressor, which blocks until its header has arrived.
type lazy struct {
	open   func() (io.Reader, error)
	reader io.Reader
	err    error
}

func (l *lazy) Read(buffer []byte) (int, error) {
	if l.open != nil {
		l.reader, l.err = l.open()
		l.open = nil
	}
	if l.err != nil {
		return 0, l.err
	}
	return l.reader.Read(buffer)
}
