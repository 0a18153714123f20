//go:build !nojs

package worker

import "github.com/paddock-sandbox/paddock/sandbox/internal/js"

func init() { engines["js"] = js.New() }
