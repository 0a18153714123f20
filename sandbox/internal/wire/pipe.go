package wire

import (
	"time"

	"golang.org/x/sys/unix"
)

// LingerTime is the moment for which [Pipe.Linger] waits.
const LingerTime = 5 * time.Millisecond

// Readable says, without waiting, whether there is something to read.
func (p *Pipe) Readable() (readable bool) {
	_ = p.raw.Control(func(fd uintptr) {
		n, _ := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0)
		readable = n > 0
	})
	return readable
}
