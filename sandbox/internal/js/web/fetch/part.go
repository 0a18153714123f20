// Package fetch is the Fetch standard: requests, responses, their headers and bodies. It sends nothing
// itself, and leaves grants, redirects and content codings to the host.
package fetch

import (
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/realm"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/vm"
)

// Part is what this folder adds to a realm.
func Part() realm.Part {
	return realm.Part{
		Globals: map[string]string{
			"fetch/fetch":     "fetch",
			"fetch/form-data": "FormData",
			"fetch/headers":   "Headers",
			"fetch/request":   "Request",
			"fetch/response":  "Response",
		},
		Operations: map[string]vm.Native{
			"requestHeaders": requestHeaders, "parseData": parseData, "parseMultipart": parseMultipart,
		},
		Classes: []realm.Class{
			{Module: "fetch/response", Name: "Response", Construct: newTextResponse, Statics: map[string]vm.Native{"json": respondJSON}},
		},
	}
}
