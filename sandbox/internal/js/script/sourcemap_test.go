package script

import (
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/paddock-sandbox/paddock/sandbox/internal/engine"
)

// esbuild escapes what is not ASCII, except in tagged templates and in patterns.
func TestPlacesAreRightAfterAnyText(t *testing.T) {
	text := rapid.StringMatching(`(a|é|界|😀){1,40}`)
	rapid.Check(t, func(t *rapid.T) {
		before := "export default () => [tag`" + text.Draw(t, "template") + rapid.SampledFrom([]string{"", "\n", "\u2028"}).Draw(t, "end") +
			"`, /" + text.Draw(t, "pattern") + "/," + rapid.SampledFrom([]string{" ", "\n  "}).Draw(t, "space")
		artifact, err := Compile(&engine.Source{Filename: "app.js", Bytes: []byte(before + "x\n+ y\n+ z]")})
		require.NoError(t, err)
		loaded, err := Load(artifact.Bytes)
		require.NoError(t, err)

		lines := strings.Split(strings.ReplaceAll(before, "\u2028", "\n"), "\n")
		column := len(utf16.Encode([]rune(lines[len(lines)-1]))) + 1
		place, _ := loaded.FrameAt(strings.Index(loaded.Text, "x + y"))
		require.Equal(t, engine.Place{File: "app.js", Line: len(lines), Column: column}, place)
	})
}
