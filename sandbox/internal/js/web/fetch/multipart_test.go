package fetch

import (
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestAFormIsReadAsItWasWritten(t *testing.T) {
	name := rapid.StringMatching(`[aé;= \\]{0,6}`)
	rapid.Check(t, func(t *rapid.T) {
		boundary := rapid.StringMatching(`-{0,4}[=_.:?]{1,3}B`).Draw(t, "boundary")
		body := rapid.SampledFrom([]string{"", "\r\n", "a preamble\r\n"}).Draw(t, "preamble")
		var want []part
		for range rapid.IntRange(0, 3).Draw(t, "parts") {
			p := part{name: new(name.Draw(t, "name")), content: []byte(rapid.StringMatching(`(\r|\n|-|x){0,8}`).Draw(t, "content"))}
			body += "--" + boundary + "\r\ncontent-disposition: form-data; name=\"" + *p.name + `"`
			if rapid.Bool().Draw(t, "file") {
				p.filename, p.mediaType = new(name.Draw(t, "filename")), "a/b"
				body += `; filename="` + *p.filename + "\"\r\nContent-Type: a/b"
			}
			body += "\r\n\r\n" + string(p.content) + "\r\n"
			want = append(want, p)
		}
		body += "--" + boundary + "--"
		got, err := readParts([]byte(body), boundary)
		require.NoError(t, err)
		require.Equal(t, want, got)

		_, err = readParts([]byte(body[:rapid.IntRange(0, len(body)-1).Draw(t, "cut")]), boundary)
		require.Error(t, err)
	})
}
