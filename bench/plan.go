package main

import (
	"cmp"
	"fmt"
)

// planOverhead compares hello under a rate and both budgets, none of which it reaches, with hello under none.
// Usage is always counted. To see its cost too, give -baseline a binary from before it was.
func planOverhead(b *bench) {
	bound := b.serve("--requests-per-minute=1000000000",
		fmt.Sprint("--quota-monthly-invocations=", int64(1e15)), "--quota-monthly-cpu=10000h")
	free := b.serveWith(cmp.Or(*baseline, *binary))
	for _, s := range []*server{bound, free} {
		s.mount("default", script("hello"), false)
	}
	with, without := inTurns(rateOf(bound.gateway+"/h", connections), rateOf(free.gateway+"/h", connections))
	report("%.0f a second with a rate and budgets, against %.0f without: %.0f%%", with, without, 100*with/without)
}
