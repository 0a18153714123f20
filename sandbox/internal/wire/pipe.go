package wire

import "golang.org/x/sys/unix"

// Readable says, without waiting, whether there is something to read.
func (p *Pipe) Readable() (readable bool) {
	_ = p.raw.Control(func(fd uintptr) {
		n, _ := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0)
		readable = n > 0
	})
	return readable
}
