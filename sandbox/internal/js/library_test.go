package js

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paddock-sandbox/paddock/internal/nodemodules"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/realm"
	"github.com/paddock-sandbox/paddock/sandbox/internal/js/vm"
)

func TestGoHasTheOperationsThatTypeScriptDeclares(t *testing.T) {
	declaration := regexp.MustCompile(`(?m)^export function (\w+)`)
	fileOf := map[string]string{}
	for file, part := range parts() {
		text, err := os.ReadFile(file)
		if !errors.Is(err, fs.ErrNotExist) {
			require.NoError(t, err)
		}
		var declared []string
		for _, match := range declaration.FindAllStringSubmatch(string(text), -1) {
			name := match[1]
			assert.Empty(t, fileOf[name], "%s is also declared in %s", name, file)
			fileOf[name] = file
			declared = append(declared, name)
		}
		assert.ElementsMatch(t, declared, slices.Collect(maps.Keys(part.Operations)), file)
	}
	files, err := filepath.Glob("*/*/*.d.ts")
	require.NoError(t, err)
	assert.Subset(t, slices.Collect(maps.Keys(parts())), files, "each file of declarations belongs to a part")
}

func TestTypeScriptHasTheExportsThatGoNames(t *testing.T) {
	var exports [][2]string
	use := regexp.MustCompile(`\.(?:Call|Export)\("([\w/-]+)", "(\w+)"|\.NewInstance\("([\w/-]+)"`)
	require.NoError(t, filepath.WalkDir(".", func(file string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(file, ".go") {
			return err
		}
		text, err := os.ReadFile(file)
		for _, match := range use.FindAllStringSubmatch(string(text), -1) {
			if standIn := match[3]; standIn != "" {
				exports = append(exports, [2]string{standIn, "adoptStandIn"})
			} else {
				exports = append(exports, [2]string{match[1], match[2]})
			}
		}
		return err
	}))
	require.Contains(t, exports, [2]string{"fetch/response", "sendResponse"}, "the pattern still finds Go's uses")

	r := realm.New(vm.New(), library())
	for _, export := range exports {
		assert.NotNil(t, r.Export(export[0], export[1]), "%s of %s", export[1], export[0])
	}
	for _, name := range append(nodemodules.Offered(), nodemodules.Sockets, nodemodules.Globals) {
		assert.NotNil(t, r.Import(name), name)
	}
	for _, part := range parts() {
		for _, patch := range part.Patches {
			assert.NotPanics(t, func() { r.Apply([]*realm.Patch{&patch}) })
		}
	}
}
