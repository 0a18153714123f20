//go:build !nojs

package worker

import "github.com/paddock-sandbox/paddock/sandbox/internal/js"

var _ = register("js", js.New())
