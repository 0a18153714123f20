//go:build !linux

package wire

import (
	"os"
	"syscall"
)

// Pipe is one end of a non-blocking pipe.
type Pipe struct {
	*os.File
	raw syscall.RawConn
}

// NewPipe takes over a non-blocking file.
func NewPipe(file *os.File) *Pipe {
	raw, _ := file.SyscallConn() // fails only for a nil file
	return &Pipe{File: file, raw: raw}
}

// Linger leaves all waiting to Go's poller on this system.
func (*Pipe) Linger() (readable bool) { return false }
