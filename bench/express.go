package main

import (
	"os"
	"os/exec"
	"time"
)

// express times single requests to an Express app. The pause before each lets an idle worker evaluate ahead.
func express(b *bench) {
	for _, variant := range []struct{ name, flag string }{
		{"fresh, and not evaluated ahead", "--config=READS_CLOCK=yes"},
		{"fresh, and evaluated ahead", "--config=READS_CLOCK="},
		{"with reuse", "--reuse"},
	} {
		s := b.serve()
		deploy := exec.Command(*binary, "deploy", "bench/handlers/express.ts", "--node", "--mount=/h", "--access=public",
			"--url="+s.api, "--token="+token, variant.flag)
		deploy.Stderr = os.Stderr
		check(deploy.Run())
		took := medianTime(31, func(int) time.Duration {
			time.Sleep(300 * time.Millisecond)
			return s.time("default", "?page=2", nil)
		})
		report("%s: %v", variant.name, took)
	}
}
