//go:build amd64 || arm64

package jail

import "golang.org/x/sys/unix"

// allowed are the system calls that a worker may make with any arguments.
var allowed = []uint32{
	unix.SYS_READ, unix.SYS_WRITE, unix.SYS_PPOLL, unix.SYS_CLOSE, // its pipes
	unix.SYS_MMAP, unix.SYS_MUNMAP, unix.SYS_MADVISE, unix.SYS_BRK, // the Go heap, Wasm memory, and libc's heap with cgo
	unix.SYS_MPROTECT,                                        // compiled Wasm becomes executable; libc guards thread stacks
	unix.SYS_FUTEX, unix.SYS_SCHED_YIELD, unix.SYS_NANOSLEEP, // Go's scheduler
	unix.SYS_EPOLL_PWAIT, unix.SYS_EPOLL_CTL, // Go's poller, made before the jail closes
	unix.SYS_RT_SIGACTION, unix.SYS_RT_SIGPROCMASK, unix.SYS_RT_SIGRETURN, unix.SYS_SIGALTSTACK, // preemption
	unix.SYS_GETPID, unix.SYS_GETTID, // naming itself to tgkill
	unix.SYS_CLOCK_GETTIME, unix.SYS_GETTIMEOFDAY, // where the vDSO cannot answer, as for CPU time
	unix.SYS_GETRANDOM,                                                // crypto and Math.random
	unix.SYS_RSEQ, unix.SYS_SET_ROBUST_LIST, unix.SYS_CLOCK_NANOSLEEP, // libc's threads, with cgo
	unix.SYS_RESTART_SYSCALL, // a sleep that a stop signal broke into
	unix.SYS_EXIT, unix.SYS_EXIT_GROUP,
}

// rules is the policy for the worker with a pid. Any call that it does not name is denied.
func rules(pid int) []rule {
	var all []rule
	for _, call := range allowed {
		all = append(all, rule{call: call, verdict: allow})
	}
	return append(all,
		// Threads, but no processes.
		rule{call: unix.SYS_CLONE, when: hasBit(unix.CLONE_THREAD), verdict: allow},
		// Preemption of its own threads.
		rule{call: unix.SYS_TGKILL, when: equals(uint32(pid)), verdict: allow},
		// A filter cannot see clone3's flags. This error makes libc fall back to clone.
		rule{call: unix.SYS_CLONE3, verdict: unknown},
	)
}
