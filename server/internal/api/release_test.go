package api_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/paddock-sandbox/paddock/gen/paddock/v1"
	"github.com/paddock-sandbox/paddock/server/internal/nodetest"
)

// releaseOf has two mounts, a and b, of which each runs code of its own name.
func releaseOf(a, b, more string) string {
	return fmt.Sprintf(`{"code": {"a": {"source": %q}, "b": {"source": %q}},
		"mounts": {"a": {"path": "/a", "ref": "code:a"}, "b": {"path": "/b", "ref": "code:b", "config": {"word": "bee"}}} %s}`, a, b, more)
}

func stored(c *nodetest.Client) string {
	return c.REST("GET", "T/code", "").OK() + c.REST("GET", "T/mounts", "").OK()
}

const (
	saysOne    = `export default () => "one"`
	saysTwo    = `export default () => "two"`
	saysConfig = `const word = process.env.word.toUpperCase(); export default () => word`
)

func TestAReleaseIsAllOrNothing(t *testing.T) {
	t.Parallel()
	n := nodetest.Start(t, "--quota-versions=3")
	first, second := &pb.ReleaseResponse{}, &pb.ReleaseResponse{}
	n.REST("POST", "T/release", releaseOf(saysOne, saysConfig, "")).Into(first)
	assert.Equal(t, "BEE", n.Answer("/b", "").GetText())
	before := stored(n.Client)

	p := n.REST("POST", "T/release", releaseOf(saysTwo, "\ndocument.title; "+saysOne, "")).Problem(503, "limit_exceeded")
	assert.Equal(t, []string{"b", "code_versions"}, []string{p.Service, p.Limit}, "each version counts against the quota of the next")
	n.PutTenant("default", `{"quotas": {"codeVersions": 10}}`)
	p = n.REST("POST", "T/release", releaseOf(saysTwo, "\ndocument.title; "+saysOne, "")).Problem(502, "contract_violation")
	assert.Equal(t, []any{"b", uint32(2)}, []any{p.Service, p.Stack[0].Line})
	n.REST("POST", "T/release", releaseOf(saysTwo, saysConfig, `, "dryRun": true`)).Into(second)
	assert.NotEqual(t, second.Changes[0].Before.Ref, second.Changes[0].After.Ref)
	assert.Equal(t, before, stored(n.Client))
	assert.Equal(t, "one", n.Answer("/a", "").GetText())

	n.REST("POST", "T/release", releaseOf(saysTwo, saysConfig, "")).Into(second)
	assert.Equal(t, "two", n.Answer("/a", "").GetText())
	assert.Equal(t, first.Changes[0].After.Ref, second.Changes[0].After.PreviousRef)
	assert.Equal(t, first.Changes[1].After.Etag, second.Changes[1].After.Etag, "a mount that stays the same is not written")
}

func TestAReleaseIsCheckedAsAWhole(t *testing.T) {
	t.Parallel()
	n := nodetest.Start(t)
	a, b := n.Mount("a", `() => "a"`, "").Ref, n.Mount("b", `() => "b"`, "").Ref
	mounts := func(pathOfA, pathOfB string) string {
		return fmt.Sprintf(`"mounts": {"a": {"path": %q, "ref": %q}, "b": {"path": %q, "ref": %q}}`, pathOfA, a, pathOfB, b)
	}
	n.REST("POST", "T/release", "{"+mounts("/same", "/same")+"}").Problem(409, "conflict")
	n.REST("POST", "T/release", "{"+mounts("/a", "/b")+`, "deleteMounts": ["a"]}`).Problem(422, "validation_failed")
	unused := n.REST("POST", "T/release", "{"+mounts("/a", "/b")+`, "code": {"c": {"source": "1"}}}`).Problem(422, "validation_failed")
	assert.Contains(t, unused.Detail, "which no mount runs")
	missing := n.REST("POST", "T/release", `{"mounts": {"a": {"path": "/a", "ref": "`+a+`", "secrets": {"K": "none"}}}}`)
	assert.Equal(t, `mounts["a"].secrets["K"]`, missing.Problem(422, "validation_failed").Errors[0].Path)

	n.REST("POST", "T/release", "{"+mounts("/b", "/a")+"}").OK()
	assert.Equal(t, "a", n.Answer("/b", "").GetText())
	n.REST("POST", "T/release", `{"mounts": {"c": {"path": "/b", "ref": "`+b+`"}}, "deleteMounts": ["a", "gone"]}`).OK()
	assert.Equal(t, "b", n.Answer("/b", "").GetText())
	n.REST("GET", "T/mounts/a", "").Problem(404, "not_found")
}

func TestADeployTokenReleasesOnlyCode(t *testing.T) {
	t.Parallel()
	n := nodetest.Start(t)
	ci := n.WithRole("deploy")
	ci.REST("POST", "T/release", releaseOf(saysOne, saysOne, "")).Problem(403, "forbidden")
	n.REST("POST", "T/release", releaseOf(saysOne, saysOne, "")).OK()
	ci.REST("POST", "T/release", releaseOf(saysTwo, saysTwo, "")).OK()
	ci.REST("POST", "T/release", `{"deleteMounts": ["a"]}`).Problem(403, "forbidden")
	assert.Equal(t, "two", n.Answer("/a", "").GetText())

	audit := events(n.Client, "T/audit")
	require.Contains(t, audit, "Release a [ref]")
}

func TestStripPath(t *testing.T) {
	t.Parallel()
	n := nodetest.Start(t)
	const echo = `({ url, headers }) => [url, headers["x-paddock-base-path"], headers["x-forwarded-prefix"]].join(" ")`
	n.Mount("shop", echo, `{"path": "/a/shop", "stripPath": true}`)
	n.Mount("root", echo, `{"path": "/", "stripPath": true}`)
	n.Mount("web", `{ fetch: (request) => new Response(new URL(request.url).pathname) }`, `{"stripPath": true}`)
	for url, want := range map[string]string{
		"/a/shop": "/ / /a/shop", "/a/shop?q=1": "/?q=1 / /a/shop", "/a/shop/a/shop/": "/a/shop/ / /a/shop",
		"/a/shopping": "/a/shopping / ", "/web/page": "/page",
	} {
		assert.Equal(t, want, n.Answer(url, "").GetText(), url)
	}
}
