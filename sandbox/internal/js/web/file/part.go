// Package file is Blob and File. Their bytes are in memory: there is no file system.
package file

import "github.com/paddock-sandbox/paddock/sandbox/internal/js/realm"

// Part is what this folder adds to a realm.
func Part() realm.Part {
	return realm.Part{
		Globals: map[string]string{
			"file/blob": "Blob File",
		},
	}
}
