//go:build !linux

package node

import (
	"errors"
	"net"
)

// holdOffConnections needs Linux's socket filters.
func holdOffConnections(net.Listener) error { return errors.ErrUnsupported }
