//go:build !nowasm

package worker

import "github.com/paddock-sandbox/paddock/sandbox/internal/wasm"

var _ = register("wasm", wasm.New())
