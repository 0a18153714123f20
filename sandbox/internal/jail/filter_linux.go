//go:build amd64 || arm64

package jail

import (
	"fmt"
	"unsafe"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

// What a filter can answer. A denial is an error, not death: libraries probe for files, and cope when there are none.
const (
	allow   = unix.SECCOMP_RET_ALLOW
	deny    = unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)
	unknown = unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)
)

// Where the kernel's seccomp_data has its fields. Of the first argument this is the low half, which is
// all that the kernel reads of clone's flags and of a pid.
const (
	callOffset          = 0
	architectureOffset  = 4
	firstArgumentOffset = 16
)

// rule is the verdict on one system call. If its condition fails, the call is denied.
type rule struct {
	call    uint32
	when    *condition
	verdict uint32
}

// condition is a test of a call's first argument.
type condition struct {
	test  bpf.JumpTest
	value uint32
}

func hasBit(bit uint32) *condition   { return &condition{bpf.JumpBitsSet, bit} }
func equals(value uint32) *condition { return &condition{bpf.JumpEqual, value} }

// assemble makes a filter for one architecture. Every way through a rule that matches ends in a verdict, so
// no rule can mistake an argument that another has loaded for the call's number.
func assemble(architecture uint32, rules []rule) []bpf.Instruction {
	load := func(offset uint32) bpf.Instruction { return bpf.LoadAbsolute{Off: offset, Size: 4} }
	program := []bpf.Instruction{
		// The same numbers mean other calls to another architecture, such as the 32-bit one.
		load(architectureOffset),
		bpf.JumpIf{Cond: bpf.JumpEqual, Val: architecture, SkipTrue: 1},
		bpf.RetConstant{Val: deny},
		load(callOffset),
	}
	for _, r := range rules {
		var block []bpf.Instruction
		if r.when != nil {
			block = []bpf.Instruction{
				load(firstArgumentOffset),
				bpf.JumpIf{Cond: r.when.test, Val: r.when.value, SkipTrue: 1},
				bpf.RetConstant{Val: deny},
			}
		}
		block = append(block, bpf.RetConstant{Val: r.verdict})
		program = append(program, bpf.JumpIf{Cond: bpf.JumpEqual, Val: r.call, SkipFalse: uint8(len(block))})
		program = append(program, block...)
	}
	return append(program, bpf.RetConstant{Val: deny})
}

// install puts a filter on all threads of this process. The calling goroutine must be locked to its thread.
func install(program []bpf.Instruction) error {
	raw, err := bpf.Assemble(program)
	if err != nil {
		return err
	}
	filter := make([]unix.SockFilter, len(raw))
	for i, instruction := range raw {
		filter[i] = unix.SockFilter{Code: instruction.Op, Jt: instruction.Jt, Jf: instruction.Jf, K: instruction.K}
	}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("cannot set no_new_privs: %w", err)
	}
	header := &unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	thread, _, errno := unix.Syscall(unix.SYS_SECCOMP,
		unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_TSYNC, uintptr(unsafe.Pointer(header)))
	if errno != 0 {
		return fmt.Errorf("cannot install the filter: %w", errno)
	}
	if thread != 0 {
		return fmt.Errorf("cannot install the filter on thread %d", thread)
	}
	return nil
}
