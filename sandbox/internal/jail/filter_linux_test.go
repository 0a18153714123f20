//go:build amd64 || arm64

package jail

import (
	"encoding/binary"
	"slices"
	"testing"

	"github.com/elastic/go-seccomp-bpf/arch"
	"github.com/stretchr/testify/require"
	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

// The filter runs in an interpreter on every system call of both architectures, whichever one this is.
func TestTheFilterAllowsWhatItsRulesSayAndNoMore(t *testing.T) {
	native, err := arch.GetInfo("")
	require.NoError(t, err)
	require.EqualValues(t, native.ID, architecture())
	var free []string
	for _, call := range allowed {
		free = append(free, native.SyscallNumbers[int(call)])
	}

	for _, target := range []*arch.Info{arch.X86_64, arch.AARCH64} {
		t.Run(target.Name, func(t *testing.T) {
			// With this pid, a rule that took clone's argument for the call's number would go on to allow it.
			pid := target.SyscallNames["tgkill"]
			renumbered := rules(pid)
			for i, r := range renumbered {
				number, exists := target.SyscallNames[native.SyscallNumbers[int(r.call)]]
				require.True(t, exists, "system call %d", r.call)
				renumbered[i].call = uint32(number)
			}
			vm, err := bpf.NewVM(assemble(uint32(target.ID), renumbered))
			require.NoError(t, err)
			verdict := func(architecture uint32, call, argument int) uint32 {
				// The interpreter reads words as a network has them, and the kernel as the machine does.
				data := make([]byte, 64)
				binary.BigEndian.PutUint32(data[callOffset:], uint32(call))
				binary.BigEndian.PutUint32(data[architectureOffset:], architecture)
				binary.BigEndian.PutUint32(data[firstArgumentOffset:], uint32(argument))
				result, err := vm.Run(data)
				require.NoError(t, err)
				return uint32(result)
			}

			arguments := []int{unix.CLONE_THREAD, unix.CLONE_THREAD | unix.CLONE_VM, unix.CLONE_VM | unix.CLONE_NEWUSER}
			for number := range 512 {
				arguments = append(arguments, number)
			}
			for call := range 512 {
				name := target.SyscallNumbers[call]
				for _, argument := range arguments {
					want := deny
					switch {
					case slices.Contains(free, name),
						name == "clone" && argument&unix.CLONE_THREAD != 0,
						name == "tgkill" && argument == pid:
						want = allow
					case name == "clone3":
						want = unknown
					}
					if got := verdict(uint32(target.ID), call, argument); got != want {
						t.Fatalf("%s(%#x) gives %#x, not %#x", name, argument, got, want)
					}
				}
				const x32Bit = 0x40000000
				require.Equal(t, deny, verdict(uint32(target.ID), call|x32Bit, 0))
				require.Equal(t, deny, verdict(unix.AUDIT_ARCH_I386, call, 0))
				require.Equal(t, deny, verdict(unix.AUDIT_ARCH_ARM, call, 0))
			}
		})
	}
}
