// Package url is the URL and URL Pattern standards. It only parses: what may be dialled is for the host to say.
package url

import (
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/realm"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/vm"
)

// Part is what this folder adds to a realm.
func Part() realm.Part {
	return realm.Part{
		Globals: map[string]string{
			"url/pattern":           "URLPattern",
			"url/url":               "URL",
			"url/url-search-params": "URLSearchParams",
		},
		Operations: map[string]vm.Native{
			"parseURL": parseURL, "updateURL": updateURL, "parseQuery": parseQuery, "encodeQuery": encodeQuery,
			"newPattern": newPattern, "matchPattern": matchPattern,
		},
		Classes: []realm.Class{{Module: "url/url", Name: "URL", Construct: newURL}},
	}
}
