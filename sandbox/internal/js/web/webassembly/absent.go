//go:build nowasm

package webassembly

import "github.com/paddock-sandbox/paddock/sandbox/internal/js/vm"

// Built says whether this binary has wazero.
const Built = false

// operations has none, since each way into the API first asks the invocation whether it may be used.
func operations() map[string]vm.Native { return nil }
