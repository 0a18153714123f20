//go:build !nowasm

package worker

import "github.com/paddock-sandbox/paddock/sandbox/internal/wasm"

func init() { engines["wasm"] = wasm.New() }
