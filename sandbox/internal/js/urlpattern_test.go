package js_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// Node 20 has no URLPattern, so this is no test beside the standard, which Node would run too.
func TestURLPattern(t *testing.T) {
	const books = `new URLPattern({ pathname: "/books/:id(\\d+)/:part?" })`
	for _, c := range []struct{ expression, want string }{
		{
			books + `.exec("https://a.test/books/7/cover?x").pathname`,
			`{"input":"/books/7/cover","groups":{"id":"7","part":"cover"}}`,
		},
		{
			`Object.entries(` + books + `.exec("/books/7", "https://a.test").pathname.groups)`,
			`[["id","7"],["part",null]]`,
		},
		{
			books + `.exec(new URL("https://a.test/books/7")).search`,
			`{"input":"","groups":{"0":""}}`,
		},
		{
			books + `.exec("https://a.test/books/x")`,
			`null`,
		},
		{
			`[` + books + `.hasRegExpGroups, ` + books + `.hostname]`,
			`[true,"*"]`,
		},
		{
			`new URLPattern("https://:sub.a.test/*").exec("https://www.a.test/x/y").hostname.groups`,
			`{"sub":"www"}`,
		},
		{
			`new URLPattern("/A/*", "https://a.test", { ignoreCase: true }).test("https://a.test/a/b")`,
			`true`,
		},
		{
			`["/relative", { pathname: "/:a/:a" }].map((p) => { try { new URLPattern(p) } catch (e) { return e.name } })`,
			`["TypeError","TypeError"]`,
		},
	} {
		assert.JSONEq(t, c.want, answer(t, "export default () => JSON.stringify("+c.expression+")"), c.expression)
	}
}
