package api

import (
	"cmp"
	"encoding/base64"
	"maps"
	"slices"

	"github.com/paddock-sandbox/paddock/sandbox"
)

const defaultPageSize = 100

type pageRequest interface {
	GetPageSize() uint32
	GetPageToken() string
}

// page returns one page of items in the order of their keys, which are unique. A token is the last
// key of its page, so writes between pages neither repeat nor skip an item.
func page[T any](request pageRequest, items []T, key func(T) string) (chosen []T, next string, err error) {
	after, err := base64.RawURLEncoding.DecodeString(request.GetPageToken())
	if err != nil {
		return nil, "", sandbox.Failf(sandbox.CodeBadRequest, "pageToken is not a nextPageToken of this list")
	}
	remaining := map[string]T{}
	for _, item := range items {
		if k := key(item); k > string(after) {
			remaining[k] = item
		}
	}
	keys := slices.Sorted(maps.Keys(remaining))
	if size := int(cmp.Or(request.GetPageSize(), defaultPageSize)); len(keys) > size {
		keys, next = keys[:size], base64.RawURLEncoding.EncodeToString([]byte(keys[size-1]))
	}
	for _, k := range keys {
		chosen = append(chosen, remaining[k])
	}
	return chosen, next, nil
}

func valuesOf[V any](m map[string]V) []V { return slices.Collect(maps.Values(m)) }
