//go:build !nowasm

package webassembly

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tetratelabs/wazero/api"
	"pgregory.net/rapid"
)

func TestRenamingImportsChangesNoVerdict(t *testing.T) {
	valid := accessorsOf(&extern{entry: exportEntry{name: "t"}, table: &table{element: api.ValueTypeExternref}})
	rapid.Check(t, func(t *rapid.T) {
		source := slices.Clone(valid[:rapid.IntRange(len(valid)-20, len(valid)).Draw(t, "size")])
		for range rapid.IntRange(0, 2).Draw(t, "changes") {
			source[rapid.IntRange(0, len(source)-1).Draw(t, "at")] = rapid.ByteRange(0, 127).Draw(t, "byte")
		}
		_, want := sharedCompiler().compile(source)
		m, got := readModule(source)
		if got == nil {
			_, got = sharedCompiler().compile(m.binary)
		}
		require.Equal(t, want == nil, got == nil, "as it is: %v; renamed: %v", want, got)
	})
}

func TestAWorkerCompilesTheSameBytesOnce(t *testing.T) {
	compile := func(pages int) any {
		code, err := sharedCompiler().compile(exporting(memoryKind, memorySection, append([]byte{0}, number(pages)...)))
		require.NoError(t, err)
		return code
	}
	first, second := compile(0), compile(1)
	for pages := range 2 * maxKeptModules {
		compile(2 + pages)
		assert.Same(t, first, compile(0))
	}
	assert.NotSame(t, second, compile(1), "what was not used has made room")
}
