package main

import (
	"os"
	"time"

	"google.golang.org/protobuf/proto"

	paddockv1 "github.com/paddock-sandbox/paddock/gen/paddock/v1"
)

const connections = 16

func rateOf(url string, connections int, more ...string) func() float64 {
	return func() float64 {
		rate, _ := wrk(url, connections, 3, more...)
		return rate
	}
}

func besideWorkerd(b *bench) {
	for _, c := range []struct{ handler, mode string }{
		{"hello", "fresh"}, {"zod", "fresh"}, {"marked", "fresh"}, {"wasm", "fresh"},
		{"hello", "reuse"}, {"zod", "reuse"}, {"marked", "reuse"}, {"primes", "reuse"},
	} {
		new(bench).run(func(own *bench) {
			var ours, theirs []byte
			connections := connections
			if c.handler == "primes" {
				connections = 2 // sixteen would share the cores, and none would finish within a round
			}
			if c.handler == "wasm" {
				ours, theirs = b.fromC("bench/handlers/hello.c"), script("hello")
			} else {
				ours = script(c.handler)
				theirs = ours
			}
			s, peer := own.serve(), own.workerd(theirs)
			s.mount("default", ours, c.mode == "reuse")
			paddock, workerd := inTurns(rateOf(s.gateway+"/h", connections), rateOf(peer.gateway+"/"+c.mode, connections))
			report("%-7s%s  %7.1f against %7.1f a second: %.3g times", c.handler, c.mode, paddock, workerd, paddock/workerd)
		})
	}
}

func grpcAgainstGateway(b *bench) {
	s, file := b.serve(), b.scratch()+"/request"
	s.mount("default", script("hello"), false)
	request := &paddockv1.InvokeRequest{Tenant: "default", Url: "/h", Raw: true}
	// h2load cannot see gRPC's own status, so the same request is checked here first.
	must(s.client("default").Sandbox.Invoke(ctx, request))
	message := must(proto.Marshal(request))
	check(os.WriteFile(file, append([]byte{0, 0, 0, 0, byte(len(message))}, message...), 0o600))
	gateway := func() float64 { return h2load("--h1", "-c16", s.gateway+"/h") }
	for name, shape := range map[string][]string{"16 connections": {"-c16", "-m1"}, "16 streams on one connection": {"-c1", "-m16"}} {
		grpc, plain := inTurns(func() float64 {
			return h2load(append(shape, "-d", file, "-H", "content-type: application/grpc", "-H", "te: trailers",
				"-H", "authorization: Bearer "+token,
				s.api+"/paddock.v1.SandboxService/Invoke")...)
		}, gateway)
		report("%s: %.0f against the gateway's %.0f a second: %.0f%%", name, grpc, plain, 100*grpc/plain)
	}
}

func neighbours(b *bench) {
	for name, runaway := range map[string]string{
		"loops": "for (;;);", "bombs": "for (const kept = []; ; ) kept.push(new Uint8Array(1 << 20).fill(1));",
	} {
		s := b.serve("--wall-clock=2s", "--breaker-threshold=0")
		s.mount("default", script("hello"), false)
		s.mount("noisy", []byte("export default () => {"+runaway+"}"), false)
		wrk(s.gateway+"/h", 1, 1)
		_, calm := wrk(s.gateway+"/h", 1, 6)
		noise := wrkCommand(s.gateway+"/h", 8, 8, "-H", "Host: noisy.localhost")
		check(noise.Start())
		time.Sleep(time.Second)
		_, beside := wrk(s.gateway+"/h", 1, 6)
		check(noise.Wait())
		report("p99 %v when calm, %v beside eight %s", calm, beside, name)
	}
}
