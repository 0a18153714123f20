package process

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Missing lists the controls that this system lacks.
func Missing() []string { return nil }

// This name still works after the file has been replaced by an upgrade.
func executable() (string, error) { return "/proc/self/exe", nil }

// A group of its own keeps the terminal's signals away. A session of its own would defeat priorities.
func attributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

// tune has the kernel pick a worker, and not the server, if the machine runs out of memory.
func (p *Process) tune() {
	_ = os.WriteFile(fmt.Sprintf("/proc/%d/oom_score_adj", p.os.Pid), []byte("1000"), 0)
}

// CPU is the processor time that the process has used.
func (p *Process) CPU() time.Duration {
	const schedulerClock = 2 // as clock_getcpuclockid(3) composes it
	var used unix.Timespec
	// A raw call, since it cannot block, and Go's scheduler costs more than it does.
	_, _, _ = unix.RawSyscall(unix.SYS_CLOCK_GETTIME, uintptr(^p.os.Pid<<3|schedulerClock), uintptr(unsafe.Pointer(&used)), 0)
	return time.Duration(used.Nano())
}

// Footprint is zero if the process has ended.
func (p *Process) Footprint() Footprint {
	var mapped, resident int64
	statm, _ := os.ReadFile(fmt.Sprintf("/proc/%d/statm", p.os.Pid))
	_, _ = fmt.Sscan(string(statm), &mapped, &resident)
	page := int64(os.Getpagesize())
	return Footprint{Mapped: mapped * page, Resident: resident * page}
}

// LimitAddressSpace is the backstop for one huge allocation. The jail denies the worker the
// system calls that would raise it.
func (p *Process) LimitAddressSpace(bytes int64) error {
	if raceDetector || bytes == p.addressSpace {
		return nil
	}
	var limit unix.Rlimit
	if err := unix.Prlimit(p.os.Pid, unix.RLIMIT_AS, nil, &limit); err != nil {
		return err
	}
	limit.Cur, p.addressSpace = min(uint64(bytes), limit.Max), bytes
	return unix.Prlimit(p.os.Pid, unix.RLIMIT_AS, &limit, nil)
}

// Demote makes the process yield to all others. Without root that cannot be undone.
func (p *Process) Demote() {
	_ = unix.Setpriority(unix.PRIO_PGRP, p.os.Pid, 19)
}

// Confine keeps the process off a quarter of the cores, and off at least one if there are two.
// Priority alone is not enough: a task that wakes still waits out the runaway's time slice.
// With confined false the process gets all the cores back.
func (p *Process) Confine(confined bool) {
	var cores unix.CPUSet
	if unix.SchedGetaffinity(os.Getpid(), &cores) != nil {
		return
	}
	keep := cores.Count()
	if confined {
		keep = max(1, keep-max(1, keep/4))
	}
	for core := 0; cores.Count() > keep; core++ {
		cores.Clear(core)
	}
	for _, thread := range p.threads() {
		_ = unix.SchedSetaffinity(thread, &cores)
	}
}

// Stalled reports that every thread is asleep or stopped, as opposed to busy or starved.
func (p *Process) Stalled() bool {
	before := p.CPU()
	for _, thread := range p.threads() {
		stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%d/stat", p.os.Pid, thread))
		if state := string(stat[bytes.LastIndexByte(stat, ')')+1:]); strings.HasPrefix(state, " R") || strings.HasPrefix(state, " D") {
			return false
		}
	}
	// Work may have moved from a thread that was yet to be read to one that had been.
	return p.CPU() == before
}

func (p *Process) threads() (ids []int) {
	entries, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", p.os.Pid))
	for _, entry := range entries {
		if id, err := strconv.Atoi(entry.Name()); err == nil {
			ids = append(ids, id)
		}
	}
	return ids
}
