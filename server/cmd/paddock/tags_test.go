package main

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestATagLeavesItsEngineOut(t *testing.T) {
	output := func(name string, args ...string) string {
		said, err := exec.Command(name, args...).CombinedOutput()
		require.NoError(t, err, "%s", said)
		return string(said)
	}
	for tags, c := range map[string]struct{ gone, left string }{"nojs": {"goja", "[wasm]"}, "nowasm,nohttp": {"wazero", "[js]"}} {
		binary := filepath.Join(t.TempDir(), "paddock")
		output("go", "build", "-tags", tags, "-o", binary, ".")
		assert.NotContains(t, output("go", "version", "-m", binary), c.gone)
		assert.Contains(t, output(binary, "--version"), c.left)
	}
}
