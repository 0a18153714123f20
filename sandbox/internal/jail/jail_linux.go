//go:build amd64 || arm64

package jail

import (
	"os"
	"runtime"

	"github.com/landlock-lsm/go-landlock/landlock"
	landlocksys "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

func confine() (missing []string) {
	// no_new_privs is per thread, and must hold on the one that installs the filter.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	// A core dump would put a tenant's secrets on disk.
	_ = unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{})
	if err := denyFiles(); err != nil {
		missing = append(missing, "Landlock: "+err.Error())
	}
	if err := install(assemble(architecture(), rules(os.Getpid()))); err != nil {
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

func architecture() uint32 {
	if runtime.GOARCH == "arm64" {
		return unix.AUDIT_ARCH_AARCH64
	}
	return unix.AUDIT_ARCH_X86_64
}
