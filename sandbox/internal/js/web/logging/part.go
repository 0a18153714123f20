// Package logging is the console standard, with values formatted as Node does. It does not know where lines go.
package logging

import "github.com/paddock-sandbox/paddock/sandbox/internal/js/realm"

// Part is what this folder adds to a realm.
func Part() realm.Part {
	return realm.Part{
		Globals: map[string]string{
			"logging/console": "console",
		},
	}
}
