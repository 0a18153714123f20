package bundle

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestBadImportsSayWhatToWrite(t *testing.T) {
	folder := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(folder, "lib.js"), []byte("export const total = 1"), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(folder, "logo.png"), []byte("\x89PNG"), 0o600))
	for source, hint := range map[string]string{
		`import "./logo.png"`:                                 "as text the files that end in .txt",
		`import "cloudflare:workers"`:                         "another platform",
		`import lib from "./lib"; export default lib`:         "import * as name",
		`import { totel } from "./lib"; export default totel`: `Did you mean "total"?`,
	} {
		entry := filepath.Join(folder, "app.js")
		require.NoError(t, os.WriteFile(entry, []byte(source), 0o600))
		_, err := Build(entry, Options{})
		var fault *Error
		require.ErrorAs(t, err, &fault)
		assert.Contains(t, fault.Hint, hint)
	}
}
