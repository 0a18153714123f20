package api

import (
	"bytes"
	"encoding/base64"
	"errors"
	"io"
	"net/http"
	"strings"
)

// gRPC-Web's text mode is its binary mode in base64. Browsers' clients use it by default, and Connect lacks it.
const (
	grpcWebBinary = "application/grpc-web"
	grpcWebText   = "application/grpc-web-text"
)

// withWebText serves a call in text mode as one in binary mode.
func withWebText(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		codec, isText := strings.CutPrefix(r.Header.Get("Content-Type"), grpcWebText)
		if !isText {
			next.ServeHTTP(w, r)
			return
		}
		r = r.Clone(r.Context())
		r.Header.Set("Content-Type", grpcWebBinary+codec)
		r.Header.Del("Content-Length")
		r.Body, r.ContentLength = &base64Body{source: r.Body}, -1
		response := &base64Response{ResponseWriter: w}
		next.ServeHTTP(response, r)
		response.endChunk()
	})
}

var errNotBase64 = errors.New("the body is not base64")

// base64Body decodes a body that may be several chunks of base64, each with its own padding.
type base64Body struct {
	source io.ReadCloser
	// digits are fewer than the four that decode together, and decoded is what has not been read yet.
	digits, decoded []byte
	err             error
}

func (b *base64Body) Read(buffer []byte) (int, error) {
	for len(b.decoded) == 0 && b.err == nil {
		b.err = b.fill()
	}
	if len(b.decoded) == 0 {
		return 0, b.err
	}
	n := copy(buffer, b.decoded)
	b.decoded = b.decoded[n:]
	return n, nil
}

func (b *base64Body) fill() error {
	var text [4 << 10]byte
	n, readErr := b.source.Read(text[:])
	b.digits = append(b.digits, text[:n]...)
	for len(b.digits) >= 4 {
		end := len(b.digits) / 4 * 4
		if padding := bytes.IndexByte(b.digits[:end], '='); padding >= 0 {
			end = padding/4*4 + 4
		}
		var err error
		b.decoded, err = base64.StdEncoding.AppendDecode(b.decoded, b.digits[:end])
		if err != nil {
			return errNotBase64
		}
		b.digits = b.digits[end:]
	}
	if errors.Is(readErr, io.EOF) && len(bytes.TrimSpace(b.digits)) > 0 {
		return errNotBase64
	}
	return readErr
}

func (b *base64Body) Close() error { return b.source.Close() }

// base64Response encodes a response, in one padded chunk for each flush.
type base64Response struct {
	http.ResponseWriter
	started bool
	encoder io.WriteCloser
}

func (w *base64Response) WriteHeader(status int) {
	w.start()
	w.ResponseWriter.WriteHeader(status)
}

func (w *base64Response) start() {
	if w.started {
		return
	}
	w.started = true
	w.Header().Del("Content-Length")
	if codec, isBinary := strings.CutPrefix(w.Header().Get("Content-Type"), grpcWebBinary); isBinary {
		w.Header().Set("Content-Type", grpcWebText+codec)
	}
}

func (w *base64Response) Write(data []byte) (int, error) {
	w.start()
	if w.encoder == nil {
		w.encoder = base64.NewEncoder(base64.StdEncoding, w.ResponseWriter)
	}
	return w.encoder.Write(data)
}

func (w *base64Response) endChunk() {
	w.start()
	if w.encoder != nil {
		_ = w.encoder.Close() // a caller who has gone cannot be told
		w.encoder = nil
	}
}

// Flush implements [http.Flusher].
func (w *base64Response) Flush() {
	w.endChunk()
	_ = http.NewResponseController(w.ResponseWriter).Flush() // the next write fails too
}

// Unwrap lets [http.ResponseController] set deadlines.
func (w *base64Response) Unwrap() http.ResponseWriter { return w.ResponseWriter }
