package cli

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// writeShop writes a project whose mount "prices", on line 3, has the given settings.
func (s *shell) writeShop(prices string) {
	s.write("paddock.json", `{"mounts": {
		"shop": {"entry": "src/shop.ts", "access": "public", "grants": {"prices": {"prefix": {"path": "/prices"}}}},
		"prices": {"entry": "src/prices.ts", `+prices+`},
	}}`)
	s.write("src/shop.ts", `export default (_: unknown, ctx: any) => ctx.request("prices", { url: "/" }).body`)
	s.write("src/prices.ts", `export default (_: unknown, ctx: any) => "costs " + ctx.config.price`)
}

func (s *shell) stored() string {
	return s.node.REST("GET", "T/code", "").OK() + s.node.REST("GET", "T/mounts", "").OK()
}

func TestTheProjectsFileIsTheTruth(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	s.writeShop(`"config": {"price": 5}`)
	assert.Contains(t, s.ok("deploy"), "+ prices is new")
	s.write("trial.js", "export default () => 1")
	s.ok("deploy", "trial.js", "--mount=/prices", "--canary=0", "--instance-concurrency=4", "--strip-path")

	s.writeShop(`"config": {"price": 6}`)
	before := s.stored()
	plan := s.ok("deploy", "--dry-run")
	for _, line := range []string{
		"config.price: 5 → 6", "instanceConcurrency: 4 → not set", "stripPath: true → not set", "canary.ref: ", "shop is unchanged",
	} {
		assert.Contains(t, plan, line)
	}
	assert.Equal(t, before, s.stored())

	root := s.dir
	s.dir = filepath.Join(root, "src")
	s.ok("deploy")
	assert.Equal(t, "costs 6", s.node.Answer("/shop", "").GetText())
	assert.NotContains(t, s.ok("mount", "get", "prices"), "canary")
	assert.Contains(t, s.ok("deploy", root), "0 of 2 mounts changed")
	assert.Contains(t, s.fails("deploy", "--allow=example.com"), "takes its settings from paddock.json")
}

func TestAFailedDeployStoresNothingAndNamesItsLine(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	assert.Contains(t, s.fails("deploy"), "paddock init")
	before := s.stored()
	for settings, want := range map[string]string{
		`"acess": "public"`:                       `paddock.json:3: there is no setting "acess". Did you mean "access"?`,
		`"access": "open"`:                        `paddock.json:3: access of the mount "prices": `,
		"\n" + `"secrets": {"KEY": "none"}`:       `paddock.json:4: secrets["KEY"] of the mount "prices": `,
		"\n" + `"limits": {"wallClockMs": 9e6}`:   `paddock.json:4: limits.wallClockMs of the mount "prices": `,
		"\n" + `"schedules": [{"cron": "often"}]`: `paddock.json:4: schedules[0].cron of the mount "prices": `,
		`"path": "/shop"`:                         `paddock.json:2: the mount "shop" failed`,
	} {
		s.writeShop(settings)
		assert.Contains(t, s.fails("deploy"), want)
	}
	s.writeShop("")
	for source, want := range map[string]string{
		"\ndocument.title; export default () => 1": `(?s)^paddock.json:3: the mount "prices" failed.*> +2 \| document`,
		"\nimport './none'":                        `(?s)^paddock.json:3: the mount "prices" cannot be bundled.*> +2 \| import`,
	} {
		s.write("src/prices.ts", source)
		assert.Regexp(t, want, s.fails("deploy"))
		s.fails("deploy", "src/prices.ts", "--mount=/prices")
	}
	require.NoError(t, os.Remove(filepath.Join(s.dir, "src/prices.ts")))
	assert.Contains(t, s.fails("deploy"), "paddock.json:3: there is no file ")
	s.write("paddock.json", `{"mounts": {`+"\n"+`"My Shop": {"entry": "src/shop.ts"}}}`)
	assert.Contains(t, s.fails("deploy"), `paddock.json:2: the mount's name "My Shop": `)
	assert.Equal(t, before, s.stored())
}

func TestPruneAsksFirst(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	s.node.Mount("old", `() => 1`, "")
	s.writeShop("")
	assert.Contains(t, s.ok("deploy", "--prune", "--dry-run"), "- old goes, with its state")
	before := s.stored()
	for _, s.stdin = range []string{"", "n\n"} {
		assert.Contains(t, s.fails("deploy", "--prune"), "not in the project: old")
	}
	assert.Equal(t, before, s.stored())
	s.ok("deploy")
	s.node.Answer("/old", "")
	s.stdin = "Y\r\n"
	s.ok("deploy", "--prune")
	assert.Equal(t, "not_found", s.node.Failure("/old", "").Code)
}

func TestDevServesTheProjectAndFollowsEachSave(t *testing.T) {
	t.Parallel()
	local := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.Header.Get("X-Key")[:3]) }))
	t.Cleanup(local.Close)
	s := &shell{T: t, dir: t.TempDir()}
	s.writeShop(`"config": {"price": 5}`)
	output := s.background("dev", "--listen=127.0.0.1:0", "--gateway=127.0.0.1:0")
	url := awaitText(t, output, `curl (\S+/shop)\n`)[1]
	get := func() string {
		response, err := http.Get(url)
		require.NoError(t, err)
		defer response.Body.Close()
		body, _ := io.ReadAll(response.Body)
		return string(body)
	}
	assert.Equal(t, "costs 5", get())

	s.writeShop(`"grants": {"bank": {"httpOut": {"hosts": ["` + local.URL + `"], "inject": {"header": "x-key", "secret": "bank-key"}}}}`)
	s.write("src/prices.ts", `export default (_: unknown, ctx: any) => ctx.request("bank", { url: "`+local.URL+`" }).body`)
	awaitText(t, output, `paddock.json:3: the secret "bank-key" has no value: add a line BANK_KEY=`)
	s.write(".env", "\ufeffBANK_KEY=one-secret\r\n")
	awaitText(t, get, "^one$")
	s.write(".env", "# Changed.\nexport BANK_KEY='two-secret'")
	awaitText(t, get, "^two$")

	s.write("paddock.json", `{"mounts": {"renamed": {"entry": "src/new.js", "path": "/shop", "access": "public"}}}`)
	awaitText(t, output, "there is no file")
	s.write("src/new.js", `export default () => "three"`)
	awaitText(t, get, "^three$")
}

func TestInitOverwritesNothing(t *testing.T) {
	t.Parallel()
	s := &shell{T: t, dir: t.TempDir()}
	s.write("tsconfig.json", "mine")
	s.write("src/hello.ts", "mine")
	assert.Contains(t, s.fails("init"), "hello.ts is there already")
	assert.NoFileExists(t, filepath.Join(s.dir, "paddock.json"))
	assert.Contains(t, s.ok("init", "--template=api"), "kept  tsconfig.json")
	assert.Contains(t, s.fails("init", "--template=cron"), "paddock.json is there already")
	assert.Equal(t, "minemine", s.read("tsconfig.json")+s.read("src/hello.ts"))

	s.write(".paddock/guest.d.ts", "old")
	s.ok("types")
	assert.Contains(t, s.read(".paddock/guest.d.ts"), "export type Handler")
}
