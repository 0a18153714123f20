// Package compression is the Compression standard. The content codings of replies are the host's to undo.
package compression

import (
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/realm"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/vm"
)

// Part is what this folder adds to a realm.
func Part() realm.Part {
	return realm.Part{
		Globals: map[string]string{
			"compression/compression": "CompressionStream DecompressionStream",
		},
		Operations: map[string]vm.Native{
			"newCompressor": newCompressor, "compress": compress,
			"newDecompressor": newDecompressor, "feed": feed, "decompress": decompress, "discard": discard,
		},
	}
}
