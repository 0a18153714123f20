package cli

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/paddock-sandbox/paddock/gen/paddock/v1"
	"github.com/paddock-sandbox/paddock/server/internal/nodetest"
)

func (s *shell) read(name string) string {
	content, err := os.ReadFile(filepath.Join(s.dir, name))
	require.NoError(s, err)
	return string(content)
}

func TestReplay(t *testing.T) {
	t.Parallel()
	var calls atomic.Int32
	prices := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, 40+calls.Add(1)) }))
	t.Cleanup(prices.Close)
	n := nodetest.Start(t, "--egress-allow=127.0.0.1")
	s := &shell{T: t, node: n, dir: t.TempDir(), env: []string{"PADDOCK_URL=" + n.APIURL, "PADDOCK_TOKEN=" + n.Token}}
	handler := func(path, ending string) string {
		return `export default async (msg, ctx) => {
			const price = await (await fetch(ctx.config.url + "` + path + `")).text();
			` + ending + `;
		}`
	}
	n.PutSecret("key", "swordfish")
	s.write("app.js", handler("/price", "throw new Error(price + msg.body + Math.random())"))
	s.ok("deploy", "app.js", "--mount=/app", "--record=failures", "--allow", prices.URL, "--config=url="+prices.URL, "--secret=KEY=key")
	failure := n.Failure("/app", " euros ")
	assert.Regexp(t, `1 +NEW in this version +app +app.js:3 .* `+failure.TraceId, s.ok("failures"))

	output := s.fails("replay", failure.TraceId, "--save=failure.json")
	assert.Contains(t, output, failure.Detail)
	assert.Contains(t, output, "placeholder for each of its secrets KEY")
	assert.Regexp(t, `> +3 \|`, output)

	s.env = []string{"KEY=real"}
	assert.Contains(t, s.fails("replay", "failure.json", "--json"), failure.Detail)
	s.write("fix.js", handler("/price", "return price + ctx.secrets.KEY"))
	assert.Equal(t, "41real", strings.TrimSpace(s.ok("replay", "failure.json", "--with=fix.js", "--secret=KEY")))
	s.write("stray.js", handler("/prices", ""))
	assert.Regexp(t, `(?s)/prices.*/price\b`, s.fails("replay", "failure.json", "--with=stray.js"))
	assert.EqualValues(t, 1, calls.Load())

	saved := s.read("failure.json")
	s.write("windows.json", "\ufeff"+strings.ReplaceAll(saved, "\n", "\r\n"))
	s.write("cut.json", saved[:len(saved)/2])
	s.write("newer.json", strings.Replace(saved, `"formatVersion": 1`, `"formatVersion": 2`, 1))
	s.write("other.json", "{}")
	output = s.fails("replay", "windows.json", "cut.json", "newer.json", "other.json", "--with=fix.js")
	assert.Regexp(t, `(?s)200 OK.*cut.json: it is damaged.*use a newer one.*has no formatVersion.*3 of 4 failed`, output)
}

func TestReplayOfAJobOfALargeRequestAndWithAProfile(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	s.node.Mount("h", `(msg) => {
		let sum = 0;
		for (let i = 0; i < 1e6; i++) sum += i;
		return [msg.job?.attempt, msg.bodySize].join();
	}`, `{"record": "all"}`)
	large := s.node.Answer("/h", strings.Repeat("x", 12<<20))
	output, err := s.command("replay", large.TraceId, "--profile").CombinedOutput()
	require.NoError(t, err, "%s", output)
	assert.Regexp(t, `(?s),12582912.*h.js:3\)  for \(let i`, string(output))
	assert.NotEmpty(t, s.read("replay.pprof"))

	id := strings.TrimSpace(s.ok("job", "add", "/h", "-d", "four"))
	s.ok("job", "get", id, "--wait")
	job := &pb.Job{}
	s.node.REST("GET", "T/jobs/"+id, "").Into(job)
	assert.Equal(t, "1,4", strings.TrimSpace(s.ok("replay", job.Attempts[0].TraceId)))
}
