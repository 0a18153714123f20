package node

import (
	"cmp"
	"net"

	"golang.org/x/sys/unix"
)

// holdOffConnections makes a listener ignore new connections while it accepts those in its queue.
// Closing it would reset these, perhaps after their request was sent, and a proxy cannot safely retry
// that. A client that is ignored tries again in a second, is refused, and goes to another node.
func holdOffConnections(listener net.Listener) error {
	const flagsOffset, syn = 13, 0x02 // in the TCP header
	dropSYN := []unix.SockFilter{
		{Code: unix.BPF_LD | unix.BPF_B | unix.BPF_ABS, K: flagsOffset},
		{Code: unix.BPF_JMP | unix.BPF_JSET | unix.BPF_K, K: syn, Jf: 1},
		{Code: unix.BPF_RET | unix.BPF_K, K: 0},
		{Code: unix.BPF_RET | unix.BPF_K, K: ^uint32(0)},
	}
	raw, err := listener.(*net.TCPListener).SyscallConn()
	if err != nil {
		return err
	}
	var attachErr error
	err = raw.Control(func(fd uintptr) {
		program := &unix.SockFprog{Len: uint16(len(dropSYN)), Filter: &dropSYN[0]}
		attachErr = unix.SetsockoptSockFprog(int(fd), unix.SOL_SOCKET, unix.SO_ATTACH_FILTER, program)
	})
	return cmp.Or(err, attachErr)
}
