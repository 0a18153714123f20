//go:build !linux

package wire

import "os"

// Pipe is one end of a non-blocking pipe.
type Pipe struct{ *os.File }

// NewPipe takes over a non-blocking file.
func NewPipe(file *os.File) *Pipe { return &Pipe{file} }

// Linger leaves all waiting to Go's poller on this system.
func (*Pipe) Linger() (readable bool) { return false }
