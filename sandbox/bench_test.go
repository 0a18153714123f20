package sandbox

import "testing"

// BenchmarkInvoke is the pool, the wire and a worker, with no HTTP and no log.
func BenchmarkInvoke(b *testing.B) {
	s := newSandbox(b, Config{})
	js := compileJS(b, s, "acme", answersFine)
	reused := invocation(js, "/")
	reused.ReuseKey = "kept"
	for name, inv := range map[string]*Invocation{
		"js": invocation(js, "/"), "js-reused": reused, "wasm": invocation(guestOn(b, s, EngineWasm), "/hello"),
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				answer(b, s, inv)
			}
		})
	}
}
