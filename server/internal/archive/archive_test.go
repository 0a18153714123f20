package archive

import (
	"testing"

	"github.com/stretchr/testify/require"
)

// A ref is the hash of these bytes, so they must never change.
func TestThePackedFormIsFixed(t *testing.T) {
	code := Code{Filename: "b.js", Entry: []byte("<é>\n"), Others: map[string][]byte{"a.js": {}}, Imports: []string{"zod"}, Library: "1"}
	require.Equal(t, "\x00files\n"+`{"files":{"a.js":"","b.js":"<é>\n"},"imports":["zod"],"library":"1"}`+"\n", string(code.Pack()))
	unpacked, err := Unpack("b.js", code.Pack())
	require.NoError(t, err)
	require.Equal(t, code, unpacked)
}
