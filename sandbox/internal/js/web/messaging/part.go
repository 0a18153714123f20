// Package messaging is HTML's structured cloning and message channels. Nothing is passed beyond the one realm.
package messaging

import "github.com/paddock-sandbox/paddock/sandbox/internal/js/realm"

// Part is what this folder adds to a realm.
func Part() realm.Part {
	return realm.Part{
		Globals: map[string]string{
			"messaging/channel":          "MessageChannel MessagePort MessageEvent",
			"messaging/structured-clone": "structuredClone",
		},
	}
}
