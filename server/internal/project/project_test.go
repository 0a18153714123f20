package project

import (
	"encoding/json"
	"errors"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protojson"

	"github.com/paddock-sandbox/paddock"
)

const clean = `{
  // A comment.
  "mounts": {
    "shop": {
      "entry": "src/shop.ts", "node": true, /* Another. */
      "limits": {"wallClockMs": 500},
      "config": {"any": {"name": ["// text"]}},
      "secrets": {"SIGNING": "signing-key"},
      "schedules": [{"cron": "@daily"},],
    },
  },
} // The end.`

func load(t *testing.T, text string) (*Project, error) {
	file := filepath.Join(t.TempDir(), FileName)
	require.NoError(t, os.WriteFile(file, []byte(text), 0o600))
	return Load(file)
}

func TestAFileAsPeopleSaveIt(t *testing.T) {
	windows := "\ufeff" + strings.NewReplacer("\n", "\r\n", "src/", `src\\`, "wallClockMs", "wall_clock_ms").Replace(clean)
	for _, text := range []string{clean, windows} {
		p, err := load(t, text)
		require.NoError(t, err)
		mount := p.Mounts[0]
		assert.Equal(t, []any{"shop", filepath.Join(filepath.Dir(p.File), "src/shop.ts"), true}, []any{mount.Name, mount.Entry, mount.Node})
		assert.JSONEq(t, `{"path": "/shop", "limits": {"wallClockMs": 500}, "config": {"any": {"name": ["// text"]}},
			"secrets": {"SIGNING": "signing-key"}, "schedules": [{"cron": "@daily"}]}`, protojson.Format(mount.Settings))
		assert.Equal(t, 9, p.MistakeIn(`mounts["shop"].schedules[0].timeZone`, "").Line)
	}
}

func TestAMistakeHasItsLineAndTheLikelyWord(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{`"mounts"`, `"mount"`, `:3: there is no setting "mount". Did you mean "mounts"?`},
		{`"entry"`, `"main"`, `:5: there is no setting "main". Did you mean "entry"?`},
		{`"limits"`, `"Limits"`, `:6: there is no setting "Limits". Did you mean "limits"?`},
		{`"wallClockMs"`, `"wallClock"`, `:6: there is no setting "wallClock". Did you mean "wallClockMs"?`},
		{`"limits": {"wallClockMs": 500}`, `"cpuMs": 5`, `:6: there is no setting "cpuMs" here. It belongs inside "limits"`},
		{`"limits"`, `"canary"`, `:6: "canary" is no setting of a project`},
		{`"limits"`, `"config"`, `:7: "config" is there twice: the first is on line 6`},
		{`500`, `"2s"`, `:6: `},
		{`true`, `"yes"`, `:5: true or false is needed for "node"`},
		{`[{"cron": "@daily"},]`, `"@daily"`, `:9: "schedules" must be a list`},
		{`"entry": "src/shop.ts",`, ``, `:4: the mount "shop" needs an "entry"`},
		{`500},`, `500}`, `:7: this is not JSON`},
		{`} // The end.`, ``, `:11: the file ends too early`},
		{`500`, strings.Repeat("[", 100_000), `:6: brackets are nested more than 1000 deep`},
	} {
		_, err := load(t, strings.Replace(clean, c.old, c.new, 1))
		require.ErrorContains(t, err, FileName+c.want)
		assert.NotContains(t, err.Error(), "proto")
	}
}

func TestAnyDamageIsAMistakeOnALineOfTheFile(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"", "{", "}", "[", "]", ",", ":", `"`, "null", "1", "\n", "/*", "//", `\`, "é", `"entry"`, `{"a":1}`}
	for range 5000 {
		from := random.IntN(len(clean))
		text := clean[:from] + pieces[random.IntN(len(pieces))] + clean[min(from+random.IntN(12), len(clean)):]
		p := &Project{File: FileName, text: []byte(text + "\n"), offsets: map[string]int{}}
		if err := p.decode(); err != nil {
			mistake, isMistake := errors.AsType[*Mistake](err)
			require.True(t, isMistake, text)
			require.True(t, mistake.Line >= 1 && mistake.Line <= strings.Count(text, "\n")+2, text)
			require.NotContains(t, mistake.What, "proto", text)
		}
	}
}

func TestTheSchemaHasTheSettingsThatAreRead(t *testing.T) {
	var schema struct {
		Properties struct {
			Mounts struct {
				AdditionalProperties struct{ Properties map[string]any }
			}
		}
	}
	text, err := paddock.Files.ReadFile("gen/paddock.schema.json")
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, &schema))
	assert.ElementsMatch(t, settingsOf(mountSchema), slices.Collect(maps.Keys(schema.Properties.Mounts.AdditionalProperties.Properties)))
}

func TestWhereASecretsValueComesFrom(t *testing.T) {
	p, err := load(t, clean)
	require.NoError(t, err)
	for env, want := range map[string]string{
		"SIGNING_KEY=by-name\nSIGNING=by-key": "by-name", "SIGNING=by-key": "by-key", "\ufeffSIGNING_KEY=\"a b\" # Why.\r\n": "a b",
	} {
		require.NoError(t, os.WriteFile(p.EnvFile(), []byte(env), 0o600))
		secrets, err := p.Secrets(nil)
		require.NoError(t, err)
		assert.Equal(t, want, secrets[0].Value)
	}
	secrets, err := p.Secrets(map[string]string{"SIGNING_KEY": "given"})
	require.NoError(t, err)
	assert.Equal(t, "given", secrets[0].Value)

	require.NoError(t, os.WriteFile(p.EnvFile(), []byte(`SIGNING_KEY="swordfish`), 0o600))
	_, err = p.Secrets(nil)
	require.ErrorContains(t, err, "a quote that is not closed")
	assert.NotContains(t, err.Error(), "swordfish")
}
