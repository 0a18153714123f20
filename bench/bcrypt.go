package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// bcrypt runs one bundle, whose work is WebAssembly inside JavaScript, here and on Node.
func bcrypt(b *bench) {
	s, bundle, file := b.serve(), script("bcrypt"), filepath.Join(b.scratch(), "handler.mjs")
	s.mount("default", bundle, false)
	ours := medianTime(9, func(int) time.Duration { return s.time("default", "", nil) })

	check(os.WriteFile(file, bundle, 0o600))
	theirs := must(time.ParseDuration(string(must(exec.Command("node", "bench/node.mjs", file).Output()))))
	report("bcrypt at cost 11 through hash-wasm: %v against Node's %v: %.2f times", ours, theirs, float64(ours)/float64(theirs))
}
