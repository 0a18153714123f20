//go:build !linux

package process

import (
	"os"
	"runtime"
	"syscall"
	"time"
)

// Missing lists the controls that this system lacks.
func Missing() []string {
	reason := ": not on " + runtime.GOOS
	return []string{
		"address-space limit (one huge allocation can pass memory_bytes before it is stopped)" + reason,
		"CPU accounting from outside (usage has no CPU time, and cpu_ms does not stop Wasm)" + reason,
		"parent-death signal (a worker in a Wasm loop outlives a killed server)" + reason,
	}
}

func executable() (string, error) { return os.Executable() }

func attributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

func (p *Process) tune() {}

// CPU is unknown here.
func (p *Process) CPU() time.Duration { return 0 }

// Footprint is unknown here.
func (p *Process) Footprint() Footprint { return Footprint{} }

// LimitAddressSpace does nothing here: the worker's own watch on its heap is the only one.
func (p *Process) LimitAddressSpace(int64) error { return nil }

// Demote makes the process yield to all others. Without root that cannot be undone.
func (p *Process) Demote() { _ = syscall.Setpriority(syscall.PRIO_PGRP, p.os.Pid, 19) }

// Confine does nothing here: a process cannot be tied to cores.
func (p *Process) Confine(bool) {}

// Stalled is unknown here.
func (p *Process) Stalled() bool { return false }
