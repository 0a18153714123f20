package wasm

import (
	"github.com/tetratelabs/wazero/experimental"
	"golang.org/x/sys/unix"

	"github.com/paddock-sandbox/paddock/sandbox/internal/engine"
)

// smallMemory is the most that is taken from Go's heap. Unmapping interrupts the other cores, which
// costs more than clearing this much.
const smallMemory = 256 << 10

// linearMemory maps the whole cap at once and lets the kernel supply pages as they are touched,
// so growing copies nothing once it is past smallMemory.
type linearMemory struct {
	guest *guest
	// allocated is false for a module that has no memory.
	allocated      bool
	most           uint64
	small, mapping []byte
}

// Allocate implements experimental.MemoryAllocator.
func (m *linearMemory) Allocate(_, declaredMax uint64) experimental.LinearMemory {
	m.allocated, m.most = true, min(declaredMax, uint64(m.guest.inv.MemoryBytes))
	return m
}

// Reallocate ends the run at the cap, so that a guest cannot turn a failed growth into some other failure.
func (m *linearMemory) Reallocate(size uint64) []byte {
	if size > uint64(m.guest.inv.MemoryBytes) {
		panic(&engine.Fault{Kind: engine.FaultMemory, Observed: int64(size)})
	}
	m.guest.heed()
	if size <= smallMemory {
		m.small = append(m.small, make([]byte, int(size)-len(m.small))...)
		return m.small[:size:size]
	}
	if m.mapping == nil {
		var err error
		const flags = unix.MAP_PRIVATE | unix.MAP_ANON | unix.MAP_NORESERVE
		m.mapping, err = unix.Mmap(-1, 0, int(m.most), unix.PROT_READ|unix.PROT_WRITE, flags)
		if err != nil {
			panic(&engine.Fault{Kind: engine.FaultMemory}) // the guest's tables have used up the address space
		}
		copy(m.mapping, m.small)
		m.small = nil
	}
	m.guest.host.Held(int64(size))
	m.guest.heed()
	return m.mapping[:size:size]
}

// Free may be called twice.
func (m *linearMemory) Free() {
	if m.mapping != nil {
		_ = unix.Munmap(m.mapping)
		m.mapping = nil
	}
}
