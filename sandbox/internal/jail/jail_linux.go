//go:build amd64 || arm64

package jail

import (
	"os"
	"runtime"

	seccomp "github.com/elastic/go-seccomp-bpf"
	"github.com/landlock-lsm/go-landlock/landlock"
	landlocksys "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

// allowed are the system calls that a worker may make with any arguments.
var allowed = []string{
	"read", "write", "ppoll", "close", // its pipes
	"mmap", "munmap", "madvise", "brk", // the Go heap, Wasm memory, and libc's heap with cgo
	"mprotect",                          // compiled Wasm becomes executable; libc guards thread stacks
	"futex", "sched_yield", "nanosleep", // Go's scheduler
	"epoll_pwait", "epoll_ctl", // Go's poller, made before the jail closes
	"rt_sigaction", "rt_sigprocmask", "rt_sigreturn", "sigaltstack", // preemption
	"getpid", "gettid", // naming itself to tgkill
	"clock_gettime", "gettimeofday", // where the vDSO cannot answer, as for CPU time
	"getrandom",                                  // crypto and Math.random
	"rseq", "set_robust_list", "clock_nanosleep", // libc's threads, with cgo
	"restart_syscall", // a sleep that a stop signal broke into
	"exit", "exit_group",
}

// guarded are the system calls that a worker may make only on itself.
func guarded() []seccomp.NameWithConditions {
	first := func(name string, op seccomp.Operation, value uint64) seccomp.NameWithConditions {
		return seccomp.NameWithConditions{Name: name, Conditions: []seccomp.Condition{{Argument: 0, Operation: op, Value: value}}}
	}
	return []seccomp.NameWithConditions{
		first("clone", seccomp.BitsSet, unix.CLONE_THREAD),  // threads, but no processes
		first("tgkill", seccomp.Equal, uint64(os.Getpid())), // preemption of its own threads
	}
}

func confine() (missing []string) {
	// no_new_privs is per thread, and must hold on the one that installs the filter.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	// A core dump would put a tenant's secrets on disk.
	_ = unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{})
	if err := denyFiles(); err != nil {
		missing = append(missing, "Landlock: "+err.Error())
	}
	if err := filterSystemCalls(); err != nil {
		missing = append(missing, "seccomp: "+err.Error())
	}
	return missing
}

func denyFiles() error {
	// BestEffort would hide that there is no Landlock at all.
	if _, err := landlocksys.LandlockGetABIVersion(); err != nil {
		return err
	}
	return landlock.V6.BestEffort().Restrict()
}

func filterSystemCalls() error {
	return seccomp.LoadFilter(seccomp.Filter{
		NoNewPrivs: true,
		Flag:       seccomp.FilterFlagTSync,
		Policy: seccomp.Policy{
			// An error, not death: libraries probe for files, and cope when there are none.
			DefaultAction: seccomp.ActionErrno,
			Syscalls: []seccomp.SyscallGroup{
				// A filter cannot see clone3's flags. ENOSYS makes libc fall back to clone.
				{Action: seccomp.ActionErrno | seccomp.Action(unix.ENOSYS), Names: []string{"clone3"}},
				{Action: seccomp.ActionAllow, Names: allowed, NamesWithCondtions: guarded()},
			},
		},
	})
}
