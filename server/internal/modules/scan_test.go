package modules

import (
	"fmt"
	"path"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/paddock-sandbox/paddock/server/internal/archive"
)

func TestScanFindsEveryImportAndNoneThatLeavesItsPackage(t *testing.T) {
	folder := &Folder{versions: map[string]string{"a": "1", "@s/b": "1"}}
	forms := []string{
		`import x from "%s"`, `import{x}from'%s'`, "import(\n`%s`)", `require( /* why */ "%s")`, `export * from "%s"`, `import"%s"`,
	}
	rapid.Check(t, func(t *rapid.T) {
		segment := rapid.SampledFrom([]string{"a", "@s", "b", "c.js", "..", ".", "", "node_modules"})
		segments := rapid.SliceOfN(segment, 1, 5).Draw(t, "segments")
		specifier := strings.Join(segments, "/")
		noise := rapid.StringOf(rapid.SampledFrom([]rune("\"'` a\n/"))).Draw(t, "noise")
		text := noise + ";" + fmt.Sprintf(rapid.SampledFrom(forms).Draw(t, "form"), specifier) + noise

		found, err := folder.Scan(&archive.Code{Entry: []byte(text)})
		require.NoError(t, err)
		isInside := strings.HasPrefix(specifier+"/", "a/") || strings.HasPrefix(specifier+"/", "@s/b/")
		if isInside && path.Clean(specifier) == specifier && !strings.Contains(specifier, "node_modules") {
			require.Equal(t, []string{specifier}, found)
		} else {
			require.Empty(t, found)
		}
	})
}
