package wasm

import (
	"bytes"
	"crypto/sha256"
	"io"
	"reflect"

	"github.com/tetratelabs/wazero"
)

// nativeCode is the compiled form of one module, as wazero would keep it in a file.
type nativeCode struct{ bytes []byte }

func (c *nativeCode) Get([sha256.Size]byte) (io.ReadCloser, bool, error) {
	return io.NopCloser(bytes.NewReader(c.bytes)), len(c.bytes) > 0, nil
}

func (c *nativeCode) Add(_ [sha256.Size]byte, content io.Reader) (err error) {
	c.bytes, err = io.ReadAll(content)
	return err
}

func (c *nativeCode) Delete([sha256.Size]byte) error {
	c.bytes = nil
	return nil
}

// cacheOn makes wazero keep native code in memory that can be sent to another worker. It offers
// only a directory for that, and a worker has no files, so this sets the private field behind
// the directory. A test fails if an upgrade moves it.
func cacheOn(code *nativeCode) wazero.CompilationCache {
	cache := wazero.NewCompilationCache()
	field := reflect.ValueOf(cache).Elem().FieldByName("fileCache")
	reflect.NewAt(field.Type(), field.Addr().UnsafePointer()).Elem().Set(reflect.ValueOf(code))
	return cache
}
