package main

import (
	"fmt"
	"sync"
	"time"

	paddockv1 "github.com/paddock-sandbox/paddock/gen/paddock/v1"
)

func firstRequests(b *bench) {
	const tenants = 21
	s, hello := b.serve(), script("hello")
	for i := range tenants {
		s.mount(fmt.Sprint("t", i), hello, false)
	}
	s.endWorkers()
	first := medianTime(tenants, func(i int) time.Duration {
		time.Sleep(200 * time.Millisecond)
		return s.time(fmt.Sprint("t", i), "", nil)
	})
	s.endWorkers()
	burst := medianTime(tenants, func(i int) time.Duration { return s.time(fmt.Sprint("t", i), "", nil) })
	s.mount("default", hello, false)
	_, warm := wrk(s.gateway+"/h", 1, 3)
	report("a tenant with no worker: %v, or %v with no pause between tenants; a warm hello's p99: %v", first, burst, warm)
}

func idleMemory(b *bench) {
	s := b.serve()
	for _, state := range []string{"after a deploy", "after 3 s of load"} {
		s.mount("default", script("hello"), false)
		if state != "after a deploy" {
			wrk(s.gateway+"/h", connections, 3)
		}
		time.Sleep(20 * time.Second)
		var worker, private float64
		for _, pid := range s.workers() {
			worker, private = max(worker, mebibytes(pid, "smaps_rollup", "Pss")), max(private, mebibytes(pid, "status", "RssAnon"))
		}
		report("20 s %s: the server has %.0f MiB resident (%.0f private), the largest of %d workers %.1f MiB PSS (%.1f private)",
			state, mebibytes(s.pid, "status", "VmRSS"), mebibytes(s.pid, "status", "RssAnon"), len(s.workers()), worker, private)
	}
}

func manyTenants(b *bench) {
	const tenants, workers = 1000, 32
	s, hello, most := b.serve(fmt.Sprint("--max-workers=", workers)), script("hello"), 0
	for i := range tenants {
		s.mount(fmt.Sprint("t", i), hello, false)
	}
	took := medianTime(tenants, func(i int) time.Duration {
		defer func() { most = max(most, len(s.workers())) }()
		return s.time(fmt.Sprint("t", i), "", nil)
	})
	report("%d tenants in turn, none failed: %v each, with at most %d workers of %d", tenants, took, most, workers)
}

func largeBodies(b *bench) {
	s := b.serve()
	s.mount("default", []byte("export default (msg) => [msg.bytes.length]"), false)
	before := mebibytes(s.pid, "status", "VmHWM")
	small, large := make([]byte, 1e7), make([]byte, 1e8)
	s.time("default", "", large)
	grew := mebibytes(s.pid, "status", "VmHWM") - before
	times := map[int]time.Duration{}
	for _, body := range [][]byte{small, large} {
		times[len(body)] = medianTime(9, func(int) time.Duration {
			time.Sleep(300 * time.Millisecond)
			return s.time("default", "", body)
		})
	}
	report("10 MB in %v, 100 MB in %v: %.1f times", times[1e7], times[1e8], float64(times[1e8])/float64(times[1e7]))
	report("the server grew by %.0f MiB for one body of 95 MiB, and by %.0f after ten", grew, mebibytes(s.pid, "status", "VmHWM")-before)
}

func wasm(b *bench) {
	s := b.serve()
	s.mount("js", script("primes"), false)
	s.mount("c", b.fromC("sdk/examples/wasm-c/primes.c"), false)
	for _, tenant := range []string{"js", "c"} {
		took := medianTime(9, func(int) time.Duration { return s.time(tenant, "?n=1000000", nil) })
		report("primes below a million, in %s: %v", tenant, took)
	}

	module, start := b.compile("go", "build", "./bench/handlers/large"), time.Now()
	s.mount("go", module, false)
	report("a Go module of %.1f MB deploys and mounts in %v", float64(len(module))/1e6, time.Since(start).Round(100*time.Millisecond))
	first := medianTime(5, func(int) time.Duration {
		s.endWorkers()
		return s.time("go", "", nil)
	})
	later := medianTime(21, func(int) time.Duration { return s.time("go", "", nil) })
	report("a new worker's first call to it: %v; later ones: %v", first, later)
}

func logsAtScale(b *bench) {
	const perInvocation, batch = 50, 200
	s := b.serve("--quota-logs=16GiB")
	chatty := fmt.Appendf(nil, `export default () => { for (let i = 1; i < %d; i++) console.log("line", i) }`, perInvocation)
	s.mount("default", chatty, false)
	client := s.client("default")
	var traces []string
	lookUp := func(trace string) time.Duration {
		start := time.Now()
		if page := must(client.Sandbox.GetLogs(ctx, &paddockv1.GetLogsRequest{TraceId: trace})); len(page.GetRecords()) != perInvocation {
			panic("a trace has lost records")
		}
		return time.Since(start)
	}
	for _, records := range []int{500_000, 5_000_000} {
		for len(traces)*perInvocation < records {
			written := make([]string, batch)
			var writers sync.WaitGroup
			for writer := range 4 {
				writers.Go(func() {
					for i := writer; i < batch; i += 4 {
						_, written[i] = s.call("default", "", nil)
					}
				})
			}
			writers.Wait()
			traces = append(traces, written...)
			lookUp(written[0]) // a read flushes, which keeps the writers from outrunning the disk
		}
		const samples = 501
		took := medianTime(samples, func(i int) time.Duration { return lookUp(traces[i*len(traces)/samples]) })
		report("GetLogs by trace id at %d records: %v", records, took)
	}
}
