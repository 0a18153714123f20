package wire

import (
	"os"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/paddock-sandbox/paddock/sandbox/internal/engine"
)

// smallTransfer is the most that is moved without telling Go's scheduler.
const smallTransfer = engine.ChunkBytes

// Pipe is one end of a non-blocking pipe. A transfer that need not wait goes around Go's
// scheduler, which would wake its monitor thread for each, at more than the transfer's own cost.
type Pipe struct {
	*os.File
	raw syscall.RawConn
}

// NewPipe takes over a non-blocking file.
func NewPipe(file *os.File) *Pipe {
	raw, _ := file.SyscallConn() // fails only for a nil file
	return &Pipe{File: file, raw: raw}
}

func (p *Pipe) Read(into []byte) (int, error) {
	if n := transfer(p.raw.Read, unix.SYS_READ, into); n > 0 {
		return n, nil
	}
	return p.File.Read(into)
}

func (p *Pipe) Write(data []byte) (int, error) {
	n := transfer(p.raw.Write, unix.SYS_WRITE, data)
	if n == len(data) {
		return n, nil
	}
	rest, err := p.File.Write(data[n:])
	return n + rest, err
}

// transfer returns 0 at the end and on any error, for the file's own method to name.
func transfer(whenReady func(func(fd uintptr) bool) error, call uintptr, buf []byte) (moved int) {
	_ = whenReady(func(fd uintptr) bool {
		n, _, errno := unix.RawSyscall(call, fd, uintptr(unsafe.Pointer(unsafe.SliceData(buf))), uintptr(min(len(buf), smallTransfer)))
		if errno == 0 {
			moved = int(n)
		}
		return errno != unix.EAGAIN
	})
	return moved
}

// Linger waits a moment for something to read, and holds up all other goroutines meanwhile. For a
// busy worker that is much cheaper than Go's poller.
func (p *Pipe) Linger() (readable bool) {
	_ = p.raw.Control(func(fd uintptr) {
		wanted, moment := unix.PollFd{Fd: int32(fd), Events: unix.POLLIN}, unix.NsecToTimespec(int64(LingerTime))
		n, _, errno := unix.RawSyscall6(unix.SYS_PPOLL, uintptr(unsafe.Pointer(&wanted)), 1, uintptr(unsafe.Pointer(&moment)), 0, 0, 0)
		readable = errno == 0 && n > 0
	})
	return readable
}
