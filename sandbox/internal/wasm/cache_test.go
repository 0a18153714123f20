package wasm

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paddock-sandbox/paddock/sandbox/internal/engine"
)

func TestNativeCodeTravels(t *testing.T) {
	// (func (export "_start"))
	module := []byte("\x00asm\x01\x00\x00\x00\x01\x04\x01\x60\x00\x00\x03\x02\x01\x00" +
		"\x07\x0a\x01\x06_start\x00\x00\x0a\x04\x01\x02\x00\x0b")
	artifact, err := New().Compile(&engine.Source{Filename: "a.wasm", Bytes: module})
	require.NoError(t, err)
	program, err := New().Load(artifact.Bytes)
	require.NoError(t, err)
	program.Close()

	// Only a Load that reads the native code, and does not compile again, can notice this.
	_, err = New().Load(artifact.Bytes[:len(artifact.Bytes)-8])
	assert.ErrorContains(t, err, "compilationcache")
}
