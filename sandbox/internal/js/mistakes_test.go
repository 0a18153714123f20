package js_test

import (
	"context"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paddock-sandbox/paddock/sandbox"
)

// told runs a handler whose body is on line 2, and gives its hint and its warnings.
func told(t *testing.T, body string) (said string, result sandbox.Result) {
	t.Helper()
	source := "export default async (msg, ctx) => {\n" + body + "\n}"
	if strings.HasPrefix(body, "export") {
		source = "\n" + body
	}
	inv, host := prepare(t, source)
	inv.Secrets, inv.Config = map[string]string{"WEBHOOK_KEY": "hunter2hunter2"}, []byte(`{"region": "eu", "shard1": 1}`)
	host.routes = map[string]func(context.Context) *sandbox.Reply{
		"/page?key=1": func(context.Context) *sandbox.Reply {
			page := reply("text/html", strings.NewReader("<html>\n  <h1>Bad gateway</h1>"))
			page.Status, page.URL = http.StatusBadGateway, "http://up.test/page?key=1"
			return page
		},
	}
	result, err := box.Invoke(t.Context(), post(inv, "application/json", `{"id": 1, "none": null, "empty": {}}`))
	if err != nil {
		said = sandbox.AsFailure(err).Hint
	}
	for _, warning := range result.Warnings {
		said += warning.Text
	}
	return said, result
}

func TestAMistakeIsNamed(t *testing.T) {
	for _, c := range [][2]string{
		{`return ctx.secrets.SIGNING_SECRET.length`, `"SIGNING_SECRET" from ctx.secrets at app.ts:2.* It has: WEBHOOK_KEY\.`},
		{`const { WEBHOOK_KYE } = ctx.secrets; return 1`, `app.ts:2.*Did you mean "WEBHOOK_KEY"`},
		{`return { status: ctx.secrets.TOKEN === "x" ? 200 : 401 }`, `"TOKEN" from ctx.secrets`},
		{`return ctx.config.WEBHOOK_KEY ?? 1`, `read it from ctx.secrets`},
		{`return ctx.secrets.region ?? 1`, `read it from ctx.config`},
		{
			`await fetch("http://up.test/echo", { headers: { a: "Bearer " + ctx.config.token } })`,
			`"token" from ctx.config.* It has: region, shard1`,
		},
		{`export default { fetch: (r, env) => new Response(env.Region) }`, `from env at app.ts:2.*Did you mean "region"`},
		{`return process.env.REGION ?? 1`, `from process.env at app.ts:2.*Did you mean "region"`},
		{`return msg.headers["Content-Type"] ?? 1`, `lower case: write "content-type"`},
		{`return msg.query.id`, `"query" from msg at app.ts:2.*searchParams`},
		{`return await msg.json()`, `msg is no Request`},
		{`ctx.status(200).send("hi")`, `no .res. to write to`},
		{`export const handler = () => 1`, `such as .handler.`},
		{`return { statusCode: 404, body: "no" }`, `statusCode: 404.*Write \{ status,`},
		{`return JSON.parse(msg.body)`, `JSON.parse at app.ts:2 .* parsed already`},
		{`fetch("http://up.test/stall"); return 1`, `call that it began at app.ts:2 .*await`},
		{`setTimeout(() => console.log("later"), 500); return 1`, `timer that it set at app.ts:2 `},
		{`return { users: [{ orders: (async () => 1)() }] }`, "^`users\\[0\\].orders` in the body .* is a promise"},
		{`return Response.json({ seen: new Set([1]) })`, "^`seen` in what is written at app.ts:2 is a Set"},
		{`return JSON.stringify({ total: 1 + msg.body.price })`, "^`total` .* is NaN"},
		{`return { status: 500, body: { error: new Error("x") } }`, `is an Error.*error.message`},
		{
			`await fetch("http://up.test/echo", { method: "POST", body: { a: 1 } })`,
			`call at app.ts:2 is \[object Object\].*JSON.stringify`,
		},
		{`export default { fetch() { new Response("hi") } }`, `handler at app.ts:2 returned nothing`},
		{`export default { fetch: (request) => request.headers["accept"].split(",") }`, `request.headers.get`},
		{`return new Response({ a: 1 })`, `\[object Object\].*Response.json`},
		{
			`return (await fetch("http://up.test/page?key=1")).json()`,
			"from http://up.test/page, was a 502 of text/html, and began `<html> <h1>Bad gateway",
		},
		{`return ctx.request("api", { url: "http://up.test/page?key=1" }).body.user.id`, `was a 502 of text/html`},
		{`try { await ctx.fetcher("nope")("/") } catch {} return 1`, `caught a refusal at app.ts:2: capability_denied: no such grant`},
		{`ctx.request("api", { url: "http://up.test/echo", json: {} })`, `ctx.request at app.ts:2 has no option "json".*body`},
		{`try { ctx.state.put("k", "v", { ttl: 60 }) } catch {}`, `no option "ttl".*ttlMs`},
	} {
		body, want := c[0], c[1]
		said, _ := told(t, body)
		assert.Regexp(t, want, said, body)
	}
}

func TestCorrectCodeGetsNoWarning(t *testing.T) {
	for _, body := range []string{
		`return [ctx.config.debug ?? false, ctx.secrets.SENTRY_DSN, ctx.config.shard2, process.env.NODE_ENV].map(String)`,
		`return [msg.headers["x-request-id"] ?? "", msg.headers["Content-Type"] ?? msg.headers["content-type"], msg.job ?? 0]`,
		`return ctx.config.REGION ?? ctx.config.region`,
		`return msg.body`,
		`return [String(ctx.config).length, msg.toString().length, await ctx, { ...msg.headers }].length`,
		`return Promise.race([fetch("http://up.test/stall"), fetch("http://up.test/echo"), new Promise((r) => setTimeout(r, 5000))])`,
		`await new Promise((r) => { fetch("http://up.test/stall").then(r); setTimeout(r, 5) })`,
		`const c = new AbortController(); setTimeout(() => c.abort(), 5000); return fetch("http://up.test/echo", { signal: c.signal })`,
		`await fetch("http://up.test/echo", { signal: AbortSignal.timeout(5000) }); setInterval(() => {}, 1000)`,
		`await Promise.all([fetch("http://up.test/stall"), fetch("http://up.test/down")]).catch(() => {})`,
		`ctx.waitUntil(fetch("http://up.test/echo"))`,
		`return { statusCode: 400, message: "as data" }`,
		`return { at: new Date(NaN), own: { toJSON: () => null, hidden: new Map() }, none: null }`,
		`return JSON.stringify({ tags: new Set([1]), none: null }, (_, v) => (v instanceof Set ? [...v] : v))`,
		`return ctx.request("api", { ...msg, url: "http://up.test/echo" }).status`,
	} {
		said, result := told(t, body)
		assert.Empty(t, said, body)
		assert.NotZero(t, result.Status, body)
	}
}

func TestWatchingChangesNoAnswer(t *testing.T) {
	_, result := told(t, `let reads = 0;
		const { config } = ctx;
		JSON.stringify({ get a() { return reads++, null } });
		config.added = 1;
		return [reads, Object.getPrototypeOf(config) === Object.prototype, config instanceof Object, structuredClone(Object.freeze(config)),
			Object.isFrozen(config), "region" in config, Object.keys(msg.headers), Object.prototype.toString.call(config), config[0]]`)
	require.JSONEq(t, `[1, true, true, {"region": "eu", "shard1": 1, "added": 1}, true, true, ["content-type"], "[object Object]", null]`,
		string(result.Body))
}
