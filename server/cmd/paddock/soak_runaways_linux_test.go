package main

import (
	"fmt"
	"math/rand/v2"
)

// A runaway is a statement that never ends, or that takes all memory, in a few random wrappings.
var (
	runawayCores = []string{
		`for (;;);`,
		`for (let n = 0; ; n++) JSON.stringify({ n, list: [n, String(n)] });`,
		`/^(a+)+(?=b)/.test("a".repeat(90));`,
		`[].indexOf.call({ length: 2 ** 50 }, 1);`,
		`for (;;) console.log("x".repeat(200));`,
		`for (;;) try { ctx.request("none", { url: "/" }); } catch {}`,
		`for (const kept = []; ; ) kept.push(new Uint8Array(1 << 20).fill(1));`,
		`for (let list; ; ) list = { list, pad: "p".repeat(4000) };`,
		`new Float64Array(2 ** 27).fill(1);`,
		`(function down() { down(); })();`,
	}
	runawayWrappings = []string{
		`for (;;) try { %s } catch {}`,
		`try { throw 1; } catch {} finally { %s }`,
		`[2, 1].sort(() => { %s });`,
		`({ get x() { %s } }).x;`,
		`JSON.stringify({ toJSON() { %s } });`,
		`new Proxy({}, { get() { %s } }).x;`,
		`[...(function* () { %s })()];`,
		`new (class { constructor() { %s } })();`,
	}
	runawayHandlers = []string{
		`export default (msg, ctx) => { %s }`,
		`export default async (msg, ctx) => { await null; %s }`,
		`export default (msg, ctx) => new Promise(() => setTimeout(() => { %s }, 1000))`,
		`export default { fetch(request, env, ctx) { %s } }`,
	}
)

func generateRunaway(seed uint64) string {
	random := rand.New(rand.NewPCG(seed, 0))
	pick := func(from []string) string { return from[random.IntN(len(from))] }
	code := pick(runawayCores)
	for range random.IntN(4) {
		code = fmt.Sprintf(pick(runawayWrappings), code)
	}
	return fmt.Sprintf(pick(runawayHandlers), code) + fmt.Sprintf("\n// %d", seed)
}
