// Package encoding is the Encoding standard, and HTML's base64 functions.
package encoding

import (
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/realm"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/vm"
)

// Part is what this folder adds to a realm.
func Part() realm.Part {
	return realm.Part{
		Globals: map[string]string{
			"encoding/base64":           "atob btoa",
			"encoding/encoding":         "TextEncoder TextDecoder",
			"encoding/encoding-streams": "TextEncoderStream TextDecoderStream",
		},
		Operations: map[string]vm.Native{
			"newDecoder": newDecoder, "decode": decode, "strictBase64": strictBase64,
		},
	}
}
