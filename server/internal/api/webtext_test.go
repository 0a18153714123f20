package api

import (
	"encoding/base64"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestChunksOfBase64DecodeHoweverTheyArrive(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		chunks := rapid.SliceOf(rapid.SliceOf(rapid.Byte())).Draw(t, "chunks")
		text := ""
		for _, chunk := range chunks {
			text += base64.StdEncoding.EncodeToString(chunk)
		}
		for _, source := range []io.Reader{strings.NewReader(text), iotest.OneByteReader(strings.NewReader(text))} {
			decoded, err := io.ReadAll(&base64Body{source: io.NopCloser(source)})
			require.NoError(t, err)
			require.Equal(t, string(slices.Concat(chunks...)), string(decoded))
		}
		garbage := rapid.SampledFrom([]string{"A", "A===", "????"}).Draw(t, "garbage")
		_, err := io.ReadAll(&base64Body{source: io.NopCloser(strings.NewReader(text + garbage))})
		require.ErrorIs(t, err, errNotBase64)
	})
}
