package js_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheScopeHearsOfRejections(t *testing.T) {
	inv, host := prepare(t, `
		const seen = [], pause = () => new Promise((resolve) => setTimeout(resolve));
		addEventListener("unhandledrejection", (e) => {
			seen.push("unhandled " + e.reason);
			if (e.reason === "hushed") e.preventDefault();
		});
		globalThis.onrejectionhandled = (e) => { seen.push("handled " + e.reason) };
		export default async () => {
			const soon = Promise.reject("soon"), late = Promise.reject("late");
			Promise.reject("hushed"), Promise.reject("lost");
			await soon.catch(() => {});
			await pause();
			late.catch(() => {});
			await pause();
			return seen;
		}`)
	assert.JSONEq(t, `["unhandled late", "unhandled hushed", "unhandled lost", "handled late"]`, string(succeed(t, inv).Body))
	assert.Equal(t, []string{"error Unhandled rejection: 'lost'"}, host.logs)
}

func TestAListenerMayTakeCareOfAnError(t *testing.T) {
	const handler = `export default () => new Promise((resolve) => { setTimeout(() => { throw "late" }); setTimeout(resolve, 9, "lived") })`
	assert.Equal(t, "lived", answer(t, `addEventListener("error", (e) => e.error === "late" && e.preventDefault());`+handler))
	assert.Equal(t, "lived", answer(t, `onerror = () => true;`+handler))
	for _, listener := range []string{`() => {}`, `(e) => { e.preventDefault(); throw "again" }`} {
		inv, _ := prepare(t, `addEventListener("error", `+listener+`);`+handler)
		assert.Regexp(t, "handle rejected: (late|again)", fail(t, inv).Detail)
	}

	inv, host := prepare(t, `export default () => { reportError("noted"); return "lived" }`)
	assert.Equal(t, "lived", string(succeed(t, inv).Body))
	assert.Equal(t, []string{"error Uncaught 'noted'"}, host.logs)
}

func TestAFetchListenerIsToldWhatToExport(t *testing.T) {
	inv, _ := prepare(t, `addEventListener("fetch", () => {})`)
	assert.Contains(t, fail(t, inv).Hint, "export default { fetch")
}
